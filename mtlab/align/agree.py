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

from functools import cached_property, partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mtlab.align.cells import CellIndex, even_spans, length_of
from mtlab.align.grids import FORWARD, REVERSE, CellCounts, Grid, Probabilities, add_counts
from mtlab.align.hmm import HMM
from mtlab.align.lexicon import (
    Lexicon,
    Pooling,
    add_pooled,
    factors,
    members_of,
    null_probabilities,
)
from mtlab.align.spelling import LEAST_SIMILARITY, similar_slots
from mtlab.align.stage import Expectation, Side, Tables
from mtlab.core.jit import kernel
from mtlab.core.lanes import LANES
from mtlab.core.links import Links
from mtlab.core.ragged import Array, Ragged
from mtlab.core.threads import thread_count, together
from mtlab.core.vocab import Vocab

LEAST_AGREEMENT = 0.1
_LEVELS = ((None, 10.0), (5, 10.0), (4, 10.0), (3, 3.0))  # prefix length, and its prior's weight
_LINK_EXPONENT = 0.65  # divide by links^x occurrences^(1 - x)
_NEGLIGIBLE_SHARE = 1e-4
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
    occurrences: Array  # of the word's class
    share: Array  # the word's, of those
    trust: Array  # in the class's own counts
    weight: Array  # of this level in the word's mixture

    def inverse_total(self, links: Array) -> Array:
        linked = np.bincount(self.classes, links)[self.classes] + 1e-6
        return np.asarray(1 / (linked**_LINK_EXPONENT * self.occurrences ** (1 - _LINK_EXPONENT)))


class BackedOff:
    """The estimator of the translation probabilities."""

    def __init__(self, index: CellIndex, sides: tuple[Side, Side]) -> None:
        self.partners = index.partners
        vocabs = index.bitext.source_vocab, index.bitext.target_vocab
        seen = [
            np.pad(side.frequency[:-1], (0, len(vocab) + 1 - len(side.frequency)))
            for side, vocab in zip(sides, vocabs, strict=True)
        ]
        self.levels = list(map(_levels, vocabs, seen))
        self.unigrams = [
            np.divide(np.maximum(n, 1), max(n.sum(), 1), dtype=np.float32) for n in seen
        ]
        alike, similarity = similar_slots(index.partners, vocabs[0].words, vocabs[1].words)
        count = _SPELLING_COUNT * ((similarity - LEAST_SIMILARITY) / (1 - LEAST_SIMILARITY)) ** 2
        source = np.searchsorted(index.partners.offsets, alike, side="right") - 1
        occurrences = factors(seen[0][source], seen[1][index.partners.values[alike]])
        self.spelling = CellCounts(
            alike.astype(np.int32),
            (count[:, None] / (occurrences + _SPELLING_PRIOR)).astype(np.float32),
        )

    def __call__(self, lexicon: Lexicon) -> Probabilities:
        is_start = len(lexicon.counts) == 0
        rest = [1.0 if is_start else 1 - sum(level.weight for level in own) for own in self.levels]
        pairs = np.empty((len(self.partners.values), 2), np.float32)
        source_unigram, target_unigram = self.unigrams
        base = factors(rest[0], source_unigram), factors(target_unigram, rest[1])
        spans = even_spans(self.partners.offsets, 4 * thread_count())
        fill = (partial(_outer_products, span, self.partners, *base, pairs) for span in spans)
        significant, *_ = together(partial(lexicon.pruned, _NEGLIGIBLE_SHARE), *fill)
        add_counts(self.spelling, pairs)
        if is_start:
            return Probabilities(pairs, target_unigram, source_unigram)
        source_links, target_links = lexicon.totals
        for source, target in zip(*self.levels, strict=True):
            pooling = Pooling(
                members_of(source.classes),
                target.classes,
                factors(
                    source.weight * source.inverse_total(source_links), source.share * source.trust
                ),
                factors(
                    target.share * target.trust, target.weight * target.inverse_total(target_links)
                ),
            )
            add_pooled(significant, pooling, self.partners, pairs)
        return Probabilities(
            pairs,
            (null_probabilities(lexicon.target_null) + target_unigram) / 2,
            (null_probabilities(lexicon.source_null) + source_unigram) / 2,
        )


def _levels(vocab: Vocab, frequency: Array) -> list[_Level]:
    levels, remaining = [], np.ones(len(vocab))
    for length, prior in _LEVELS:
        _, classes = vocab.merged(itemgetter(slice(length)))
        seen = np.bincount(classes, frequency)[classes]
        occurrences, trust = np.maximum(seen, 1), seen / (seen + prior)
        share = np.maximum(frequency, 1) / occurrences
        levels.append(_Level(classes, occurrences, share, trust, remaining * trust))
        remaining = remaining * (1 - trust)
    return levels


def agreed_links(grids: tuple[Grid, Grid]) -> Links:
    """From both directions' posteriors."""
    source, target = grids[FORWARD].given, grids[FORWARD].generated
    room = int(len(target.values) / LEAST_AGREEMENT) + 1
    links = Links(np.empty((room, 2), np.int32), np.zeros_like(source.offsets))
    _threshold(grids[FORWARD], grids[REVERSE].cells, links)
    return Links(links.positions[: links.offsets[-1]].copy(), links.offsets)


@kernel
def _outer_products(
    words: tuple[int, int], partners: Ragged, source: Array, target: Array, pairs: Array
) -> None:
    for word in range(*words):
        for slot in range(partners.offsets[word], partners.offsets[word + 1]):
            partner = np.uint32(partners.values[slot])
            for direction in range(2):
                pairs[slot, direction] = (
                    source[word, direction] * target[partner, direction] + 1e-10
                )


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
