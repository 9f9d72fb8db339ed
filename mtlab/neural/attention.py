"""Additive attention (Bahdanau et al. 2014): e_ij = v . tanh(W_a s_(i-1) + U_a h_j).

tanh(x) is 2 sigmoid(2x) - 1, and the softmax ignores the constant. So the same weights come from
2 v . sigmoid(2x), which torch computes several times as fast.

Each sentence asks K queries at once: one in training, and one for each hypothesis in search.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from mtlab.neural.cells import sigmoid_backward


class Source(NamedTuple):
    annotations: Tensor  # h_j [B, S, 2H]
    doubled_keys: Tensor  # 2 U_a h_j [B, S, H]
    padding: Tensor  # [B, 1, S]: 0 at words, and minus infinity after them


class Glance(NamedTuple):
    context: Tensor  # c_i [B, K, 2H]
    weights: Tensor  # alpha_ij [B, K, S]
    activations: Tensor  # the sigmoid [B, K, S, H]


def attend(source: Source, queries: Tensor, energy: Tensor) -> Glance:
    """`queries` [B, K, H] are W_a s, and `energy` is v."""
    activations = source.doubled_keys.unsqueeze(1).add(queries.unsqueeze(2), alpha=2).sigmoid_()
    weights = source.padding.add(activations @ energy, alpha=2).softmax(-1)
    return Glance(weights @ source.annotations, weights, activations)


class AttentionGradients:
    """Collects the gradients of one batch's glances, which arrive from last to first."""

    def __init__(self, source: Source, energy: Tensor) -> None:
        self._source, self._doubled_energy = source, 2 * energy
        self._d_keys = torch.zeros_like(source.doubled_keys)
        self._d_energy = torch.zeros_like(energy)
        self._weights: list[Tensor] = []
        self._d_contexts: list[Tensor] = []

    def add(self, glance: Glance, d_context: Tensor) -> Tensor:
        """From the gradient of the context [B, 1, 2H], that of the query [B, H]."""
        self._weights.append(glance.weights)
        self._d_contexts.append(d_context)
        weighted = (d_context @ self._source.annotations.mT).mul_(glance.weights)
        d_scores = weighted.addcmul(glance.weights, weighted.sum(-1, keepdim=True), value=-1)
        self._d_energy.add_(d_scores.flatten() @ glance.activations.flatten(0, 2), alpha=2)
        # The factor 2v is the same at every position, so it is applied after the sums.
        d_sums: Tensor = sigmoid_backward(d_scores.unsqueeze(-1), glance.activations).squeeze(1)
        self._d_keys += d_sums
        return d_sums.sum(1).mul_(2 * self._doubled_energy)

    def totals(self) -> tuple[Tensor, Tensor, Tensor]:
        """Of the annotations, the doubled keys and v."""
        d_annotations = torch.cat(self._weights, 1).mT @ torch.cat(self._d_contexts, 1)
        return d_annotations, self._d_keys.mul_(self._doubled_energy), self._d_energy
