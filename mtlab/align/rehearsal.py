"""On a machine's first use of Models 3 to 5, a second process compiles them, last first."""

import sys
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from mtlab.align.cells import Block
from mtlab.align.chains import chain_of
from mtlab.align.fertility import FertilityModel
from mtlab.align.grids import Probabilities, gather
from mtlab.align.stage import Side
from mtlab.core.jit import compiling_beside
from mtlab.core.ragged import Ragged


def compiling_ahead(model: str) -> AbstractContextManager[None]:
    last = chain_of(model).steps[-1].stage
    if not issubclass(last, FertilityModel):
        return nullcontext()
    return compiling_beside(last.__module__, [__name__, model])


def rehearse(model: str) -> None:
    """Climb on one pair of one word."""
    word, side = Ragged.of([[0]]), Side(np.ones(2), np.zeros(2, np.int32))
    ones = Probabilities(np.ones((1, 2), np.float32), *np.ones((2, 1), np.float32))
    for step in reversed(chain_of(model).steps):
        if issubclass(step.stage, FertilityModel):
            grid, _ = gather(Block(word, word, np.zeros(1, np.int32)), ones)
            step.stage(side, side, None).count(grid, np.ones(1, np.int64), climbs=True)


if __name__ == "__main__":
    rehearse(sys.argv[1])
