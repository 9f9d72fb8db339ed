"""The default aligner: two HMMs trained to agree (Liang et al. 2006), with help for rare words.

Both directions count a link by the product of their posteriors, and a link is kept when that
product passes a threshold. Beyond the paper:

- A word's translations back off to those of its first 5, 4 and 3 letters, then to word frequency.
- Words that are spelt alike get a pseudo-count.
- A word that is seldom linked gives out less probability, as under a fertility model.
- Jumps depend on the frequent word that they leave and on the one that they generate.
- The last words of the two sentences attract each other.

The constants were chosen on the dev sets of the Hansards and XL-WA, and serve every corpus.
"""

from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mtlab.align.cells import CellIndex, length_of
from mtlab.align.estimates import Pooling, factors_of, null_probabilities
from mtlab.align.grids import FORWARD, REVERSE, CellCounts, Grid, Probabilities, add_counts
from mtlab.align.hmm import HMM
from mtlab.align.lexicon import Lexicon
from mtlab.align.spelling import LEAST_SIMILARITY, similar_slots
from mtlab.align.stage import Expectation, Side, Tables
from mtlab.core.jit import kernel
from mtlab.core.lanes import LANES
from mtlab.core.links import Links
from mtlab.core.ragged import Array
from mtlab.core.threads import together
from mtlab.core.vocab import Vocab

LEAST_AGREEMENT = 0.1
_LEVELS = ((None, 10.0), (5, 10.0), (4, 10.0), (3, 3.0))  # prefix length, and its prior's weight
_LINK_EXPONENT = 0.65  # divide by links^x occurrences^(1 - x)
_NEGLIGIBLE_SHARE = 1e-4
_LEAST_PROBABILITY = 1e-10
_SPELLING_COUNT = 0.3
_SPELLING_PRIOR = 3.0
_JUMP_CLASSES = 200  # each of the most frequent words, and one for all others
_TOKENS_FOR_JUMPS = 500_000  # a sample of about this size is enough to count jumps on
_JUMP_PRIOR = 30.0
_LAST_WORDS_FACTOR = 5.0


class LexicalizedHMM(HMM):
    reach = 7
    null_probability = 0.15
    uniform_share = 0.05

    def first_tables(self) -> Tables:
        ones = np.ones((_JUMP_CLASSES + 1, 2 * self.reach + 1), np.float32)
        nearness = 1 / (1 + np.abs(np.arange(-self.reach, self.reach + 1, dtype=np.float32) - 1))
        return {"leaving": ones * nearness, "arriving": ones, "far": np.array([0.05])}

    def counting_stride(self) -> int:
        return 1 + self._n_tokens // _TOKENS_FOR_JUMPS

    def word_classes(self) -> tuple[Array, Array]:
        return self._ranks

    def expect(self, grid: Grid) -> Expectation:
        groups, lanes = np.divmod(np.arange(grid.given.n_rows), LANES)
        grid.cells[groups, grid.generated.lengths - 1, grid.given.lengths, lanes] *= (
            _LAST_WORDS_FACTOR
        )
        return super().expect(grid)

    def maximize(self, counts: Tables) -> None:
        super().maximize(counts)
        overall = self.tables["leaving"]
        for name, base in (("leaving", overall), ("arriving", 1)):
            smoothed = counts[name] + _JUMP_PRIOR * overall
            ratio = smoothed / smoothed.sum(axis=1, keepdims=True) / overall
            self.tables[name] = (base * ratio).astype(np.float32)

    @cached_property
    def _n_tokens(self) -> int:
        return int(self.generated.frequency.sum())

    @cached_property
    def _ranks(self) -> tuple[Array, Array]:
        def ranks(side: Side) -> Array:
            rank = np.argsort(np.argsort(-side.frequency, kind="stable")) + 1
            return np.minimum(rank, _JUMP_CLASSES).astype(np.int32)

        return ranks(self.given), ranks(self.generated)


class _Level(NamedTuple):
    """One language's words at one prefix length. All arrays are by word."""

    classes: Array
    as_given: Array  # this level's weight in the word's mixture, over occurrences^(1 - x)
    as_generated: Array  # the word's share of its class, times the trust in the class's counts

    def factors(self, links: Array) -> tuple[Array, Array]:
        linked = (np.bincount(self.classes, links) + 1e-6).astype(np.float32)
        return self.as_given / (linked**_LINK_EXPONENT)[self.classes], self.as_generated


class _Language:
    """The levels of one language's words, and below them word frequency."""

    def __init__(self, vocab: Vocab, side: Side) -> None:
        seen = side.frequency[:-1]
        self.frequency = np.pad(seen, (0, len(vocab) - len(seen)))
        at_least_once = np.maximum(self.frequency, 1)
        self.unigram = np.divide(at_least_once, max(seen.sum(), 1), dtype=np.float32)
        self.levels: list[_Level] = []
        self.remaining, classes = np.ones(len(vocab)), np.arange(len(vocab), dtype=np.int32)
        for length, prior in _LEVELS:
            if length:
                vocab, shorter = vocab.merged(itemgetter(slice(length)))
                classes = shorter[classes]
            seen = np.bincount(classes, self.frequency)[classes]
            occurrences, trust = np.maximum(seen, 1), seen / (seen + prior)
            as_given = self.remaining * trust / occurrences ** (1 - _LINK_EXPONENT)
            self.levels.append(_Level(classes, as_given, at_least_once / occurrences * trust))
            self.remaining = self.remaining * (1 - trust)
        self.classes = np.stack([level.classes for level in self.levels])

    def factors(self, links: Array, is_start: bool, given_in: int) -> Array:
        """`given_in` is the direction in which this language generates the other."""
        terms: list[tuple[Array | float, Array]] = [level.factors(links) for level in self.levels]
        terms.append((1.0 if is_start else self.remaining, self.unigram))
        return factors_of(len(links), *(t if given_in == FORWARD else t[::-1] for t in terms))


class BackedOff:
    """The estimator of the translation probabilities."""

    def __init__(self, index: CellIndex, sides: tuple[Side, Side]) -> None:
        partners, vocabs = index.partners, (index.bitext.source_vocab, index.bitext.target_vocab)
        (alike, similarity), (self.source, self.target) = together(
            lambda: similar_slots(partners, vocabs[0].words, vocabs[1].words),
            lambda: list(map(_Language, vocabs, sides)),
        )
        self.pooling = Pooling(partners, self.source.classes, self.target.classes)
        count = _SPELLING_COUNT * ((similarity - LEAST_SIMILARITY) / (1 - LEAST_SIMILARITY)) ** 2
        words = np.searchsorted(partners.offsets, alike, side="right") - 1, partners.values[alike]
        occurrences = np.column_stack(
            [self.source.frequency[words[0]], self.target.frequency[words[1]]]
        )
        self.spelling = CellCounts(
            alike.astype(np.int32),
            (count[:, None] / (occurrences + _SPELLING_PRIOR)).astype(np.float32),
        )

    def __call__(self, lexicon: Lexicon) -> Probabilities:
        is_start, (source_links, target_links) = len(lexicon.counts) == 0, lexicon.totals
        factors = together(
            lambda: self.source.factors(source_links, is_start, FORWARD),
            lambda: self.target.factors(target_links, is_start, REVERSE),
        )
        pairs = self.pooling(lexicon, factors, _NEGLIGIBLE_SHARE, _LEAST_PROBABILITY)
        add_counts(self.spelling, pairs)
        if is_start:
            return Probabilities(pairs, self.target.unigram, self.source.unigram)
        return Probabilities(
            pairs,
            (null_probabilities(lexicon.target_null) + self.target.unigram) / 2,
            (null_probabilities(lexicon.source_null) + self.source.unigram) / 2,
        )


def agreed_links(grids: tuple[Grid, Grid]) -> Links:
    """From both directions' posteriors."""
    source, target = grids[FORWARD].given, grids[FORWARD].generated
    room = int(len(target.values) / LEAST_AGREEMENT) + 1
    links = Links(np.empty((room, 2), np.int32), np.zeros_like(source.offsets))
    _threshold(grids[FORWARD], grids[REVERSE].cells, links)
    return Links(links.positions[: links.offsets[-1]].copy(), links.offsets)


@kernel
def _threshold(forward: Grid, reverse: Array, links: Links) -> None:
    count = 0
    for pair in range(len(links.offsets) - 1):
        group, lane = divmod(pair, LANES)
        for s in range(length_of(forward.given, pair)):
            for t in range(length_of(forward.generated, pair)):
                agreement = forward.cells[group, t, s + 1, lane] * reverse[group, s, t + 1, lane]
                if agreement > LEAST_AGREEMENT and count < len(links.positions):
                    links.positions[count, 0], links.positions[count, 1] = s, t
                    count += 1
        links.offsets[pair + 1] = count
