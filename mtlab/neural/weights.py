"""A network's weights as one vector, and the optimiser's step on it."""

import copy
from typing import Any

import torch
from torch import Tensor
from torch.optim.adadelta import adadelta
from torch.optim.adamw import adamw

from mtlab.core.checks import checked_numbers
from mtlab.core.store import Parts
from mtlab.neural.model import SequenceModel
from mtlab.neural.regime import Regime

_UPDATES_PER_SAMPLE = 4  # neighbouring updates add little to an average
_SAVED = ("_exact", "_first", "_second", "_average", "_best")


class Weights:
    """Updates are made in float32, and `working` computes with a copy that may be bfloat16.

    `averaged` has the mean of the recent weights. It is the network that is judged and saved.
    """

    def __init__(self, network: SequenceModel, regime: Regime, dtype: torch.dtype) -> None:
        self._regime = regime
        self._exact = torch.cat([p.detach().flatten() for p in network.parameters()])
        self._rounded = self._exact.to(dtype)  # the same tensor, if it is float32
        self._average, self._best = self._exact.clone(), self._exact.clone()
        self._gradient, self._first, self._second = (torch.zeros_like(self._exact) for _ in "123")
        self.working = _backed_by(network, self._rounded).train()
        self.averaged = _backed_by(copy.deepcopy(network), self._average).eval()
        self.best = _backed_by(copy.deepcopy(self.averaged), self._best)

    @torch.no_grad()
    def take_gradient(self) -> None:
        """From the parameters of `working`, which are left without one."""
        parameters = list(self.working.parameters())
        for parameter, place in zip(parameters, _places(parameters, self._gradient), strict=True):
            place.zero_() if parameter.grad is None else place.copy_(parameter.grad)
            parameter.grad = None

    @torch.no_grad()
    def update(self, number: int, rate: float) -> None:
        """Apply the gradient that was taken last. Updates are numbered from 1."""
        gradient = self._gradient
        gradient /= gradient.dot(gradient).sqrt().clamp(min=1.0)
        tensors = [self._exact], [gradient], [self._first], [self._second]
        steps = [torch.full((), number - 1.0, device=gradient.device)]
        options: dict[str, Any] = {"lr": rate, "weight_decay": self._regime.weight_decay}
        if self._regime.as_published:
            adadelta(*tensors, steps, rho=0.95, eps=1e-6, maximize=False, **options)
        else:
            options |= {"beta1": 0.9, "beta2": 0.98, "eps": 1e-8, "amsgrad": False}
            adamw(*tensors, [], steps, fused=True, maximize=False, **options)
        self._rounded.copy_(self._exact)
        window = self._regime.averaged_share * number
        if window <= _UPDATES_PER_SAMPLE:
            self._average.copy_(self._exact)
        elif number % _UPDATES_PER_SAMPLE == 0:
            self._average.lerp_(self._exact, _UPDATES_PER_SAMPLE / window)

    def keep_as_best(self) -> None:
        self._best.copy_(self._average)

    def parts(self) -> Parts:
        return {name.strip("_"): getattr(self, name).cpu().numpy() for name in _SAVED}

    def restore(self, parts: Parts) -> None:
        for name in _SAVED:
            values = checked_numbers(parts[name.strip("_")], len(self._exact))
            getattr(self, name).copy_(torch.from_numpy(values))
        self._rounded.copy_(self._exact)


def _places(parameters: list[torch.nn.Parameter], vector: Tensor) -> list[Tensor]:
    pieces = vector.split_with_sizes([parameter.numel() for parameter in parameters])
    return [piece.view_as(parameter) for piece, parameter in zip(pieces, parameters, strict=True)]


def _backed_by(network: SequenceModel, vector: Tensor) -> SequenceModel:
    parameters = list(network.parameters())
    for parameter, place in zip(parameters, _places(parameters, vector), strict=True):
        parameter.data = place
    return network
