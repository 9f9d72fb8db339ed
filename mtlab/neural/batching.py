"""Sentences of similar length, padded into tensors."""

import numpy as np
import torch
from torch import Tensor

from mtlab.core.ragged import Array, Ragged
from mtlab.neural.model import END, PAD


def padded(sentences: Ragged, device: torch.device) -> Tensor:
    """[B, longest + 1], with END after each sentence."""
    lengths = sentences.lengths[:, None]
    columns = np.arange(lengths.max() + 1)
    ids = np.where(columns == lengths, END, PAD)
    ids[columns < lengths] = sentences.values
    tensor = torch.from_numpy(ids)
    if device.type == "cuda":  # a copy from pinned memory does not wait for the GPU
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def epoch_batches(
    source: Ragged, target: Ragged, size: int, random: np.random.Generator
) -> list[Array]:
    """Every pair once, in shuffled batches that need little padding."""
    # Source lengths rise and fall in turn, so a batch that spans two target lengths stays tight.
    direction = 1 - 2 * (target.lengths % 2)
    source_keys = direction * (source.lengths + random.uniform(0, 1.5, source.n_rows))
    order = np.lexsort((source_keys, target.lengths))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[number] for number in random.permutation(len(batches))]


def batches_by_length(lengths: Array, most_rows: int, most_tokens: int) -> list[Array]:
    """Row numbers, the longest rows first, in batches within both limits."""
    order, batches = np.argsort(-lengths, kind="stable"), []
    while len(order):
        size = max(1, min(most_rows, most_tokens // (int(lengths[order[0]]) + 1)))
        batches.append(order[:size])
        order = order[size:]
    return batches
