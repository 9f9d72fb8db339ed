"""Bit sets in one 64-bit integer, for kernels."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from mtlab.core.jit import helper


@intrinsic
def _population(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@helper
def count_bits(bits: int) -> int:
    return int(_population(bits))


@helper
def lowest_bit(bits: int) -> int:
    """The position of the lowest set bit; 64 if there is none."""
    return count_bits(~bits & (bits - 1))


@helper
def mixed(key: int, value: int) -> int:
    """Fold a value into a hash."""
    key = (key ^ value) * 0x2545F4914F6CDD1D
    return key ^ (key >> 32)
