"""IBM Model 2: a table of positions.

P(f | e) = prod_j sum_i t(f_j | e_i) a(i | j, l)

As in GIZA++, the table leaves out m. Pairs longer than it are treated as by Model 1.
"""

import numpy as np

from mtlab.align.cells import length_of
from mtlab.align.grids import Grid
from mtlab.align.ibm1 import normalize_rows
from mtlab.align.stage import Expectation, Stage, Tables, normalized
from mtlab.core.jit import kernel
from mtlab.core.lanes import LANES
from mtlab.core.ragged import Array

TABLE_LENGTH = 100
_UNIFORM_SHARE = 0.2


class Model2(Stage):
    def first_tables(self) -> Tables:
        return _estimate(np.zeros((TABLE_LENGTH + 1, TABLE_LENGTH, TABLE_LENGTH + 1)))

    def expect(self, grid: Grid) -> Expectation:
        table = self.tables["position"]
        _apply_positions(grid, table)
        log_likelihood = normalize_rows(grid)
        _, rows, columns, _ = grid.cells.shape
        counts = np.zeros(table[:columns, :rows, :columns].shape, np.float32)
        _count_positions(grid, counts)
        return Expectation(log_likelihood, {"position": counts})

    def maximize(self, counts: Tables) -> None:
        self.tables = _estimate(counts["position"])


def _estimate(counts: Array) -> Tables:
    table = np.zeros(counts.shape, np.float32)  # [l, j, i]
    for length, rows in enumerate(counts):
        table[length, :, : length + 1] = normalized(rows[:, : length + 1], _UNIFORM_SHARE)
    return {"position": table}


@kernel
def _apply_positions(grid: Grid, table: Array) -> None:
    for pair in range(len(grid.given.offsets) - 1):
        group, lane = divmod(pair, LANES)
        length = length_of(grid.given, pair)
        for j in range(length_of(grid.generated, pair)):
            in_table = length <= TABLE_LENGTH and j < TABLE_LENGTH
            for i in range(length + 1):
                prior = table[length, j, i] if in_table else 1 / (length + 1)
                grid.cells[group, j, i, lane] *= prior


@kernel
def _count_positions(grid: Grid, counts: Array) -> None:
    for pair in range(len(grid.given.offsets) - 1):
        group, lane = divmod(pair, LANES)
        length = length_of(grid.given, pair)
        if length <= TABLE_LENGTH:
            for j in range(min(length_of(grid.generated, pair), TABLE_LENGTH)):
                for i in range(length + 1):
                    counts[length, j, i] += grid.cells[group, j, i, lane]
