"""The RNN encoder-decoder (Cho et al. 2014): the whole source in one fixed vector."""

import torch
from torch import Tensor

from mtlab.neural.cells import Recurrence, gru_step
from mtlab.neural.model import PAD, MaxoutReadout, Memory, SequenceModel, Sizes, State
from mtlab.neural.products import Linear
from mtlab.neural.regime import Traits


class EncoderDecoder(SequenceModel):
    """The summary c sets the first state, and enters every step and the output layer."""

    traits = Traits(
        published={"emb_size": 100, "batch_size": 64, "vocab_size": 15_000}, is_replayable=True
    )

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        embedding, hidden = sizes.embedding, sizes.hidden
        self.encoder_input = Linear(embedding, 3 * hidden)
        self.encoder = Recurrence(hidden)
        self.summary = Linear(hidden, hidden)
        self.first_state = Linear(hidden, hidden)
        self.word_input = Linear(embedding, 3 * hidden)
        self.summary_input = Linear(hidden, 3 * hidden, bias=False)
        self.decoder = Recurrence(hidden)
        self.readout = MaxoutReadout(sizes, hidden)

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        states = self.encoder(self.encoder_input(self.embed(self.source_embedding, source.T)))
        last = states[(source != PAD).sum(1) - 1, torch.arange(len(source), device=source.device)]
        summary = torch.tanh(self.summary(last)).unsqueeze(1)
        return (summary, self.summary_input(summary)), (torch.tanh(self.first_state(summary)),)

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, None]:
        summary, summary_inputs = memory
        word = self.embed(self.target_embedding, previous)
        inputs = self.word_input(word) + summary_inputs
        hidden = gru_step(inputs, state[0], self.decoder.gates, self.decoder.candidate).after
        return self.readout(hidden, word, summary.expand_as(hidden)), (hidden,), None

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        (summary, summary_inputs), (first,) = self.encode(source)
        words = self.embed(self.target_embedding, previous)
        states = self.decoder(self.word_input(words) + summary_inputs[:, 0], first[:, 0])
        readouts: Tensor = self.readout(states, words, summary[:, 0].expand_as(states))
        return readouts
