"""What Models 3 to 5 share: fertilities, words from NULL, and the way they are trained.

Every climb starts from the HMM's Viterbi alignment under the current translation table.
"""

import math
from abc import abstractmethod
from functools import cache

import numpy as np

from mtlab.align.climbing import IMPOSSIBLE, MAX_FERTILITY, MAX_LENGTH, Fertilities, can_hold
from mtlab.align.grids import Grid
from mtlab.align.stage import Expectation, Stage, Tables, normalized
from mtlab.core.ragged import Array

_FERTILITY_PRIOR = 4.0


class FertilityModel(Stage):
    """Tables hold logarithms, except `null`, which is p0 and p1."""

    is_deficient = True
    hopeless = 12.0

    @abstractmethod
    def placement_shapes(self) -> dict[str, tuple[int, ...]]: ...

    @abstractmethod
    def estimate_placement(self, counts: Array) -> Array: ...

    @abstractmethod
    def run(
        self, grid: Grid, links: Array, counts: Tables, fertilities: Fertilities, climbs: bool
    ) -> Array:
        """`climb_block` with this model's tables."""

    def first_tables(self) -> Tables:
        shapes = {"fertility": (len(self.given.frequency), MAX_FERTILITY + 1), "null": (2,)}
        shapes |= self.placement_shapes()
        self.maximize({name: np.zeros(shape) for name, shape in shapes.items()})
        return self.tables

    def transfer(self) -> Stage:
        return _Transfer(self)

    def holds(self, given_lengths: Array, lengths: Array) -> Array:
        return np.asarray(can_hold.py_func(given_lengths, lengths))  # type: ignore[attr-defined]

    def expect(self, grid: Grid) -> Expectation:
        return self.count(grid, self._start(grid), climbs=True)

    def best(self, grid: Grid) -> Array:
        links = self._start(grid)
        self.count(grid, links, climbs=True)
        return links

    def count(self, grid: Grid, links: Array, climbs: bool) -> Expectation:
        counts = {name: np.zeros(table.shape, np.float32) for name, table in self.tables.items()}
        fertilities = Fertilities(
            self.tables["fertility"],
            _log_null(float(self.tables["null"][1]), self.is_deficient),
            counts["fertility"],
            counts["null"],
            self.given.classes,
            self.generated.classes,
            self.hopeless,
        )
        np.log(np.maximum(grid.cells, 1e-30), out=grid.cells)
        return Expectation(self.run(grid, links, counts, fertilities, climbs), counts)

    def maximize(self, counts: Tables) -> None:
        # Neighbours' shares are subtracted as well as added, so rounding can pass below zero.
        counts = {name: np.maximum(values, 0) for name, values in counts.items()}
        overall = normalized(counts["fertility"].sum(axis=0), 1e-6)
        self.tables = {
            "fertility": np.log(normalized(counts["fertility"] + _FERTILITY_PRIOR * overall)),
            "null": normalized(counts["null"], 1e-4),
        }
        for name in self.placement_shapes():
            self.tables[name] = self.estimate_placement(counts[name])

    def _start(self, grid: Grid) -> Array:
        hmm = self.previous
        while isinstance(hmm, FertilityModel):
            hmm = hmm.previous
        assert hmm is not None
        return hmm.best(grid)


class _Transfer(Stage):
    """One more iteration of the previous model, whose best links give this one its first counts."""

    def __init__(self, model: FertilityModel) -> None:
        assert model.previous is not None
        self.model, self.teacher, self.tables = model, model.previous, model.tables

    def expect(self, grid: Grid) -> Expectation:
        for_links, for_counts = (grid._replace(cells=grid.cells.copy()) for _ in range(2))
        counts = self.model.count(for_counts, self.teacher.best(for_links), climbs=False).counts
        return Expectation(self.teacher.expect(grid).log_likelihood, counts)

    def maximize(self, counts: Tables) -> None:
        self.model.maximize(counts)


@cache
def _log_null(p1: float, is_deficient: bool) -> Array:
    """[m, phi_0]: log of C(m - phi_0, phi_0) p0^(m - 2 phi_0) p1^phi_0.

    A deficient model would drift towards NULL, whose words alone are placed without waste. So
    there each is placed with probability 1 / m, not all with 1 / phi_0! (Och and Ney 2003).
    """
    table = np.zeros((MAX_LENGTH + 1, MAX_LENGTH + 1))
    for m in range(1, MAX_LENGTH + 1):
        table[m] = IMPOSSIBLE * (2 * np.arange(MAX_LENGTH + 1) - m)
        for phi in range(m // 2 + 1):
            ways = math.log(math.comb(m - phi, phi))
            waste = math.lgamma(phi + 1) - phi * math.log(m) if is_deficient else 0
            table[m, phi] = ways + (m - 2 * phi) * math.log1p(-p1) + phi * math.log(p1) + waste
    return table
