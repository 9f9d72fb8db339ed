"""What the EM driver knows of an alignment model."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from mtlab.align.grids import Grid, by_token
from mtlab.core.ragged import Array

Tables = dict[str, Array]


class Side(NamedTuple):
    """What a model may know about the words of one language, by word id.

    The last entry serves every word that training did not see.
    """

    frequency: Array  # in the training text
    classes: Array  # induced by `mtlab.align.classes`; all 0 unless a model of the chain needs them


class Expectation(NamedTuple):
    log_likelihood: Array  # [group, lane] log P(f | e)
    counts: Tables  # each is added to the leading corner of the table with its name


class Stage(ABC):
    """One direction of one model, less the translation table, which the driver owns."""

    needs_classes = False

    def __init__(self, given: Side, generated: Side, previous: "Stage | None") -> None:
        """`previous` is the trained stage before this one in the chain."""
        self.given, self.generated, self.previous = given, generated, previous
        self.tables = self.first_tables()

    def first_tables(self) -> Tables:
        return {}

    def transfer(self) -> "Stage | None":
        """A stand-in whose one iteration gives this model its first tables, if it needs one."""
        return None

    def holds(self, given_lengths: Array, lengths: Array) -> Array:
        """Which pairs of these lengths the model can describe."""
        return np.ones(len(lengths), np.bool_)

    @abstractmethod
    def expect(self, grid: Grid) -> Expectation:
        """Replace the grid's translation probabilities by link posteriors. Changes no table."""

    def maximize(self, counts: Tables) -> None:  # noqa: B027
        """Estimate the tables from the summed counts."""

    def best(self, grid: Grid) -> Array:
        """The a_j of every generated token. This serves models whose links are independent."""
        self.expect(grid)
        return by_token(grid.cells.argmax(axis=2), grid.generated)


def normalized(counts: Array, uniform_share: float = 0.0) -> Array:
    """Distributions over the last axis, mixed with the uniform one; uniform where unseen."""
    totals, size = counts.sum(axis=-1, keepdims=True), counts.shape[-1]
    shares = np.divide(counts, totals, out=np.full(counts.shape, 1 / size), where=totals > 0)
    return np.asarray((1 - uniform_share) * shares + uniform_share / size, np.float32)
