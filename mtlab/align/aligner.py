"""A trained alignment model, and its links for any text."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtlab.align.agree import agreed_links
from mtlab.align.cells import CellIndex
from mtlab.align.chains import chain_of
from mtlab.align.classes import N_CLASSES
from mtlab.align.em import Stages
from mtlab.align.grids import FORWARD, REVERSE, Grid, Probabilities, gather
from mtlab.align.lexicon import Lexicon
from mtlab.align.stage import Side, Stage
from mtlab.align.symmetrize import symmetrize
from mtlab.core import progress
from mtlab.core.bitext import Bitext
from mtlab.core.checks import checked_ids, checked_numbers, checked_words
from mtlab.core.lanes import LANES
from mtlab.core.links import Links
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.store import Parts
from mtlab.core.threads import parallel_map
from mtlab.core.vocab import Vocab


class Confidence(NamedTuple):
    posteriors: Array  # by link: the mean of the two directions' posteriors
    scores: Array  # by pair: the mean of their log-likelihoods per word; 0 for an empty pair


@dataclass(frozen=True)
class Aligner:
    model: str
    keep_case: bool
    source_vocab: Vocab
    target_vocab: Vocab
    sides: tuple[Side, Side]
    lexicon: Lexicon
    stages: list[Stages]

    def prepare(self, bitext: Bitext) -> "Linker":
        """Index new text under this model's word ids."""
        bitext = bitext if self.keep_case else bitext.merged(str.lower)
        source_vocab = self.source_vocab.extended(bitext.source_vocab.words)
        target_vocab = self.target_vocab.extended(bitext.target_vocab.words)
        source = bitext.source.mapped(source_vocab.lookup(bitext.source_vocab.words))
        target = bitext.target.mapped(target_vocab.lookup(bitext.target_vocab.words))
        index = CellIndex(Bitext(source, target, source_vocab, target_vocab))
        lexicon = self.lexicon.widened(len(source_vocab), len(target_vocab))
        return Linker(self, index, chain_of(self.model).estimator(index, self.sides)(lexicon))

    def parts(self) -> Parts:
        return {
            "model": self.model,
            "keep_case": self.keep_case,
            "source": {"words": self.source_vocab.words, **self.sides[0]._asdict()},
            "target": {"words": self.target_vocab.words, **self.sides[1]._asdict()},
            "lexicon": self.lexicon.parts(),
            "stages": {
                step.name: {"forward": forward.tables, "reverse": reverse.tables}
                for step, (forward, reverse) in zip(
                    chain_of(self.model).steps, self.stages, strict=True
                )
            },
        }

    @staticmethod
    def from_parts(parts: Parts) -> "Aligner":
        vocabs = (
            Vocab(checked_words(parts["source"]["words"])),
            Vocab(checked_words(parts["target"]["words"])),
        )
        sides = _side(parts["source"], vocabs[0]), _side(parts["target"], vocabs[1])
        stages: list[Stages] = []
        for step in chain_of(parts["model"]).steps:
            stages.append(new_stages(step.stage, sides, stages))
            for stage, direction in zip(stages[-1], ("forward", "reverse"), strict=True):
                saved = parts["stages"][step.name][direction]
                for name, table in stage.tables.items():
                    stage.tables[name] = checked_numbers(saved[name], *table.shape)
        lexicon = Lexicon.from_parts(parts["lexicon"], len(vocabs[0]), len(vocabs[1]))
        return Aligner(parts["model"], bool(parts["keep_case"]), *vocabs, sides, lexicon, stages)


class Linker(NamedTuple):
    """An aligner, ready for one text."""

    aligner: Aligner
    cell_index: CellIndex
    probabilities: Probabilities

    def links(self, method: str | None = None) -> Links:
        """`method` is a symmetrisation. Without one, `agree` decodes its posteriors."""
        (aligner, index, probabilities), stages = self, self.aligner.stages[-1]

        def decode(span: tuple[int, int]) -> Links:
            grids = gather(index.block(span), probabilities)
            if method is None and chain_of(aligner.model).joint:
                for stage, grid in zip(stages, grids, strict=True):
                    stage.expect(grid)
                return agreed_links(grids)
            forward, reverse = (
                _directed(stages[way], grids[way], way) for way in (FORWARD, REVERSE)
            )
            return symmetrize(forward, reverse, method or "grow-diag-final-and")

        parts = [Links.of([[]])]  # serves the pairs that lack a side
        with progress.task("Linking", index.bitext.n_pairs, "pairs") as task:
            for part in parallel_map(decode, index.spans):
                parts.append(part)
                task.advance(part.n_pairs)
        source, target = index.bitext.source.lengths, index.bitext.target.lengths
        held = stages[FORWARD].holds(source, target) & stages[REVERSE].holds(target, source)
        if unheld := int((~held).sum()):
            pairs = progress.counted(unheld, "pair")
            progress.note(
                f"{aligner.model} cannot hold {pairs} (too long or uneven): the HMM links them."
            )
        return Links.concatenate(parts).take(index.places + 1)

    def confidence(self, links: Links) -> Confidence:
        aligner, index, probabilities = self
        result = Confidence(np.zeros(len(links.positions)), np.zeros(links.n_pairs))
        link_numbers = Ragged(np.arange(len(links.positions)), links.offsets)

        def measure(span: tuple[int, int]) -> None:
            pairs = index.pair_numbers[slice(*span)]
            own = link_numbers.take(pairs)
            groups, lanes = np.divmod(own.row_numbers(), LANES)
            source, target = links.positions[own.values].T
            grids = gather(index.block(span), probabilities)
            for stage, grid, (j, i) in zip(
                aligner.stages[-1], grids, [(target, source), (source, target)], strict=True
            ):
                log_likelihood = stage.expect(grid).log_likelihood.ravel()[: len(pairs)]
                result.scores[pairs] += log_likelihood / grid.generated.lengths / 2
                result.posteriors[own.values] += grid.cells[groups, j, i + 1, lanes].clip(0, 1) / 2

        list(parallel_map(measure, index.spans))
        return result


def new_stages(kind: type[Stage], sides: tuple[Side, Side], earlier: list[Stages]) -> Stages:
    forward, reverse = earlier[-1] if earlier else (None, None)
    return kind(sides[0], sides[1], forward), kind(sides[1], sides[0], reverse)


def _side(parts: Parts, vocab: Vocab) -> Side:
    frequency, classes = (checked_numbers(parts[name], len(vocab) + 1) for name in Side._fields)
    return Side(frequency, checked_ids(classes, N_CLASSES))


def _directed(stage: Stage, grid: Grid, direction: int) -> Links:
    given, sentences = stage.best(grid) - 1, grid.generated
    linked = np.flatnonzero(given >= 0)
    pairs = sentences.row_numbers()[linked]
    generated, given = linked - sentences.offsets[pairs], given[linked]
    source, target = (given, generated) if direction == FORWARD else (generated, given)
    positions = np.column_stack([source, target])[np.lexsort((source, pairs))]
    offsets = offsets_of(np.bincount(pairs, minlength=sentences.n_rows))
    return Links(positions.astype(np.int32), offsets)
