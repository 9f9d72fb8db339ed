"""A batch's gradient as one CUDA graph for each shape of batch.

A recurrent network launches a thousand small kernels an update, and Python takes longer to launch
one than a GPU takes to run it. A graph records the launches once and replays them in one call.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mtlab.neural.model import PAD

Shape = tuple[int, int, int]  # B, S and T


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    source: Tensor
    target: Tensor
    loss: Tensor


class Replayed:
    """`work` takes a source and a target, and returns a loss.

    It must never read a tensor's values in Python, and must keep all other results in tensors that
    were there before it ran: the graphs share their working memory.
    """

    def __init__(self, work: Callable[[Tensor, Tensor], Tensor], device: torch.device) -> None:
        self._work = work
        self._stream = torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()
        self._seen: set[Shape] = set()
        self._recordings: dict[Shape, _Recording] = {}

    def __call__(self, source: Tensor, target: Tensor) -> Tensor:
        source, target = widened(source), widened(target)
        shape = len(source), source.shape[1], target.shape[1]
        if shape not in self._seen:  # a first run makes the libraries choose and load their kernels
            self._seen.add(shape)
            return self._work(source, target)
        if shape not in self._recordings:
            self._recordings[shape] = self._record(source.clone(), target.clone())
        recording = self._recordings[shape]
        recording.source.copy_(source)
        recording.target.copy_(target)
        recording.graph.replay()
        return recording.loss.clone()

    def _record(self, source: Tensor, target: Tensor) -> _Recording:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream):
            loss = self._work(source, target)
        return _Recording(graph, source, target, loss)


def widened(sentences: Tensor) -> Tensor:
    """Padded to one of four widths between a power of two and the next, so that shapes recur."""
    width = sentences.shape[1]
    step = max(2, 1 << max(0, width.bit_length() - 3))
    return nn.functional.pad(sentences, (0, -width % step), value=PAD)
