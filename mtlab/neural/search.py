"""Batched beam search. It sees only a model's `encode` and `step`."""

from typing import NamedTuple

import torch
from torch import Tensor

from mtlab.neural.model import END, PAD, UNK, SequenceModel


class Found(NamedTuple):
    words: list[int]  # without END
    attended: list[int]  # each word's most attended source position; -1 without attention
    log_probability: float

    @property
    def score(self) -> float:
        """Per word, END included: a plain sum would favour short output."""
        return self.log_probability / (len(self.words) + 1)


@torch.inference_mode()
def beam_search(model: SequenceModel, source: Tensor, beam: int) -> list[list[Found]]:
    """Up to `beam` translations of each row of `source` [B, S], best first.

    A sentence's beam narrows by one with each hypothesis that ends, as in GroundHog. UNK is
    allowed only where there is an unknown source word for it to stand for.
    """
    device, n_sentences = source.device, len(source)
    found: list[list[Found]] = [[] for _ in range(n_sentences)]
    longest = 3 * (source != PAD).sum(1) + 5
    may_be_unknown = (source == UNK).any(1)
    room = torch.full((n_sentences,), beam, device=device)
    whole_memory, state = model.encode(source)

    # One row per live hypothesis, which holds place `rank` in the beam of `sentence`.
    sentence = torch.arange(n_sentences, device=device)
    rank = torch.zeros_like(sentence)
    scores = torch.zeros(n_sentences, device=device)
    history = torch.empty(n_sentences, 0, 2, dtype=torch.long, device=device)
    previous = torch.full_like(sentence, PAD)
    while len(sentence):
        memory = tuple(part[sentence] for part in whole_memory)
        readout, state, attention = model.step(memory, state, previous)
        log_probs = torch.log_softmax(model.logits(readout), dim=-1)
        _forbid(log_probs, history.shape[1], longest[sentence], may_be_unknown[sentence])
        best, words = log_probs.topk(min(beam, log_probs.shape[1]))

        candidates = scores.new_full((n_sentences, beam, best.shape[1]), -torch.inf)
        candidates[sentence, rank] = scores[:, None] + best
        row_of = sentence.new_zeros(n_sentences, beam)
        row_of[sentence, rank] = torch.arange(len(sentence), device=device)
        top, chosen = candidates.flatten(1).topk(beam)
        kept = top.isfinite() & (torch.arange(beam, device=device) < room[:, None])
        sentence, rank = kept.nonzero(as_tuple=True)
        parent = row_of[sentence, chosen[kept] // best.shape[1]]
        scores, previous = top[kept], words[parent, chosen[kept] % best.shape[1]]

        ended = previous == END
        finished = sentence[ended].tolist(), history[parent[ended]].mT.tolist(), scores[ended]
        for number, (output, attended), score in zip(*finished, strict=True):
            found[number].append(Found(output, attended, float(score)))
        room -= torch.bincount(sentence[ended], minlength=n_sentences)
        sentence, rank, parent, scores, previous = (
            values[~ended] for values in (sentence, rank, parent, scores, previous)
        )
        focus = torch.full_like(parent, -1) if attention is None else attention[parent].argmax(1)
        history = torch.cat([history[parent], torch.stack([previous, focus], 1)[:, None]], dim=1)
        state = tuple(part[parent] for part in state)
    return [sorted(options, key=lambda option: -option.score) for options in found]


def _forbid(log_probs: Tensor, length: int, longest: Tensor, may_be_unknown: Tensor) -> None:
    log_probs[:, PAD] = -torch.inf
    log_probs[:, UNK].masked_fill_(~may_be_unknown, -torch.inf)
    log_probs[length >= longest, END + 1 :] = -torch.inf
    if length == 0:
        log_probs[:, END] = -torch.inf
