"""Word alignments of a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import chunks

Link = tuple[int, int]
_PAIRS_AT_ONCE = 10_000


class Links(NamedTuple):
    """Zero-based (source, target) positions, in rising order within each sentence pair."""

    positions: Array  # [links, 2]
    offsets: Array

    @staticmethod
    def of(rows: Iterable[Iterable[Link]]) -> "Links":
        ordered = [sorted(set(row)) for row in rows]
        positions = np.array([link for row in ordered for link in row], np.int32).reshape(-1, 2)
        return Links(positions, offsets_of([len(row) for row in ordered]))

    @staticmethod
    def concatenate(parts: Sequence["Links"]) -> "Links":
        return Links(*Ragged.concatenate([Ragged(*part) for part in parts]))

    @property
    def n_pairs(self) -> int:
        return len(self.offsets) - 1

    def pair(self, number: int) -> list[Link]:
        return [(source, target) for source, target in Ragged(*self).row(number).tolist()]

    def take(self, pairs: Array) -> "Links":
        return Links(*Ragged(*self).take(pairs))

    def pair_numbers(self) -> Array:
        """The sentence pair of each link."""
        return Ragged(*self).row_numbers()

    def lines(self) -> Iterator[str]:
        """One line of `i-j` items per sentence pair."""
        spelling = _Spellings()
        for span in chunks(self.n_pairs, _PAIRS_AT_ONCE):
            positions, offsets = Ragged(*self).slice(*span)
            items = list(
                map(spelling.__getitem__, (positions[:, 0] << 16 | positions[:, 1]).tolist())
            )
            yield from (" ".join(items[start:end]) for start, end in pairwise(offsets.tolist()))


class _Spellings(dict[int, str]):
    def __missing__(self, code: int) -> str:
        return self.setdefault(code, f"{code >> 16}-{code & 0xFFFF}")
