"""The Transformer (Vaswani et al. 2017): attention and feed-forward layers, and no recurrence.

Every sub-layer computes LayerNorm(x + Dropout(Sublayer(x))). The model's width is the embedding
size, and the feed-forward layers have four times the hidden size.
"""

import math
from typing import cast

import torch
from torch import Tensor, nn

from mtlab.neural.dropout import Dropout
from mtlab.neural.model import PAD, Memory, SequenceModel, Sizes, State
from mtlab.neural.products import Linear
from mtlab.neural.regime import Traits

_MOST_HEADS = 4


class Transformer(SequenceModel):
    traits = Traits(
        variant={"layers": 2},
        usual={"learning_rate": 0.001, "dropout": 0.1},
        attends=True,
        is_deep=True,
        is_replayable=True,
    )

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        layers = range(sizes.variant["layers"])
        self.encoder = cast(list[Layer], nn.ModuleList(Layer(sizes) for _ in layers))
        self.decoder = cast(list[Layer], nn.ModuleList(Layer(sizes) for _ in layers))
        self.across = cast(list[Attention], nn.ModuleList(Attention(sizes) for _ in layers))

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        """Both hold keys and values for each layer: of the source, and of the words so far."""
        x, is_word = self._placed(self.source_embedding, source, 0), (source != PAD)[:, None, None]
        for layer in self.encoder:
            x = layer.feed_forward(layer.own(x, layer.own.keys_and_values(x), is_word)[0])
        memory = is_word, *(across.keys_and_values(x) for across in self.across)
        return memory, (x.new_empty(len(source), 1, 0, 2 * x.shape[-1]),) * len(self.decoder)

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, Tensor]:
        x, state, weights = self._decode(memory, state, previous[:, :, None])
        return x[:, :, 0], state, weights.mean(1)

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._decode(*self.encode(source), previous.T[:, None])[0][:, 0].transpose(0, 1)

    def _decode(self, memory: Memory, state: State, words: Tensor) -> tuple[Tensor, State, Tensor]:
        """Read `words` [B, K, T]. Also returns the last layer's attention to the source."""
        (is_word, *sources), done, new = memory, state[0].shape[2], words.shape[2]
        is_earlier = is_word.new_ones(new, done + new).tril(done)
        x = self._placed(self.target_embedding, words.flatten(0, 1), done)  # [B K, T, E]
        after = []
        layers = zip(self.decoder, self.across, sources, state, strict=True)
        for layer, across, source, earlier in layers:
            seen = torch.cat([earlier.flatten(0, 1), layer.own.keys_and_values(x)], dim=1)
            after.append(seen.unflatten(0, words.shape[:2]))
            asking = layer.own(x, seen, is_earlier)[0].view(len(words), -1, x.shape[-1])
            informed, weights = across(asking, source, is_word)
            x = layer.feed_forward(informed.view_as(x))
        return x.unflatten(0, words.shape[:2]), tuple(after), weights

    def _placed(self, embedding: nn.Embedding, words: Tensor, first: int) -> Tensor:
        """Embeddings plus sinusoids of the positions, which count from `first`."""
        size, device = self.sizes.embedding, words.device
        positions = torch.arange(first, first + words.shape[1], device=device)[:, None]
        units = torch.arange(size, device=device)
        angles = positions / 10_000 ** ((units - units % 2) / size)
        waves = torch.where(units % 2 == 0, angles.sin(), angles.cos())
        vectors = embedding(words) * math.sqrt(size)
        placed: Tensor = self.dropout(vectors + waves.to(vectors.dtype))
        return placed


class Layer(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.own = Attention(sizes)
        self.widen = Linear(sizes.embedding, 4 * sizes.hidden)
        self.narrow = Linear(4 * sizes.hidden, sizes.embedding)
        self.norm, self.dropout = nn.LayerNorm(sizes.embedding), Dropout(sizes.dropout)

    def feed_forward(self, x: Tensor) -> Tensor:
        normed: Tensor = self.norm(x + self.dropout(self.narrow(self.widen(x).relu())))
        return normed


class Attention(nn.Module):
    """softmax(Q K^T / sqrt(d_k)) V in several heads. `allowed` says which keys a query sees."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        size, self._n_heads = sizes.embedding, math.gcd(sizes.embedding, _MOST_HEADS)
        self.queries = Linear(size, size, bias=False)
        self.keys_and_values = Linear(size, 2 * size, bias=False)
        self.output = Linear(size, size, bias=False)
        self.norm, self.dropout = nn.LayerNorm(size), Dropout(sizes.dropout)

    def forward(self, x: Tensor, keys_and_values: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
        """The sub-layer's output, and the weights [B, heads, queries, keys]."""
        parts = self.queries(x), *keys_and_values.chunk(2, dim=-1)
        q, k, v = (part.unflatten(2, (self._n_heads, -1)).transpose(1, 2) for part in parts)
        # torch's fused attention is made for long sequences, and is slow on a CPU for these.
        weights = (q @ k.mT / math.sqrt(k.shape[-1])).masked_fill(~allowed, -torch.inf).softmax(-1)
        joined = (weights @ v).transpose(1, 2).flatten(2)
        return self.norm(x + self.dropout(self.output(joined))), weights
