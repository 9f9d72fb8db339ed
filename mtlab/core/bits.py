"""Machine operations for kernels: bit sets in one 64-bit integer, hashing and prefetching."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import intrinsic

from mtlab.core.jit import helper
from mtlab.core.ragged import Array

wide = cast(Callable[[Any], int], np.int64)
"""An integer at full width, so that a helper is compiled for one type only."""


@intrinsic
def _population(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(flag.type for flag in flags)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), *flags])

    return types.void(types.int64), generate


@helper
def prefetch(array: Array, row: int) -> None:
    """Start loading a row that will soon be needed. Any row is safe, even one out of range."""
    _prefetch(np.int64(array.ctypes.data) + np.int64(row) * array.strides[0])


@helper
def count_bits(bits: int) -> int:
    return int(_population(bits))


@helper
def bit_length(bits: int) -> int:
    return 64 - int(leading_zeros(wide(bits)))


@helper
def lowest_bit(bits: int) -> int:
    """The position of the lowest set bit; 64 if there is none."""
    return count_bits(~bits & (bits - 1))


@helper
def mixed(key: int, value: int) -> int:
    """Fold a value into a hash."""
    key = (key ^ value) * 0x2545F4914F6CDD1D
    return key ^ (key >> 32)
