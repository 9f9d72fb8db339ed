"""What the trainer and the beam search know of an architecture."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from mtlab.neural.cells import Recurrence
from mtlab.neural.dropout import Dropout
from mtlab.neural.products import Linear, product
from mtlab.neural.regime import Traits

PAD, END, UNK = 0, 1, 2
N_MARKS = 3

Memory = tuple[Tensor, ...]
"""What stays fixed while a sentence is decoded. Every tensor is [B, ...]."""

State = tuple[Tensor, ...]
"""What K hypotheses for each sentence carry from step to step. Every tensor is [B, K, ...]."""


@dataclass(frozen=True)
class Sizes:
    source_vocab: int
    target_vocab: int
    embedding: int
    hidden: int
    dropout: float = 0.0
    # As in the papers: so many maxout units, then an output layer of its own, in two factors.
    # With None, the maxout layer feeds the target embedding directly.
    maxout: int | None = None
    variant: Mapping[str, Any] = field(default_factory=dict)  # the architecture's own settings


class SequenceModel(nn.Module, ABC):
    """Sentences are padded with PAD and close with END. PAD also precedes the first word."""

    traits: ClassVar[Traits] = Traits()

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.source_embedding = _embedding(sizes.source_vocab, sizes.embedding)
        self.target_embedding = _embedding(sizes.target_vocab, sizes.embedding)
        self.own_output = _embedding(sizes.target_vocab, sizes.embedding) if sizes.maxout else None
        self.output_bias = nn.Parameter(torch.zeros(sizes.target_vocab))
        self.dropout = Dropout(sizes.dropout)

    @abstractmethod
    def encode(self, source: Tensor) -> tuple[Memory, State]:
        """From source ids [B, S]: the memory, and the state of one empty hypothesis each."""

    @abstractmethod
    def step(
        self, memory: Memory, state: State, previous: Tensor
    ) -> tuple[Tensor, State, Tensor | None]:
        """After the words [B, K]: the readout [B, K, E], the state, and attention [B, K, S]."""

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """The readouts [T, B, E] of all steps, given the true previous words [T, B].

        An architecture replaces this where it can do some of the work for all steps at once.
        """
        (memory, state), readouts = self.encode(source), []
        for words in previous:
            readout, state, _ = self.step(memory, state, words[:, None])
            readouts.append(readout[:, 0])
        return torch.stack(readouts)

    @torch.no_grad()
    def initialize(self, as_published: bool) -> None:
        """Recurrent matrices are orthogonal. The papers draw the rest from N(0, 0.01^2)."""
        for module in self.modules():
            if isinstance(module, Recurrence):
                module.make_orthogonal()
            elif isinstance(module, nn.Embedding):
                module.weight.normal_(std=0.01 if as_published else self.sizes.embedding**-0.5)
            elif isinstance(module, nn.Linear) and as_published:
                module.weight.normal_(std=0.01)
                if module.bias is not None:
                    module.bias.zero_()

    def teacher_forced(self, source: Tensor, target: Tensor) -> Tensor:
        """The readout [T, B, E] that predicts each word of `target` [B, T]."""
        readouts: Tensor = self(source, previous_words(target))
        return readouts

    def output_layer(self, words: Tensor | None = None) -> "OutputLayer":
        """Over all words, or over these alone."""
        weight, bias = (self.own_output or self.target_embedding).weight, self.output_bias
        if words is None:
            return OutputLayer(weight, bias)
        return OutputLayer(weight.index_select(0, words), bias.index_select(0, words))

    def embed(self, embedding: nn.Embedding, words: Tensor) -> Tensor:
        """PAD embeds as zero, so the first step sees no previous word."""
        # Vectors that are small enough for an output layer are too small as input.
        scale = 1.0 if self.own_output else self.sizes.embedding**0.5
        factors = (words != PAD).unsqueeze(-1).to(embedding.weight.dtype) * scale
        vectors: Tensor = self.dropout(embedding(words) * factors)
        return vectors


class LengthFirst(SequenceModel):
    """A model that is told the target's length m, and gives P(m | source) P(target | m, source)."""

    @abstractmethod
    def length_log_probabilities(self, source: Tensor, lengths: Tensor) -> Tensor:
        """[B]: log P(m | source)."""

    @abstractmethod
    def likely_lengths(self, source: Tensor) -> Tensor:
        """[B, L]: those that a search should try."""

    @abstractmethod
    def for_lengths(self, memory: Memory, lengths: Tensor) -> Memory:
        """What `step` needs, from what `encode` gave."""


class OutputLayer(NamedTuple):
    weight: Tensor  # [V, E]
    bias: Tensor

    def logits(self, readout: Tensor) -> Tensor:
        return product(readout, self.weight.T, self.bias)


class MaxoutReadout(nn.Module):
    """The larger of each adjacent pair in U_o s + V_o E y + C_o c."""

    def __init__(self, sizes: Sizes, context_size: int) -> None:
        super().__init__()
        units = sizes.maxout or sizes.embedding
        self.linear = Linear(sizes.hidden + sizes.embedding + context_size, 2 * units)
        self.factor = Linear(units, sizes.embedding, bias=False) if sizes.maxout else nn.Identity()
        self.dropout = Dropout(sizes.dropout)

    def forward(self, state: Tensor, previous: Tensor, context: Tensor) -> Tensor:
        pairs = self.linear(torch.cat([self.dropout(state), previous, context], dim=-1))
        first, second = pairs.unflatten(-1, (-1, 2)).unbind(-1)
        # `torch.maximum` gives the same, but its backward pass is slow.
        readout: Tensor = self.factor((second - first).relu_() + first)
        return readout


def word_counts(sentences: Tensor) -> Tensor:
    """[B]: of each row, without END."""
    return (sentences > END).sum(1)


def previous_words(target: Tensor) -> Tensor:
    """[T, B]: the word before each of `target` [B, T]."""
    return nn.functional.pad(target[:, :-1], (1, 0), value=PAD).T


def _embedding(words: int, size: int) -> nn.Embedding:
    return nn.Embedding(words, size, _weight=torch.empty(words, size))  # `initialize` fills it
