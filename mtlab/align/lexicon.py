"""The translation tables of both directions, kept as expected counts.

Counts, not probabilities, are what a model saves. The probabilities for any text, seen or new,
are estimated from them for the slots of that text's index.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtlab.align.cells import even_spans
from mtlab.align.grids import FORWARD
from mtlab.core.checks import checked_numbers, checked_ragged
from mtlab.core.jit import kernel
from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts
from mtlab.core.threads import parallel_map

FLOOR = 1e-7
_PARTIAL_SUMS = 8  # for any number of threads, so that rounding is the same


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
        source = np.zeros(len(self.source_null))

        def add(words: tuple[int, int]) -> Array:
            target = np.zeros(len(self.target_null))
            _add_totals(words, self.partners, self.counts, source, target)
            return target

        parts = parallel_map(add, even_spans(self.partners.offsets, _PARTIAL_SUMS))
        return source, sum(parts, np.zeros(len(self.target_null)))

    def thresholds(self, share: float) -> tuple[Array, Array]:
        return share * self.totals[0], share * self.totals[1]

    def rows_above(self, least: tuple[Array, Array], words: Array) -> tuple[Ragged, Array]:
        """These source words' partners and counts, where either direction passes its threshold."""
        offsets = self.partners.offsets
        room = int((offsets[words + 1] - offsets[words]).sum()) + 1  # unused pages take no memory
        partners = Ragged(np.empty(room, np.int32), np.zeros(len(words) + 1, np.int64))
        counts = np.empty((room, self.counts.shape[1]))
        _keep_significant(words, (self.partners, self.counts), least, (partners, counts))
        return partners.slice(0, len(words)), counts[: partners.offsets[-1]]

    def pruned(self, least_share: float) -> "Lexicon":
        """Without the entries that are below this share of the total in both directions."""
        kept = self.rows_above(self.thresholds(least_share), np.arange(self.partners.n_rows))
        return Lexicon(*kept, self.target_null, self.source_null)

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
        counts = checked_numbers(parts["counts"], len(partners.values), columns)
        if counts.min(initial=0) < 0:
            raise ValueError("a count is negative")
        return Lexicon(
            partners,
            counts.astype(np.float64),
            checked_numbers(parts["target_null"], n_target_words),
            checked_numbers(parts["source_null"], n_source_words),
        )


@kernel
def _add_totals(
    words: tuple[int, int], partners: Ragged, counts: Array, source: Array, target: Array
) -> None:
    for word in range(*words):
        total = 0.0
        for entry in range(partners.offsets[word], partners.offsets[word + 1]):
            total += counts[entry, FORWARD]
            target[np.uint32(partners.values[entry])] += counts[entry, -1]
        source[word] = total


@kernel
def _keep_significant(
    words: Array, old: tuple[Ragged, Array], least: tuple[Array, Array], new: tuple[Ragged, Array]
) -> None:
    """Counts are rounded as saving rounds them, so that a loaded model gives the same links."""
    (partners, counts), (source, target), (kept, kept_counts) = old, least, new
    size = np.uint64(0)
    for row, word in enumerate(words):
        for signed in range(partners.offsets[word], partners.offsets[word + 1]):
            entry = np.uint64(signed)
            partner, forward, reverse = partners.values[entry], counts[entry, 0], counts[entry, -1]
            kept.values[size] = partner
            kept_counts[size, 0], kept_counts[size, -1] = np.float32(forward), np.float32(reverse)
            size += np.uint64((forward > source[word]) | (reverse > target[np.uint32(partner)]))
        kept.offsets[row + 1] = size
