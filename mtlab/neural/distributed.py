"""Several processes that each take a part of every batch."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, distributed, nn

from mtlab.core.team import Team
from mtlab.neural.loss import summed_loss
from mtlab.neural.model import SequenceModel


class Objective(nn.Module):
    """The loss as a module, because DistributedDataParallel watches a module's `forward`."""

    def __init__(self, network: SequenceModel, smoothing: float) -> None:
        super().__init__()
        self.network, self.smoothing = network, smoothing

    def forward(self, source: Tensor, target: Tensor, partition: Tensor | None) -> Tensor:
        return summed_loss(self.network, (source, target), self.smoothing, partition)


@contextmanager
def shared(objective: Objective, team: Team, device: torch.device) -> Iterator[nn.Module]:
    """The objective, with its gradients averaged over the team."""
    if team.size == 1:
        yield objective
        return
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield nn.parallel.DistributedDataParallel(objective)
    finally:
        distributed.destroy_process_group()


def leaders(value: float) -> float:
    """The first process's value. Clocks and GPUs differ, but all must make the same choices."""
    if not distributed.is_available() or not distributed.is_initialized():
        return value
    held = torch.tensor(value, dtype=torch.float64)
    distributed.broadcast(held, 0)
    return float(held)
