"""What networks make of translations that are given to them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mtlab.neural.model import END, PAD, SequenceModel, previous_words, word_counts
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
def list_log_probabilities(
    networks: Sequence[SequenceModel], source: Tensor, target: Tensor, sentence: Tensor
) -> Tensor:
    """The same where row n translates `source[sentence[n]]`.

    Each source is read once, and so is each prefix that its translations share.
    """
    decoding, previous = Decoding(networks, source), torch.full_like(source[:, :1], PAD)
    rows, prefix = torch.arange(len(target), device=target.device), torch.zeros_like(sentence)
    totals, n_words = torch.zeros(len(target), device=target.device), int(target.max()) + 1
    for column in target.T:
        words, width = column[rows], previous.shape[1]
        totals[rows] += decoding.predict(previous)[0][sentence, prefix, words]
        rows, keys = rows[words > END], ((sentence * width + prefix) * n_words + words)[words > END]
        if len(rows):
            longer, places = keys.unique(return_inverse=True)
            going, owner = (longer // n_words // width).unique(return_inverse=True)
            rank = torch.arange(len(owner), device=owner.device) - torch.searchsorted(owner, owner)
            grid = longer.new_zeros(len(going), int(rank.max()) + 1).index_put_(
                (owner, rank), longer
            )
            decoding.follow(going, grid // n_words % width)
            previous, sentence, prefix = grid % n_words, owner[places], rank[places]
    return totals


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
