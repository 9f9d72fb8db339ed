"""What the trainer and the beam search know of an architecture."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn

PAD, END, UNK = 0, 1, 2
N_MARKS = 3

State = tuple[Tensor, ...]
"""All that decoding carries from step to step. Every tensor has one row per hypothesis."""


@dataclass(frozen=True)
class Sizes:
    source_vocab: int
    target_vocab: int
    embedding: int
    hidden: int
    dropout: float = 0.0


class SequenceModel(nn.Module, ABC):
    """Sentences are padded with PAD and close with END. PAD also precedes the first word."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.source_embedding = nn.Embedding(sizes.source_vocab, sizes.embedding, PAD)
        self.target_embedding = nn.Embedding(sizes.target_vocab, sizes.embedding)
        self.output_bias = nn.Parameter(torch.zeros(sizes.target_vocab))
        self.dropout = nn.Dropout(sizes.dropout)
        for embedding in (self.source_embedding, self.target_embedding):
            nn.init.normal_(embedding.weight, std=sizes.embedding**-0.5)

    @abstractmethod
    def encode(self, source: Tensor) -> tuple[State, State]:
        """From source ids [B, S]: what stays fixed during decoding, and the first state."""

    @abstractmethod
    def step(
        self, memory: State, state: State, previous: Tensor
    ) -> tuple[Tensor, State, Tensor | None]:
        """Given the previous words [B]: the readout [B, E], the state, and attention [B, S]."""

    @abstractmethod
    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """The readouts [T, B, E] of all steps at once, given the true previous words [T, B]."""

    def logits(self, readout: Tensor) -> Tensor:
        """The output layer shares its weights with the target embedding."""
        weights = self.target_embedding.weight
        return nn.functional.linear(self.dropout(readout), weights, self.output_bias)

    def embed(self, embedding: nn.Embedding, words: Tensor) -> Tensor:
        """PAD embeds as zero, so the first step sees no previous word."""
        scale = (words != PAD).unsqueeze(-1) * self.sizes.embedding**0.5
        vectors: Tensor = self.dropout(embedding(words) * scale)
        return vectors


class MaxoutReadout(nn.Module):
    """The larger of each adjacent pair in U_o s + V_o E y + C_o c."""

    def __init__(self, sizes: Sizes, context_size: int) -> None:
        super().__init__()
        self.linear = nn.Linear(sizes.hidden + sizes.embedding + context_size, 2 * sizes.embedding)
        self.dropout = nn.Dropout(sizes.dropout)

    def forward(self, state: Tensor, previous: Tensor, context: Tensor) -> Tensor:
        inputs = torch.cat([self.dropout(state), previous.to(state.dtype), context], dim=-1)
        return torch.maximum(*self.linear(inputs).unflatten(-1, (-1, 2)).unbind(-1))
