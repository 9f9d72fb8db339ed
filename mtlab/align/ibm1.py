"""IBM Model 1: every position is as likely as any other.

P(f | e) = prod_j sum_i t(f_j | e_i) / (l + 1)
"""

import numpy as np

from mtlab.align.grids import Grid, longest
from mtlab.align.stage import Expectation, Stage
from mtlab.core.jit import kernel
from mtlab.core.lanes import LANES, everywhere, vectors
from mtlab.core.ragged import Array


class Model1(Stage):
    def expect(self, grid: Grid) -> Expectation:
        return Expectation(normalize_rows(grid) - grid.lengths * np.log1p(grid.given_lengths), {})


def normalize_rows(grid: Grid) -> Array:
    """Scale each generated word's row to sum to 1. Returns each pair's sum of log row totals."""
    totals = np.ones((*grid.cells.shape[:2], LANES), np.float32)
    _normalize_rows(grid, totals)
    return np.asarray(np.log(totals).sum(axis=1))


@kernel
def _normalize_rows(grid: Grid, row_totals: Array) -> None:
    cells, totals = vectors(grid.cells), vectors(row_totals)
    for group in range(len(cells)):
        columns = longest(grid.given_lengths, group) + 1
        for j in range(longest(grid.lengths, group)):
            total = everywhere(0)
            for i in range(columns):
                total += cells[group, j, i]
            totals[group, j], scale = total, 1 / total
            for i in range(columns):
                cells[group, j, i] *= scale
