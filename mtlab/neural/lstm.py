"""Stacked LSTMs, and the encoder that Sutskever et al. and Luong et al. share."""

import torch
from torch import Tensor, nn

from mtlab.neural.cells import reversed_positions
from mtlab.neural.dropout import Dropout
from mtlab.neural.model import SequenceModel, Sizes, State, word_counts
from mtlab.neural.products import Linear

_GAIN = 2.0


class DeepLSTM(nn.Module):
    """Its state is h and c of the first layer, then of the second, and so on."""

    def __init__(self, input_size: int, sizes: Sizes) -> None:
        super().__init__()
        inputs = [input_size] + [sizes.hidden] * (sizes.variant["layers"] - 1)
        self.layers = nn.ModuleList(Linear(n + sizes.hidden, 4 * sizes.hidden) for n in inputs)
        self.dropout = Dropout(sizes.dropout)

    def step(self, below: Tensor, state: State) -> tuple[Tensor, State]:
        """The top layer's h, and the next state."""
        after: State = ()
        for layer, hidden, cell in zip(self.layers, state[::2], state[1::2], strict=True):
            sums = layer(torch.cat([self.dropout(below) if after else below, hidden], dim=-1))
            admit, forget, proposal, show = sums.chunk(4, dim=-1)
            # The 1 starts the forget gate's bias high, so that cells remember at first.
            cell = torch.addcmul((forget + 1).sigmoid() * cell, admit.sigmoid(), proposal.tanh())
            below = show.sigmoid() * cell.tanh()
            after += below, cell
        return below, after

    def forward(self, inputs: Tensor, state: State) -> State:
        """Every step's state: from [T, B, 1, E], each part [T, B, 1, H]."""
        states = []
        for own in inputs:
            _, state = self.step(own, state)
            states.append(state)
        return tuple(map(torch.stack, zip(*states, strict=True)))


class LSTMModel(SequenceModel):
    """One stack reads the source, by default backwards. Its last state starts a second stack."""

    def __init__(self, sizes: Sizes, decoder_input_size: int) -> None:
        super().__init__(sizes)
        self.encoder = DeepLSTM(sizes.embedding, sizes)
        self.decoder = DeepLSTM(decoder_input_size, sizes)

    def initialize(self, as_published: bool) -> None:
        """Half-open gates shrink a signal in every layer, so the matrices start out large."""
        super().initialize(as_published)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=_GAIN / module.in_features**0.5)

    def read(self, source: Tensor) -> tuple[Tensor, State]:
        """The top layer [B, S, H] in the source's own order, and the state after END."""
        lengths, rows = word_counts(source), torch.arange(len(source), device=source.device)
        order = reversed_positions(lengths * self.sizes.variant["reverse"], source.shape[1])
        words = self.embed(self.source_embedding, source.gather(1, order).T)
        zero = words.new_zeros(len(source), 1, self.sizes.hidden)
        states = self.encoder(words[:, :, None], (zero, zero) * len(self.encoder.layers))
        return states[-2][order, rows[:, None], 0], tuple(part[lengths, rows] for part in states)

    def decode(self, first: State, previous: Tensor) -> Tensor:
        """The decoder's top layer [T, B, H], when it reads nothing but the words [T, B]."""
        words = self.embed(self.target_embedding, previous)
        tops: Tensor = self.decoder(words[:, :, None], first)[-2][:, :, 0]
        return tops
