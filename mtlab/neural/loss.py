"""The output layer and its cross-entropy, with their gradients, in one pass.

The logits are the largest array in training. Taken a block of words at a time, and turned into
their own gradient in place, they never leave the processor's cache.
"""

from typing import Any

import torch
from torch import Tensor

from mtlab.core.threads import chunks
from mtlab.neural.model import PAD, LengthFirst, SequenceModel, word_counts
from mtlab.neural.products import outer_sum, product

_WORDS_AT_ONCE = 384
_WORDS_AT_ONCE_ON_A_GPU = 8192


def summed_loss(
    network: SequenceModel,
    pair: tuple[Tensor, Tensor],
    smoothing: float,
    partition: Tensor | None = None,
) -> Tensor:
    """Over the target's words [B, T], with a share `smoothing` of each label spread evenly.

    With a `partition`, the softmax runs over those words alone. They are sorted, PAD first.
    """
    source, target = pair
    readouts = network.dropout(network.teacher_forced(source, target)).flatten(0, 1)
    words = target.T.flatten()
    labels = words if partition is None else torch.searchsorted(partition, words)
    loss: Tensor = SoftmaxLoss.apply(readouts, *network.output_layer(partition), labels, smoothing)
    if isinstance(network, LengthFirst):
        return loss - network.length_log_probabilities(source, word_counts(target)).sum()
    return loss


class SoftmaxLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, readouts: Tensor, weight: Tensor, bias: Tensor, words: Tensor, smoothing: float
    ) -> Tensor:
        exact = torch.promote_types(readouts.dtype, torch.float32)
        is_word = (words != PAD).to(readouts.dtype)[:, None]
        at_once = _WORDS_AT_ONCE if words.is_cpu else _WORDS_AT_ONCE_ON_A_GPU
        mean_logits = (readouts @ weight.sum(0) + bias.sum()) / len(bias)
        losses, d_readouts, d_weights, d_bias = [], [], None, torch.zeros_like(bias)
        for start, end in chunks(len(words), at_once):
            rows, counts = readouts[start:end], is_word[start:end]
            right = torch.arange(end - start, device=words.device), words[start:end]
            logits = product(rows, weight.T, bias)
            # Spreading the label costs the right word's lead over the mean logit.
            lead = logits[right] - mean_logits[start:end]
            probabilities = logits.softmax(1)
            own = probabilities[right].to(exact)
            losses.append((smoothing * lead - own.clamp(min=1e-37).log()) * counts[:, 0])

            d_logits = probabilities.index_put_(right, (own - (1 - smoothing)).to(rows.dtype))
            d_logits -= smoothing / len(bias)
            d_readouts.append(product(d_logits, weight).mul_(counts))
            d_weight = outer_sum(d_logits, rows * counts)
            d_weights = d_weight if d_weights is None else d_weights.add_(d_weight)
            d_bias += (counts.T @ d_logits)[0]
        ctx.gradients = torch.cat(d_readouts), d_weights, d_bias
        return torch.cat(losses).sum()

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * d_loss for gradient in ctx.gradients), None, None
