"""A numba type for LANES floats that are added and multiplied as one.

A kernel written for one sentence then runs on LANES sentences at once: `vectors` views a
float32 array [..., LANES] as an array [...] of such values. LLVM maps them to whatever vector
registers the processor has.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numba.np.arrayobj import make_array, populate_array

from mtlab.core.jit import allocating_helper, helper
from mtlab.core.ragged import Array

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


@intrinsic
def _view(_: Any, floats: Any) -> Any:
    if (floats.dtype, floats.layout) != (types.float32, "C"):
        return None
    viewed = types.Array(_lanes, floats.ndim - 1, "C", aligned=False)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        old = make_array(floats)(context, builder, arguments[0])
        new = make_array(viewed)(context, builder)
        populate_array(
            new,
            data=builder.bitcast(old.data, _VECTOR.as_pointer()),
            shape=cgutils.unpack_tuple(builder, old.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, old.strides)[:-1],
            itemsize=4 * LANES,
            meminfo=old.meminfo,
        )
        context.nrt.incref(builder, viewed, new._getvalue())
        return new._getvalue()

    return viewed(floats), generate


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _elementwise(emit: Any) -> Any:
    """An operation on two values, each of them lanes or a plain number."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = zip(arguments, signature.args, strict=True)
            return emit(builder, *(_as_vector(context, builder, *operand) for operand in operands))

        return _lanes(left, right), generate

    return apply


def _define(instruction: str, *operators: Any) -> None:
    apply = _elementwise(lambda b, x, y: getattr(b, instruction)(x, y, flags=["contract"]))
    for function in operators:
        overload(function)(
            lambda left, right: (
                (lambda left, right: apply(left, right)) if _lanes in (left, right) else None
            )
        )


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv, operator.itruediv)

larger = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
"""The larger of two values in each lane."""

is_below = _elementwise(lambda b, x, y: b.uitofp(b.fcmp_ordered("<", x, y), _VECTOR))
"""1 in the lanes where the first value is below the second, else 0."""


@helper
def everywhere(number: float) -> Any:
    return larger(number, number)


@allocating_helper
def vectors(floats: Array) -> Any:
    return _view(floats)


def aligned_zeros(rows: int, columns: int) -> Array:
    """Float32 [rows, columns, LANES] that starts on a cache line, so no vector straddles two."""
    size = rows * columns * LANES
    floats = np.zeros(size + LANES, np.float32)
    skip = (LANES - np.int64(floats.ctypes.data) // 4 % LANES) % LANES
    return floats[skip : skip + size].reshape((rows, columns, LANES))


zero_floats = allocating_helper(aligned_zeros)
"""`aligned_zeros` for kernels."""
