"""Global and local attention (Luong, Pham and Manning 2015).

The decoder moves first and attends with its new top state h_t. The softmax then reads
h~_t = tanh(W_c [c_t; h_t]). With input feeding, h~_t also joins the next word's embedding.
"""

import torch
from torch import Tensor, nn

from mtlab.neural.lstm import LSTMModel
from mtlab.neural.model import PAD, Memory, Sizes, State
from mtlab.neural.products import Linear
from mtlab.neural.regime import Traits


class Luong(LSTMModel):
    traits = Traits(
        variant={
            "layers": 2,
            "reverse": True,
            "attention": "global",
            "score": "general",
            "input_feeding": True,
            "window": 10,
        },
        attends=True,
        is_deep=True,
        is_replayable=True,
    )

    def __init__(self, sizes: Sizes) -> None:
        self._feeds, self._score = sizes.variant["input_feeding"], sizes.variant["score"]
        self._kind, self._window = sizes.variant["attention"], sizes.variant["window"]
        super().__init__(sizes, sizes.embedding * (1 + self._feeds))
        hidden = sizes.hidden
        self.keys = nn.Identity() if self._score == "dot" else Linear(hidden, hidden, bias=False)
        if self._score == "concat":  # W_a [h_t; h_s], with the half for h_s in `keys`
            self.query, self.energy = Linear(hidden, hidden, False), Linear(hidden, 1, False)
        if self._kind == "local-p":
            layers = Linear(hidden, hidden, False), nn.Tanh(), Linear(hidden, 1, False)
            self.position = nn.Sequential(*layers)
        self.combine = Linear(2 * hidden, sizes.embedding, bias=False)

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        states, last = self.read(source)
        fed = states.new_zeros(len(source), 1, self.sizes.embedding)
        t = source.new_zeros(len(source), 1, 1)
        return (states, self.keys(states), (source != PAD)[:, None]), (t, fed, *last)

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, Tensor]:
        return self._step(memory, state, self.embed(self.target_embedding, previous))

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        (memory, state), readouts = self.encode(source), []
        if not self._feeds:  # then attention need not wait for each step
            tops = self.decode(state[2:], previous).transpose(0, 1)
            t = torch.arange(len(previous), device=previous.device)[:, None]
            return self._attend(memory, tops, t)[0].transpose(0, 1)
        for word in self.embed(self.target_embedding, previous):
            readout, state, _ = self._step(memory, state, word[:, None])
            readouts.append(readout[:, 0])
        return torch.stack(readouts)

    def _step(self, memory: Memory, state: State, word: Tensor) -> tuple[Tensor, State, Tensor]:
        t, fed, *layers = state
        inputs = torch.cat([word, self.dropout(fed)], dim=-1) if self._feeds else word
        top, after = self.decoder.step(inputs, tuple(layers))
        attentional, weights = self._attend(memory, top, t)
        return attentional, (t + 1, attentional, *after), weights

    def _attend(self, memory: Memory, top: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
        """For the states [B, K, H] at the target positions `t`: h~ and the weights [B, K, S]."""
        states, keys, is_word = memory
        if self._score == "concat":
            scores = self.energy(torch.tanh(self.query(top)[:, :, None] + keys[:, None]))[..., 0]
        else:
            scores = top @ keys.mT
        if self._kind == "global":
            weights = scores.masked_fill(~is_word, -torch.inf).softmax(-1)
        else:
            weights = self._local_weights(scores, is_word, top, t)
        return torch.tanh(self.combine(torch.cat([weights @ states, top], dim=-1))), weights

    def _local_weights(self, scores: Tensor, is_word: Tensor, top: Tensor, t: Tensor) -> Tensor:
        length = is_word.sum(-1, keepdim=True)
        if self._kind == "local-m":  # the window stops when only the last word is left in it
            center = torch.minimum(t, length - 1 + self._window)
        else:
            exact = torch.promote_types(top.dtype, torch.float32)
            center = length * torch.sigmoid(self.position(top).to(exact))
        distance = torch.arange(scores.shape[-1], device=scores.device) - center
        is_seen = is_word & (distance.abs() <= self._window)
        weights = scores.masked_fill(~is_seen, -torch.inf).softmax(-1)
        if self._kind == "local-m":
            return weights
        return weights * torch.exp(-0.5 * (distance / (self._window / 2)) ** 2).to(weights.dtype)
