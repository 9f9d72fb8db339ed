"""The translation tables of both directions, kept as expected counts.

Counts, not probabilities, are what a model saves. The probabilities for any text, seen or new,
are estimated from them for the slots of that text's index.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mtlab.align.cells import CellIndex, even_spans
from mtlab.align.grids import FORWARD, REVERSE, Probabilities
from mtlab.align.stage import Side
from mtlab.core.checks import checked_numbers, checked_ragged
from mtlab.core.jit import kernel
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.store import Parts
from mtlab.core.threads import parallel_map, thread_count

FLOOR = 1e-7


@dataclass(frozen=True)
class Lexicon:
    partners: Ragged  # by source word
    counts: Array  # [entry, direction]; one column where both directions share their counts
    target_null: Array  # how often each target word came from NULL
    source_null: Array

    @staticmethod
    def empty(n_source_words: int, n_target_words: int) -> "Lexicon":
        partners = Ragged(np.zeros(0, np.int32), np.zeros(n_source_words + 1, np.int64))
        return Lexicon(partners, np.zeros((0, 1)), np.ones(n_target_words), np.ones(n_source_words))

    @cached_property
    def totals(self) -> tuple[Array, Array]:
        """How many words each source word generated, and each target word."""
        source, target = np.zeros(len(self.source_null)), np.zeros(len(self.target_null))
        _add_totals(self.partners, self.counts, source, target)
        return source, target

    def pruned(self, least_share: float) -> "Lexicon":
        """Without the entries that are below this share of the total in both directions."""
        source, target = self.totals
        room = len(self.counts) + 1  # only the pages that are written to take memory
        partners = Ragged(np.empty(room, np.int32), np.zeros_like(self.partners.offsets))
        counts = np.empty((room, self.counts.shape[1]))
        least = least_share * source, least_share * target
        _keep_significant((self.partners, self.counts), least, (partners, counts))
        partners = partners.slice(0, partners.n_rows)
        return Lexicon(partners, counts[: len(partners.values)], self.target_null, self.source_null)

    def widened(self, n_source_words: int, n_target_words: int) -> "Lexicon":
        """With no counts for some more words."""
        more_source = n_source_words - len(self.source_null)
        return Lexicon(
            Ragged(self.partners.values, np.pad(self.partners.offsets, (0, more_source), "edge")),
            self.counts,
            np.pad(self.target_null, (0, n_target_words - len(self.target_null))),
            np.pad(self.source_null, (0, more_source)),
        )

    def parts(self) -> Parts:
        return {
            "partners": self.partners._asdict(),
            "counts": self.counts.astype(np.float32),
            "target_null": self.target_null,
            "source_null": self.source_null,
        }

    @staticmethod
    def from_parts(parts: Parts, n_source_words: int, n_target_words: int) -> "Lexicon":
        partners = checked_ragged(parts["partners"], n_target_words, n_target_words)
        checked_numbers(partners.offsets, n_source_words + 1)
        columns = 1 if parts["counts"].shape[1] == 1 else 2
        return Lexicon(
            partners,
            checked_numbers(parts["counts"], len(partners.values), columns).astype(np.float64),
            checked_numbers(parts["target_null"], n_target_words),
            checked_numbers(parts["source_null"], n_source_words),
        )


class Pooling(NamedTuple):
    """One term of an estimate: the counts of a source class and a target class, times factors.

    t[s, t, direction] += count[class(s), class(t)] source_factor[s] target_factor[t]
    """

    members: Ragged  # of each source class
    target_class: Array
    source_factors: Array  # [word, direction]
    target_factors: Array


Estimator = Callable[[Lexicon], Probabilities]
"""From counts to the probabilities of one index's slots."""


def members_of(classes: Array) -> Ragged:
    members = np.argsort(classes, kind="stable").astype(np.int32)
    return Ragged(members, offsets_of(np.bincount(classes)))


def factors(forward: Array | float, reverse: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(forward, reverse), axis=1).astype(np.float32)


def add_pooled(lexicon: Lexicon, pooling: Pooling, partners: Ragged, pairs: Array) -> None:
    """Add one term to `pairs`, the probabilities of the slots of `partners`."""

    def add(span: tuple[int, int]) -> None:
        pooled = np.zeros((len(pooling.target_class), 2), np.float32)
        _add_pooled(span, (lexicon.partners, lexicon.counts), pooling, pooled, (partners, pairs))

    work_before = offsets_of(partners.lengths[pooling.members.values])[pooling.members.offsets]
    list(parallel_map(add, even_spans(work_before, 8 * thread_count())))


def null_probabilities(counts: Array) -> Array:
    return np.asarray(counts / max(counts.sum(), FLOOR) + FLOOR, np.float32)


def relative_frequency(index: CellIndex, sides: tuple[Side, Side]) -> Estimator:
    """The papers' estimate: t(f | e) = count(f, e) / count(e)."""
    return lambda lexicon: divided(lexicon, *lexicon.totals, index)


def divided(lexicon: Lexicon, source: Array, target: Array, index: CellIndex) -> Probabilities:
    """The counts over these totals. With no counts at all, this is the uniform start."""
    pooling = Pooling(
        members_of(np.arange(len(source))),
        np.arange(len(target), dtype=np.int32),
        factors(1 / np.maximum(source, FLOOR), 1),
        factors(1, 1 / np.maximum(target, FLOOR)),
    )
    nulls = [null_probabilities(counts) for counts in (lexicon.target_null, lexicon.source_null)]
    pairs = np.empty((len(index.partners.values), 2), np.float32)
    pairs[:] = FLOOR if len(lexicon.counts) else (nulls[FORWARD][0], nulls[REVERSE][0])
    add_pooled(lexicon, pooling, index.partners, pairs)
    return Probabilities(pairs, *nulls)


@kernel
def _add_totals(partners: Ragged, counts: Array, source: Array, target: Array) -> None:
    for word in range(len(source)):
        total = 0.0
        for entry in range(partners.offsets[word], partners.offsets[word + 1]):
            total += counts[entry, FORWARD]
            target[np.uint32(partners.values[entry])] += counts[entry, -1]
        source[word] = total


@kernel
def _keep_significant(
    old: tuple[Ragged, Array], least: tuple[Array, Array], new: tuple[Ragged, Array]
) -> None:
    """Counts are rounded as saving rounds them, so that a loaded model gives the same links."""
    (partners, counts), (source, target), (kept, kept_counts) = old, least, new
    size = np.uint64(0)
    for word in range(len(source)):
        for signed in range(partners.offsets[word], partners.offsets[word + 1]):
            entry = np.uint64(signed)
            partner, forward, reverse = partners.values[entry], counts[entry, 0], counts[entry, -1]
            kept.values[size] = partner
            kept_counts[size, 0], kept_counts[size, -1] = np.float32(forward), np.float32(reverse)
            size += np.uint64((forward > source[word]) | (reverse > target[np.uint32(partner)]))
        kept.offsets[word + 1] = size


@kernel
def _add_pooled(
    classes: tuple[int, int],
    counted: tuple[Ragged, Array],
    pooling: Pooling,
    pooled: Array,
    wanted: tuple[Ragged, Array],
) -> None:
    (seen, counts), (partners, pairs) = counted, wanted
    members, target_class, source_factors, target_factors = pooling
    for source_class in range(*classes):
        first, last = members.offsets[source_class], members.offsets[source_class + 1]
        for word in members.values[first:last]:
            for entry in range(seen.offsets[word], seen.offsets[word + 1]):
                column = np.uint32(target_class[np.uint32(seen.values[entry])])
                pooled[column, FORWARD] += counts[entry, FORWARD]
                pooled[column, REVERSE] += counts[entry, -1]
        for word in members.values[first:last]:
            for slot in range(partners.offsets[word], partners.offsets[word + 1]):
                partner = np.uint32(partners.values[slot])
                column = np.uint32(target_class[partner])
                for direction in range(2):
                    factor = source_factors[word, direction] * target_factors[partner, direction]
                    pairs[np.uint64(slot), direction] += pooled[column, direction] * factor
        for word in members.values[first:last]:
            for entry in range(seen.offsets[word], seen.offsets[word + 1]):
                column = np.uint32(target_class[np.uint32(seen.values[entry])])
                pooled[column, FORWARD] = pooled[column, REVERSE] = 0
