"""Word alignments of a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import chunks

Link = tuple[int, int]
_Position = TypeVar("_Position", int, Array)
_PAIRS_AT_ONCE = 10_000
_POSITIONS = 1 << 16


def link_code(source: _Position, target: _Position) -> _Position:
    """A link as one number. Codes sort as their links do."""
    code: _Position = source * _POSITIONS + target
    return code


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
    def from_codes(pairs: Array, codes: Array, n_pairs: int) -> "Links":
        """From each link's sentence pair and code, in any order and perhaps repeated."""
        keys = np.sort(pairs.astype(np.int64) << 32 | codes)
        pairs, codes = np.divmod(keys[np.diff(keys, prepend=-1) > 0], 1 << 32)
        positions = np.column_stack(np.divmod(codes, _POSITIONS)).astype(np.int32)
        return Links(positions, offsets_of(np.bincount(pairs, minlength=n_pairs)))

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

    def slice(self, first: int, last: int) -> "Links":
        return Links(*Ragged(*self).slice(first, last))

    def codes(self) -> Array:
        return link_code(self.positions[:, 0], self.positions[:, 1])

    def count_shared(self, other: "Links") -> int:
        keys = [own.pair_numbers().astype(np.int64) << 32 | own.codes() for own in (self, other)]
        return len(np.intersect1d(keys[0], keys[1], assume_unique=True))

    def pair_numbers(self) -> Array:
        """The sentence pair of each link."""
        return Ragged(*self).row_numbers()

    def lines(self) -> Iterator[str]:
        """One line of `i-j` items per sentence pair."""
        spelling = _Spellings()
        for span in chunks(self.n_pairs, _PAIRS_AT_ONCE):
            part = self.slice(*span)
            items, offsets = list(map(spelling.__getitem__, part.codes().tolist())), part.offsets
            yield from (" ".join(items[start:end]) for start, end in pairwise(offsets.tolist()))


class _Spellings(dict[int, str]):
    def __missing__(self, code: int) -> str:
        return self.setdefault(code, f"{code // _POSITIONS}-{code % _POSITIONS}")
