"""Checks on what a model folder holds. `store.checking` reports a failure as damage."""

import numpy as np
from numpy.typing import DTypeLike

from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts

_CHECKED_AT_ONCE = 1 << 16


def checked_ids(ids: Array, below: int, lowest: int = 0) -> Array:
    """Kernels do not check bounds, so every stored index passes through here."""
    if ids.dtype.kind != "i" or ids.ndim != 1:
        raise ValueError("an array of ids has the wrong type")
    for start in range(0, len(ids), _CHECKED_AT_ONCE):  # in pieces that stay in the cache
        piece = ids[start : start + _CHECKED_AT_ONCE]
        if piece.min() < lowest or piece.max() >= below:
            raise ValueError("an id is out of range")
    return ids


def checked_offsets(offsets: Array, total: int, longest: int, shortest: int = 0) -> Array:
    checked_shape(offsets, np.int64, len(offsets))
    for start in range(0, len(offsets), _CHECKED_AT_ONCE):
        checked_ids(np.diff(offsets[start : start + _CHECKED_AT_ONCE + 1]), longest + 1, shortest)
    if offsets[0] != 0 or offsets[-1] != total:
        raise ValueError("rows do not cover their values")
    return offsets


def checked_ragged(parts: Parts, below: int, longest: int) -> Ragged:
    values = checked_ids(parts["values"], below)
    return Ragged(values, checked_offsets(parts["offsets"], len(values), longest))


def checked_shape(array: Array, dtype: DTypeLike, *shape: int) -> Array:
    if array.shape != shape or array.dtype != dtype:
        raise ValueError("an array has the wrong shape or type")
    return array


def checked_words(words: list[str]) -> list[str]:
    if not isinstance(words, list) or "\n" in "".join(words):  # joining fails on all but text
        raise ValueError("a list of words holds something else")
    return words


def checked_numbers(numbers: Array, *shape: int) -> Array:
    if not np.isfinite(checked_shape(numbers, numbers.dtype, *shape)).all():
        raise ValueError("an array holds a value that is not finite")
    return numbers
