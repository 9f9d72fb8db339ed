"""Neural language models. To the trainer they are translators whose source is always empty."""

import torch
from torch import Tensor, nn

from mtlab.neural.model import PAD, Memory, SequenceModel, Sizes, State
from mtlab.neural.products import Linear
from mtlab.neural.regime import Traits

_UNSMOOTHED = {"label_smoothing": 0.0}  # it would cost perplexity


class FeedForwardLM(SequenceModel):
    """Bengio et al. (2003): U tanh(d + H x) + W x, with x the last `order - 1` embeddings."""

    traits = Traits(variant={"order": 5}, usual=_UNSMOOTHED, is_replayable=True)

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self._width = sizes.variant["order"] - 1
        self.hidden = Linear(self._width * sizes.embedding, sizes.hidden)
        self.readout = Linear(sizes.hidden, sizes.embedding, bias=False)
        self.direct = Linear(self._width * sizes.embedding, sizes.embedding, bias=False)

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        return (), (source.new_full((len(source), 1, self._width), PAD),)

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, None]:
        window = torch.cat([state[0][:, :, 1:], previous[:, :, None]], dim=2)
        return self._predict(window), (window,), None

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        padded = nn.functional.pad(previous, (0, 0, self._width - 1, 0), value=PAD)
        return self._predict(padded.unfold(0, self._width, 1))

    def _predict(self, windows: Tensor) -> Tensor:
        x = self.embed(self.target_embedding, windows).flatten(2)
        readout: Tensor = self.readout(self.dropout(torch.tanh(self.hidden(x)))) + self.direct(x)
        return readout


class RecurrentLM(SequenceModel):
    """Mikolov et al. (2010): h_i = tanh(R h_(i-1) + I v(w_(i-1))), and the softmax reads O h_i.

    Kalchbrenner and Blunsom's translation models add a `bias` from the source to every step.
    """

    traits = Traits(usual=_UNSMOOTHED, is_replayable=True)

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.word_input = Linear(sizes.embedding, sizes.hidden)
        self.recurrence = Linear(sizes.hidden, sizes.hidden, bias=False)
        self.readout = Linear(sizes.hidden, sizes.embedding, bias=False)

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        return (), (self.output_bias.new_zeros(len(source), 1, self.sizes.hidden),)

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, None]:
        return self.biased_step(state[0], previous, 0.0)

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self.biased_run(previous, 0.0)

    def biased_step(
        self, hidden: Tensor, previous: Tensor, bias: Tensor | float
    ) -> tuple[Tensor, State, None]:
        hidden = self._advance(hidden, self._inputs(previous, bias))
        return self.readout(hidden), (hidden,), None

    def biased_run(self, previous: Tensor, bias: Tensor | float) -> Tensor:
        inputs = self._inputs(previous, bias)
        states = [torch.zeros_like(inputs[0])]
        for own in inputs:
            states.append(self._advance(states[-1], own))
        readouts: Tensor = self.readout(torch.stack(states[1:]))
        return readouts

    def _inputs(self, previous: Tensor, bias: Tensor | float) -> Tensor:
        inputs: Tensor = self.word_input(self.embed(self.target_embedding, previous)) + bias
        return inputs

    def _advance(self, hidden: Tensor, inputs: Tensor) -> Tensor:
        return torch.tanh(self.recurrence(hidden) + inputs)
