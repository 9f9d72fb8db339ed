"""Matrix products at the processor's full rate.

torch gives float32 products to MKL, which runs at half speed on those of AMD's processors that
have AVX-512. oneDNN, which torch also ships and uses for bfloat16, runs at full speed on them.
Without AVX-512, MKL is the faster.
"""

import os
from typing import Any

import torch
from torch import Tensor, nn

# oneDNN, and torch around it, each keep code and buffers for 1,024 shapes. Sentences of many
# lengths fill those caches with gigabytes, and run no faster for it.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
os.environ.setdefault("LRU_CACHE_CAPACITY", "1")

_PREFERS_ONEDNN = (
    torch.backends.mkl.is_available()
    and torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
)
_SMALLEST_WORTHWHILE = 1 << 15  # a call to oneDNN costs more to set up


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """`left @ right + bias`, outside autograd. `right` is a matrix, or a stack like `left`."""
    if not _gains(right):
        return left @ right if bias is None else (left @ right).add_(bias)
    if right.ndim > 2:
        return torch.stack(list(map(product, left, right)))
    dense = right if right.T.is_contiguous() else right.contiguous()
    result: Tensor = torch.ops.mkldnn._linear_pointwise(left, dense.T, bias, "none", [], "")
    return result


def outer_sum(left: Tensor, right: Tensor) -> Tensor:
    """`left.mT @ right`: a matrix's gradient, from the rows that went in and came out."""
    if _gains(left) and left.shape[-1] > right.shape[-1]:  # oneDNN copies what is transposed
        return product(right.mT, left).mT
    return product(left.mT, right)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if not _gains(self.weight):
            return super().forward(input)
        result: Tensor = _Affine.apply(input, self.weight, self.bias)
        return result


class _Affine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return product(inputs, weight.T, bias)

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = ctx.saved_tensors
        d_rows = d_outputs.flatten(0, -2)
        d_bias = d_rows.sum(0) if ctx.needs_input_grad[2] else None
        return product(d_outputs, weight), outer_sum(d_rows, inputs.flatten(0, -2)), d_bias


def _gains(matrix: Tensor) -> bool:
    is_large = matrix.numel() >= _SMALLEST_WORTHWHILE
    return _PREFERS_ONEDNN and is_large and matrix.dtype == torch.float32 and matrix.is_cpu
