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
    return torch.from_numpy(ids).to(device, non_blocking=True)


def epoch_batches(
    source: Ragged, target: Ragged, size: int, random: np.random.Generator
) -> list[Array]:
    """Every pair once, in shuffled batches that need little padding."""
    # Neighbouring source lengths mix, so that batches differ from epoch to epoch.
    source_keys = source.lengths + random.uniform(0, 3, source.n_rows)
    order = np.lexsort((source_keys, target.lengths))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[number] for number in random.permutation(len(batches))]
