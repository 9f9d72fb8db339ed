"""Sequence to sequence (Sutskever et al. 2014): deep LSTMs, joined by nothing but a state."""

from torch import Tensor

from mtlab.neural.lstm import LSTMModel
from mtlab.neural.model import Memory, Sizes, State
from mtlab.neural.products import Linear
from mtlab.neural.regime import Traits


class SequenceToSequence(LSTMModel):
    traits = Traits(variant={"layers": 2, "reverse": True}, is_deep=True, is_replayable=True)

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes, sizes.embedding)
        self.readout = Linear(sizes.hidden, sizes.embedding, bias=False)

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        return (), self.read(source)[1]

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, None]:
        top, state = self.decoder.step(self.embed(self.target_embedding, previous), state)
        return self.readout(top), state, None

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        readouts: Tensor = self.readout(self.decode(self.read(source)[1], previous))
        return readouts
