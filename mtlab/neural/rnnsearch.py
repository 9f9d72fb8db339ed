"""RNNsearch (Bahdanau et al. 2014): the decoder looks back at the source for every word.

Step i attends with the previous state, predicts y_i from that same state, and only then reads
y_i:  c_i = attend(s_(i-1));  y_i ~ readout(s_(i-1), y_(i-1), c_i);  s_i = GRU(s_(i-1), y_i, c_i).
"""

import torch
from torch import Tensor, nn

from mtlab.neural.cells import Recurrence, gru_step, reversed_positions
from mtlab.neural.model import PAD, MaxoutReadout, SequenceModel, Sizes, State


class RNNSearch(SequenceModel):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        embedding, hidden = sizes.embedding, sizes.hidden
        self.forward_input = nn.Linear(embedding, 3 * hidden)
        self.backward_input = nn.Linear(embedding, 3 * hidden)
        self.encoder = Recurrence(hidden, 2)  # both directions, as one batched product
        self.first_state = nn.Linear(hidden, hidden)
        self.keys = nn.Linear(2 * hidden, hidden)  # U_a
        self.query = nn.Linear(hidden, hidden, bias=False)  # W_a
        self.energy = nn.Parameter(torch.zeros(hidden))  # v
        self.word_input = nn.Linear(embedding, 3 * hidden)
        self.context_input = nn.Linear(2 * hidden, 3 * hidden, bias=False)
        self.decoder = Recurrence(hidden)
        self.readout = MaxoutReadout(sizes, 2 * hidden)

    def encode(self, source: Tensor) -> tuple[State, State]:
        is_word = source != PAD
        mirror = reversed_positions(is_word.sum(1), source.shape[1]).T
        rows = torch.arange(len(source), device=source.device)
        words = self.embed(self.source_embedding, source.T)  # [S, B, E]
        inputs = [self.forward_input(words), self.backward_input(words[mirror, rows])]
        forward, backward = self.encoder(torch.stack(inputs, dim=1)).unbind(1)
        backward = backward[mirror, rows]
        annotations = torch.cat([forward.transpose(0, 1), backward.transpose(0, 1)], dim=-1)
        annotations = self.dropout(annotations)  # [B, S, 2H]
        hidden = torch.tanh(self.first_state(backward[0]))
        memory = (annotations, self.keys(annotations), torch.where(is_word, 0.0, -torch.inf))
        return memory, (hidden,)

    def step(self, memory: State, state: State, previous: Tensor) -> tuple[Tensor, State, Tensor]:
        word, hidden = self.embed(self.target_embedding, previous), state[0]
        if len(state) > 1:  # after the first step, the state waits for the word that was chosen
            inputs = self.word_input(word) + self.context_input(state[1])
            hidden = gru_step(inputs, hidden, self.decoder.gates, self.decoder.candidate)
        context, weights = self._attend(memory, hidden)
        return self.readout(hidden, word, context), (hidden, context), weights

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        memory, (hidden,) = self.encode(source)
        words = self.embed(self.target_embedding, previous)
        recurrent = self.decoder.gates.to(hidden.dtype), self.decoder.candidate.to(hidden.dtype)
        states, contexts = [hidden], [self._attend(memory, hidden)[0]]
        for word_inputs in self.word_input(words[1:]).unbind():
            inputs = word_inputs + self.context_input(contexts[-1])
            states.append(gru_step(inputs, states[-1], *recurrent))
            contexts.append(self._attend(memory, states[-1])[0])
        readouts: Tensor = self.readout(torch.stack(states), words, torch.stack(contexts))
        return readouts

    def _attend(self, memory: State, hidden: Tensor) -> tuple[Tensor, Tensor]:
        annotations, keys, padding = memory
        energies = torch.tanh(keys + self.query(hidden).unsqueeze(1)) @ self.energy
        weights = torch.softmax(energies + padding, dim=-1)
        return (weights.unsqueeze(1) @ annotations).squeeze(1), weights
