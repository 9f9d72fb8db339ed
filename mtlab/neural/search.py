"""Batched beam search. It sees only the `encode` and `step` of one network, or of an ensemble."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from mtlab.neural.model import END, PAD, UNK, LengthFirst, SequenceModel

_WORDS_PER_BLOCK = 32
_LONGEST_OUTPUT = 1000


class Found(NamedTuple):
    words: list[int]  # without END
    attended: list[int]  # each word's most attended source position; -1 without attention
    log_probability: float

    @property
    def score(self) -> float:
        """Per word, END included: a plain sum would favour short output."""
        return self.log_probability / (len(self.words) + 1)


class Allowed(NamedTuple):
    """The words that a search may write."""

    unknown_anywhere: bool = False  # or only where the source has an unknown word to copy
    candidates: Tensor | None = None  # [B, V]: whether a sentence lists a word


class Decoding:
    """K hypotheses for each of B sentences, in every network of an ensemble.

    With `candidates`, the softmax covers only the words that some sentence lists: `vocabulary`.
    """

    def __init__(
        self,
        networks: Sequence[SequenceModel],
        source: Tensor,
        lengths: Tensor | None = None,
        candidates: Tensor | None = None,
    ) -> None:
        self._networks = networks
        memories, self._states = zip(*(n.encode(source) for n in networks), strict=True)
        self._memories = tuple(
            n.for_lengths(own, lengths)
            if isinstance(n, LengthFirst) and lengths is not None
            else own
            for n, own in zip(networks, memories, strict=True)
        )
        self.vocabulary = None if candidates is None else candidates.any(0).nonzero()[:, 0]
        self._is_unlisted = None if candidates is None else ~candidates[:, None, self.vocabulary]
        self._outputs = [network.output_layer(self.vocabulary) for network in networks]

    def predict(self, previous: Tensor) -> tuple[Tensor, Tensor | None]:
        """After the words [B, K]: log probabilities [B, K, V], and attention [B, K, S]."""
        members = zip(self._networks, self._memories, self._states, strict=True)
        readouts, self._states, weights = zip(
            *(network.step(memory, state, previous) for network, memory, state in members),
            strict=True,
        )
        logits = [layer.logits(own) for layer, own in zip(self._outputs, readouts, strict=True)]
        if self._is_unlisted is not None:
            logits = [own.masked_fill_(self._is_unlisted, -torch.inf) for own in logits]
        log_probs = mean_probability([own.log_softmax(-1) for own in logits])
        attention = [own for own in weights if own is not None]
        return log_probs, torch.stack(attention).mean(0) if attention else None

    def follow(self, sentences: Tensor, parents: Tensor) -> None:
        """Go on with these sentences only, from their hypotheses `parents` [B, K]."""
        n_sentences, width = self._states[0][0].shape[:2]
        if len(sentences) < n_sentences:
            self._memories = tuple(tuple(p[sentences] for p in own) for own in self._memories)
            if self._is_unlisted is not None:
                self._is_unlisted = self._is_unlisted[sentences]
        rows = (sentences[:, None] * width + parents).flatten()
        self._states = tuple(
            tuple(p.flatten(0, 1).index_select(0, rows).unflatten(0, parents.shape) for p in own)
            for own in self._states
        )


def length_scores(networks: Sequence[SequenceModel], source: Tensor, lengths: Tensor) -> Tensor:
    """[B]: log P(length | source) for models that ask for it, else 0."""
    planners = (network for network in networks if isinstance(network, LengthFirst))
    each = [network.length_log_probabilities(source, lengths) for network in planners]
    return mean_probability(each) if each else torch.zeros(len(source), device=source.device)


def mean_probability(log_probs: Sequence[Tensor]) -> Tensor:
    """An ensemble averages its members' probabilities."""
    if len(log_probs) == 1:
        return log_probs[0]
    return torch.stack(list(log_probs)).logsumexp(0) - math.log(len(log_probs))


@torch.inference_mode()
def beam_search(
    networks: Sequence[SequenceModel], source: Tensor, beam: int, allowed: Allowed | None = None
) -> list[list[Found]]:
    """Up to `beam` translations of each row of `source` [B, S], best first.

    For a model that needs the target's length, each likely length gets a search of its own.
    """
    allowed = allowed or Allowed()
    planner = next((network for network in networks if isinstance(network, LengthFirst)), None)
    if planner is None:
        found = _search(networks, source, beam, allowed, None)
    else:
        tried = planner.likely_lengths(source).clamp(1, _LONGEST_OUTPUT).T
        each = (_search(networks, source, beam, allowed, lengths) for lengths in tried)
        found = [
            list({tuple(option.words): option for own in lists for option in own}.values())
            for lists in zip(*each, strict=True)
        ]
    return [sorted(options, key=lambda option: -option.score)[:beam] for options in found]


def _search(
    networks: Sequence[SequenceModel],
    source: Tensor,
    beam: int,
    allowed: Allowed,
    lengths: Tensor | None,
) -> list[list[Found]]:
    """A sentence's beam narrows by one with each hypothesis that ends, as in GroundHog."""
    found: list[list[Found]] = [[] for _ in source]
    decoding = Decoding(networks, source, lengths, allowed.candidates)
    sentence = torch.arange(len(source), device=source.device)  # those still open
    longest = (3 * (source != PAD).sum(1) + 5).clamp(max=_LONGEST_OUTPUT)
    shortest, longest = (torch.ones_like(longest), longest) if lengths is None else (lengths,) * 2
    bounds = torch.stack([shortest, longest, (source == UNK).any(1) | allowed.unknown_anywhere])
    room = torch.full_like(sentence, beam)
    scores = length_scores(networks, source, longest)[:, None]  # minus infinity for a free place
    words = torch.full_like(sentence, PAD)[:, None]
    history = words.new_empty(len(source), 1, 0, 2)  # of each word, and where it attended
    while len(sentence):
        log_probs, attention = decoding.predict(words)
        _forbid(log_probs, history.shape[2], *bounds[:, sentence])
        scores, parents, words = best_extensions(scores, log_probs, int(room.max()))
        words = words if decoding.vocabulary is None else decoding.vocabulary[words]
        scores[torch.arange(scores.shape[1], device=room.device) >= room[:, None]] = -torch.inf

        rows = torch.arange(len(sentence), device=source.device)[:, None]
        focus = -torch.ones_like(words) if attention is None else attention.argmax(2)[rows, parents]
        history = torch.cat([history[rows, parents], torch.stack([words, focus], 2)[:, :, None]], 2)
        ended = (words == END) & scores.isfinite()
        finished = sentence[ended.nonzero()[:, 0]], history[ended][:, :-1].mT, scores[ended]
        for number, (output, attended), score in zip(*(f.tolist() for f in finished), strict=True):
            found[number].append(Found(output, attended, score))
        room = room - ended.sum(1)

        scores, order = scores.masked_fill(ended, -torch.inf).sort(descending=True, stable=True)
        n_live = scores.isfinite().sum(1)
        going, width = n_live.nonzero()[:, 0], int(n_live.max())
        kept = going[:, None], order[going, :width]
        sentence, room, scores = sentence[going], room[going], scores[going, :width]
        words, history = words[kept], history[kept]
        if width:
            decoding.follow(going, parents[kept])
    return found


def best_extensions(scores: Tensor, log_probs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The best sums of `scores` [B, K] and `log_probs` [B, K, V], their hypotheses and words.

    `topk` is slow on long rows. The best `count` words lie in the best `count` blocks of words,
    and the blocks' maxima are quick to find.
    """
    spare = log_probs.new_full((*scores.shape, -log_probs.shape[2] % _WORDS_PER_BLOCK), -torch.inf)
    blocks = torch.cat([log_probs, spare], dim=2)
    blocks = blocks.unflatten(2, (_WORDS_PER_BLOCK, -1))  # block b has every n-th word from b
    n_blocks = blocks.shape[3]
    maxima = (blocks.amax(2) + scores[:, :, None]).flatten(1)
    chosen = maxima.topk(min(count, maxima.shape[1])).indices
    rows, parents = torch.arange(len(scores), device=scores.device)[:, None], chosen // n_blocks
    sums = (blocks[rows, parents, :, chosen % n_blocks] + scores[rows, parents, None]).flatten(1)
    best, places = sums.topk(min(count, sums.shape[1]))
    block, within = chosen[rows, places // _WORDS_PER_BLOCK], places % _WORDS_PER_BLOCK
    words = (within * n_blocks + block % n_blocks).masked_fill_(best.isinf(), PAD)
    return best, block // n_blocks, words


def _forbid(
    log_probs: Tensor, length: int, shortest: Tensor, longest: Tensor, may_be_unknown: Tensor
) -> None:
    log_probs[:, :, PAD] = -torch.inf
    log_probs[:, :, UNK].masked_fill_(may_be_unknown[:, None] == 0, -torch.inf)
    log_probs[:, :, END].masked_fill_(length < shortest[:, None], -torch.inf)
    log_probs[(length >= longest).nonzero()[:, 0], :, END + 1 :] = -torch.inf
