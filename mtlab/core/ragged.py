"""Rows of different lengths in two flat arrays, which kernels can read."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mtlab.core.memory import large_array
from mtlab.core.threads import chunks

Array = NDArray[Any]
_ROWS_AT_ONCE = 4096
_VALUES_AT_ONCE = 1 << 16


def offsets_of(lengths: ArrayLike) -> Array:
    """Where each row starts, followed by the total length."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for every start, end to end."""
    offsets = offsets_of(lengths)
    return np.asarray(np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]))


class Ragged(NamedTuple):
    """Row `r` is `values[offsets[r]:offsets[r + 1]]`."""

    values: Array
    offsets: Array

    @staticmethod
    def of(rows: Sequence[Sequence[int] | Array]) -> "Ragged":
        values = np.fromiter(chain.from_iterable(rows), np.int32)
        return Ragged(values, offsets_of([len(row) for row in rows]))

    @staticmethod
    def concatenate(parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return Ragged(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def row(self, number: int) -> Array:
        return self.values[self.offsets[number] : self.offsets[number + 1]]

    def rows(self) -> Iterator[Array]:
        return (self.values[start:end] for start, end in pairwise(self.offsets.tolist()))

    def row_numbers(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), self.lengths)

    def slice(self, first: int, last: int) -> "Ragged":
        """Rows `first` to `last` (exclusive), sharing their values with these."""
        offsets = self.offsets[first : last + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, numbers: Array) -> "Ragged":
        starts = self.offsets[numbers]
        return self.spans(starts, self.offsets[numbers + 1] - starts)

    def spans(self, starts: Array, lengths: Array) -> "Ragged":
        """Any runs of the values, as new rows."""
        offsets = offsets_of(lengths)
        shape = int(offsets[-1]), *self.values.shape[1:]
        values = large_array(math.prod(shape), self.values.dtype).reshape(shape)
        for first, last in chunks(len(starts), _ROWS_AT_ONCE):  # the indices are large
            places = ranges(starts[first:last], lengths[first:last])
            values[offsets[first] : offsets[last]] = self.values.take(places, axis=0)
        return Ragged(values, offsets)

    def mapped(self, table: Array) -> "Ragged":
        """The same rows with each value `v` replaced by `table[v]`."""
        values = large_array(len(self.values), table.dtype)
        for start, end in chunks(len(values), _VALUES_AT_ONCE):
            values[start:end] = table.take(self.values[start:end])
        return Ragged(values, self.offsets)

    def framed(self, first: int, last: int) -> "Ragged":
        """The same rows, each between two marks."""
        offsets = self.offsets + 2 * np.arange(self.n_rows + 1)
        values = np.full(offsets[-1], first, self.values.dtype)
        values[offsets[1:] - 1] = last
        values[ranges(offsets[:-1] + 1, self.lengths)] = self.values
        return Ragged(values, offsets)
