"""The RNN encoder-decoder (Cho et al. 2014): the whole source in one fixed vector."""

import torch
from torch import Tensor, nn

from mtlab.neural.cells import Recurrence
from mtlab.neural.model import PAD, MaxoutReadout, SequenceModel, Sizes, State


class EncoderDecoder(SequenceModel):
    """The summary c sets the first state, and enters every step and the output layer."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        embedding, hidden = sizes.embedding, sizes.hidden
        self.encoder_input = nn.Linear(embedding, 3 * hidden)
        self.encoder = Recurrence(hidden)
        self.summary = nn.Linear(hidden, hidden)
        self.first_state = nn.Linear(hidden, hidden)
        self.word_input = nn.Linear(embedding, 3 * hidden)
        self.summary_input = nn.Linear(hidden, 3 * hidden, bias=False)
        self.decoder = Recurrence(hidden)
        self.readout = MaxoutReadout(sizes, hidden)

    def encode(self, source: Tensor) -> tuple[State, State]:
        states = self.encoder(self.encoder_input(self.embed(self.source_embedding, source.T)))
        last = states[(source != PAD).sum(1) - 1, torch.arange(len(source), device=source.device)]
        summary = torch.tanh(self.summary(last))
        return (summary, self.summary_input(summary)), (torch.tanh(self.first_state(summary)),)

    def step(self, memory: State, state: State, previous: Tensor) -> tuple[Tensor, State, None]:
        readouts, hidden = self._decode(memory, state[0], previous[None])
        return readouts[0], (hidden,), None

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        memory, (hidden,) = self.encode(source)
        return self._decode(memory, hidden, previous)[0]

    def _decode(self, memory: State, hidden: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        summary, summary_inputs = memory
        words = self.embed(self.target_embedding, previous)
        states = self.decoder(self.word_input(words) + summary_inputs, hidden)
        return self.readout(states, words, summary.expand_as(states)), states[-1]
