"""IBM Model 3: each word of a cept picks its position on its own.

placement(cept i) = phi_i! prod_j d(j | i, m)

As in GIZA++, the table leaves out l.
"""

from typing import NamedTuple

import numpy as np

from mtlab.align.climbing import (
    END,
    MAX_LENGTH,
    Fertilities,
    Pair,
    climb_block,
    last_affected,
    place_cept,
)
from mtlab.align.fertility import FertilityModel
from mtlab.align.grids import Grid
from mtlab.align.stage import Tables, normalized
from mtlab.core.jit import implements, kernel
from mtlab.core.ragged import Array

_UNIFORM_SHARE = 0.2
_LOG = np.log(np.maximum(np.arange(MAX_LENGTH + 1), 1))


class _Distortions(NamedTuple):
    log_d: Array  # [m, i, j]
    counts: Array


class Model3(FertilityModel):
    def placement_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"distortion": (MAX_LENGTH + 1, MAX_LENGTH + 1, MAX_LENGTH)}

    def estimate_placement(self, counts: Array) -> Array:
        table = np.zeros(counts.shape, np.float32)
        for m in range(1, MAX_LENGTH + 1):
            table[m, :, :m] = np.log(normalized(counts[m, :, :m], _UNIFORM_SHARE))
        return table

    def run(
        self, grid: Grid, links: Array, counts: Tables, fertilities: Fertilities, climbs: bool
    ) -> Array:
        _, rows, columns, _ = grid.cells.shape
        counts["distortion"] = counts["distortion"][: rows + 1, :columns, :rows].copy()
        tables = _Distortions(self.tables["distortion"], counts["distortion"])
        return _run(grid, links, tables, fertilities, climbs)


@implements(place_cept, _Distortions)
def _place(tables: _Distortions, pair: Pair, i: int, weight: float) -> float:
    score, j, words = 0.0, pair.first[i], 0
    while j != END:
        words += 1
        score += tables.log_d[pair.size[1], i, j] + _LOG[words]
        if weight:
            tables.counts[pair.size[1], i, j] += weight
        j = pair.following[j]
    return score


@implements(last_affected, _Distortions)
def _last_affected(tables: _Distortions, pair: Pair, i: int, other: int) -> int:
    return i


@kernel
def _run(grid: Grid, links: Array, tables: _Distortions, n: Fertilities, climbs: bool) -> Array:
    return climb_block(grid, links, tables, n, climbs)
