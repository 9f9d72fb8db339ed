"""The EM driver: one iteration of any model, in both directions at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mtlab.align.cells import Block, CellIndex
from mtlab.align.grids import (
    CellCounts,
    Grid,
    Probabilities,
    add_counts,
    by_token,
    gather,
    scatter,
)
from mtlab.align.lexicon import Lexicon
from mtlab.align.stage import Expectation, Stage
from mtlab.core.threads import parallel_map

Stages = tuple[Stage, Stage]  # forward and reverse

_LEAST_COUNT = {False: 1e-7, True: 1e-4}  # by whether training is joint


class BlockCounts(NamedTuple):
    links: CellCounts
    unlinked: list[CellCounts]  # by direction: generated words as slots, and P(a_j = 0)
    expectations: list[Expectation]
    n_pairs: int


def expect(block: Block, probabilities: Probabilities, stages: Stages, joint: bool) -> BlockCounts:
    """The E-step: a pure function from a block and the parameters to counts."""
    grids = gather(block, probabilities)
    expectations = [stage.expect(grid) for stage, grid in zip(stages, grids, strict=True)]
    links = scatter(block, grids, joint, _LEAST_COUNT[joint])
    return BlockCounts(links, list(map(_unlinked, grids)), expectations, block.source.n_rows)


def _unlinked(grid: Grid) -> CellCounts:
    posteriors = by_token(grid.cells[:, :, 0], grid.generated)
    return CellCounts(grid.generated.values, posteriors.reshape(-1, 1))


def iterate(
    index: CellIndex,
    probabilities: Probabilities,
    stages: Stages,
    joint: bool,
    advance: Callable[[int], None],
) -> tuple[Lexicon, tuple[float, float]]:
    """Update the stages. Returns the new lexicon, and the perplexities before the update.

    Counts are added in the order of the blocks, so no result depends on the number of threads.
    """
    bitext = index.bitext
    links = np.zeros((len(index.partners.values), 2 - joint))
    unlinked = np.zeros(len(bitext.target_vocab)), np.zeros(len(bitext.source_vocab))
    counts = [{name: np.zeros(t.shape) for name, t in stage.tables.items()} for stage in stages]
    log_likelihoods = np.zeros(2)
    for result in parallel_map(
        lambda span: expect(index.block(span), probabilities, stages, joint), index.spans
    ):
        add_counts(result.links, links)
        for direction, expectation in enumerate(result.expectations):
            add_counts(result.unlinked[direction], unlinked[direction].reshape(-1, 1))
            log_likelihoods[direction] += float(expectation.log_likelihood.sum())
            for name, part in expectation.counts.items():
                counts[direction][name][tuple(map(slice, part.shape))] += part
        advance(result.n_pairs)
    for stage, own_counts in zip(stages, counts, strict=True):
        stage.maximize(own_counts)
    n_tokens = len(bitext.target.values), len(bitext.source.values)
    forward, reverse = np.exp(-log_likelihoods / n_tokens).tolist()
    return Lexicon(index.partners, links, *unlinked), (forward, reverse)
