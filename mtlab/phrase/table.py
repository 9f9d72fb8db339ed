"""A translation table: for each source phrase, its translations and their scores."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mtlab.core.checks import checked_offsets, checked_ragged, checked_shape
from mtlab.core.jit import helper
from mtlab.core.links import Link
from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts

MAX_PHRASE_LENGTH = 7
MONOTONE, SWAP, DISCONTINUOUS = 0, 1, 2
N_ORIENTATIONS = 3


class PhraseTable(NamedTuple):
    """Scores are natural logarithms."""

    sources: Ragged  # sorted by length, then by word ids
    first_entry: Array  # of each source phrase, then the number of entries
    targets: Ragged  # by entry
    scores: Array  # [entry, feature]
    reordering: Array  # [entry, 6 or 0]: orientation to the previous phrase, then to the next
    links: Array  # by entry: bit 8 * source position + target position

    def entry_links(self, entry: int) -> tuple[Link, ...]:
        return _links_of(int(self.links[entry]))

    def parts(self) -> Parts:
        return self._asdict() | {name: getattr(self, name)._asdict() for name in _RAGGED}

    @staticmethod
    def from_parts(parts: Parts, n_source_words: int, n_target_words: int) -> "PhraseTable":
        sources = checked_ragged(parts["sources"], n_source_words, MAX_PHRASE_LENGTH)
        targets = checked_ragged(parts["targets"], n_target_words, MAX_PHRASE_LENGTH)
        n_entries = targets.n_rows
        first_entry = checked_shape(parts["first_entry"], np.int64, sources.n_rows + 1)
        n_orientations = 2 * N_ORIENTATIONS if parts["reordering"].shape[1] else 0
        return PhraseTable(
            sources,
            checked_offsets(first_entry, n_entries, n_entries, shortest=1),
            targets,
            checked_shape(parts["scores"], np.float32, n_entries, parts["scores"].shape[1]),
            checked_shape(parts["reordering"], np.float32, n_entries, n_orientations),
            checked_shape(parts["links"], np.int64, n_entries),
        )


_RAGGED = ("sources", "targets")


@lru_cache(1 << 16)
def _links_of(bits: int) -> tuple[Link, ...]:
    return tuple(divmod(bit, 8) for bit in range(bits.bit_length()) if bits >> bit & 1)


@helper
def find_entries(table: PhraseTable, sentence: Array, start: int, end: int) -> tuple[int, int]:
    """The range of entries that translate `sentence[start:end]`, by binary search."""
    words, offsets = table.sources
    low, high = 0, len(offsets) - 1
    while low < high:
        middle = (low + high) // 2
        difference = (offsets[middle + 1] - offsets[middle]) - (end - start)
        for k in range(end - start):
            if difference:
                break
            difference = words[offsets[middle] + k] - sentence[start + k]
        if difference == 0:
            return table.first_entry[middle], table.first_entry[middle + 1]
        low, high = (middle + 1, high) if difference < 0 else (low, middle)
    return 0, 0
