"""Dropout whose masks are windows on one long random sequence.

On a CPU, drawing a number for every unit costs as much as a layer's matrix product.
"""

from functools import lru_cache

import torch
from torch import Tensor, nn

_SHORTEST_SEQUENCE = 1 << 22


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return values
        if values.is_cuda:  # a replayed graph would keep the window that it was recorded with
            return nn.functional.dropout(values, self.rate)
        size = values.numel()
        length = max(_SHORTEST_SEQUENCE, 2 << size.bit_length())
        start = int(torch.randint(length - size, ()))
        masks = _masks(self.rate, length, values.dtype, values.device)
        return values * masks[start : start + size].view(values.shape)


@lru_cache(4)
def _masks(rate: float, length: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    kept = torch.rand(length, generator=torch.Generator().manual_seed(length)) >= rate
    return kept.to(device, dtype) / (1 - rate)
