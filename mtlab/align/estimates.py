"""From a lexicon's counts to the probabilities of one index's slots."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mtlab.align.cells import CellIndex, even_spans
from mtlab.align.grids import FORWARD, REVERSE, Probabilities
from mtlab.align.lexicon import FLOOR, Lexicon
from mtlab.align.stage import Side
from mtlab.core.jit import kernel
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import parallel_map, thread_count

Estimator = Callable[[Lexicon], Probabilities]

_SLOTS_PER_JOB = 1 << 18


class _Level(NamedTuple):
    """Of one language."""

    classes: Array  # by word
    factors: Array  # [word, direction]


class Pooling:
    """Estimates from the counts of word classes, in each direction:

        t[s, t] = floor + base(s) base(t) + sum_levels count[class(s), class(t)] factor(s) factor(t)

    Classes are [level, word], numbered from 0. Each is a union of classes of the level before.
    """

    def __init__(self, partners: Ragged, source_classes: Array, target_classes: Array) -> None:
        self._partners, self._classes = partners, (source_classes, target_classes)
        words = np.lexsort(source_classes)  # which keeps every class together
        starts = offsets_of(np.bincount(source_classes[-1]))
        size = max(_SLOTS_PER_JOB, 4 * target_classes.shape[1])  # a job has scratch by target word
        count = max(2 * thread_count(), len(partners.values) // size)
        spans = even_spans(offsets_of(partners.lengths[words])[starts], count)
        self._jobs = [words[starts[first] : starts[last]] for first, last in spans]

    def __call__(
        self, lexicon: Lexicon, factors: Sequence[Array], least_share: float = 0, floor: float = 0.0
    ) -> Array:
        """By [slot, direction]. Counts that `Lexicon.pruned` would drop are left out."""
        pairs = np.empty((len(self._partners.values), 2), np.float32)
        least, wanted = lexicon.thresholds(least_share), (self._partners, pairs)
        source, target = (map(_Level, *side) for side in zip(self._classes, factors, strict=True))
        levels = list(zip(source, target, strict=True)) if len(lexicon.counts) else []

        def estimate(words: Array) -> None:
            _set_base(words, (factors[0][-1], factors[1][-1]), floor, wanted)
            counted = lexicon.rows_above(least, words)
            for sides in levels:
                _add_level(words, counted, sides, wanted)

        list(parallel_map(estimate, self._jobs))
        return pairs


def factors_of(n_words: int, *terms: tuple[Array | float, Array | float]) -> Array:
    """One language's factors, forward and reverse, for each level and then the base."""
    factors = np.empty((len(terms), n_words, 2), np.float32)
    for number, term in enumerate(terms):
        factors[number, :, FORWARD], factors[number, :, REVERSE] = term
    return factors


def null_probabilities(counts: Array) -> Array:
    return np.asarray(counts / max(counts.sum(), FLOOR) + FLOOR, np.float32)


def relative_frequency(index: CellIndex, sides: tuple[Side, Side]) -> Estimator:
    """The papers' estimate: t(f | e) = count(f, e) / count(e)."""
    return lambda lexicon: divided(lexicon, *lexicon.totals, index)


def divided(lexicon: Lexicon, source: Array, target: Array, index: CellIndex) -> Probabilities:
    """The counts over these totals. With no counts at all, this is the uniform start."""
    nulls = [null_probabilities(counts) for counts in (lexicon.target_null, lexicon.source_null)]
    base = (FLOOR, FLOOR) if len(lexicon.counts) else (nulls[FORWARD][0], nulls[REVERSE][0])
    factors = (
        factors_of(len(source), (1 / np.maximum(source, FLOOR), 1), base),
        factors_of(len(target), (1, 1 / np.maximum(target, FLOOR)), (1, 1)),
    )
    own_classes = (np.arange(len(side), dtype=np.int32).reshape(1, -1) for side in (source, target))
    return Probabilities(Pooling(index.partners, *own_classes)(lexicon, factors), *nulls)


@kernel
def _set_base(
    words: Array, base: tuple[Array, Array], floor: float, wanted: tuple[Ragged, Array]
) -> None:
    (source, target), (partners, pairs) = base, wanted
    for word in words:
        forward, reverse = source[word, FORWARD], source[word, REVERSE]
        for signed in range(partners.offsets[word], partners.offsets[word + 1]):
            slot = np.uint64(signed)
            partner = np.uint32(partners.values[slot])
            pairs[slot, FORWARD] = forward * target[partner, FORWARD] + floor
            pairs[slot, REVERSE] = reverse * target[partner, REVERSE] + floor


@kernel
def _add_level(
    words: Array,
    counted: tuple[Ragged, Array],
    sides: tuple[_Level, _Level],
    wanted: tuple[Ragged, Array],
) -> None:
    """`counted` has a row for each of `words`."""
    (seen, counts), (source, target), (partners, pairs) = counted, sides, wanted
    pooled, last = np.zeros((len(target.classes), 2), np.float32), 0  # by target class
    while (first := last) < len(words):
        while last < len(words) and source.classes[words[last]] == source.classes[words[first]]:
            last += 1
        entries = np.uint64(seen.offsets[first]), np.uint64(seen.offsets[last])
        for entry in range(*entries):
            column = np.uint32(target.classes[np.uint32(seen.values[entry])])
            pooled[column, FORWARD] += np.float32(counts[entry, FORWARD])
            pooled[column, REVERSE] += np.float32(counts[entry, -1])
        for row in range(first, last):
            word = words[row]
            forward, reverse = source.factors[word, FORWARD], source.factors[word, REVERSE]
            for signed in range(partners.offsets[word], partners.offsets[word + 1]):
                slot = np.uint64(signed)
                partner = np.uint32(partners.values[slot])
                column = np.uint32(target.classes[partner])
                ahead = pooled[column, FORWARD] * (forward * target.factors[partner, FORWARD])
                back = pooled[column, REVERSE] * (reverse * target.factors[partner, REVERSE])
                pairs[slot, FORWARD] += ahead
                pairs[slot, REVERSE] += back
        for entry in range(*entries):
            column = np.uint32(target.classes[np.uint32(seen.values[entry])])
            pooled[column, FORWARD] = pooled[column, REVERSE] = 0
