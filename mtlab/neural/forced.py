"""What networks make of translations that are given to them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mtlab.neural.model import PAD, SequenceModel, previous_words, word_counts
from mtlab.neural.search import Decoding, length_scores, mean_probability


@torch.inference_mode()
def log_probabilities(networks: Sequence[SequenceModel], source: Tensor, target: Tensor) -> Tensor:
    """[B]: of each row of `target` [B, T], END included."""
    words = target.T.unsqueeze(-1)
    logits = (n.output_layer().logits(n.teacher_forced(source, target)) for n in networks)
    each = [own.log_softmax(-1).gather(2, words) for own in logits]
    total = mean_probability(each).masked_fill(words == PAD, 0).sum((0, 2))
    return total + length_scores(networks, source, word_counts(target))


@torch.inference_mode()
def attention_weights(
    networks: Sequence[SequenceModel], source: Tensor, target: Tensor
) -> Tensor | None:
    """[B, T, S]: where the networks look as they predict each word. None if they do not attend."""
    decoding, rows = Decoding(networks, source, word_counts(target)), []
    for previous in previous_words(target):
        _, weights = decoding.predict(previous[:, None])
        if weights is None:
            return None
        rows.append(weights)
    return torch.cat(rows, dim=1)
