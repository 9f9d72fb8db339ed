"""IBM Model 5: words are placed in vacant positions only, so no probability is wasted.

With v(j) the number of vacancies up to j just before a word is placed, word k of a cept has

    d_1(v(j) | B(f_j), v(c), v(m) - phi + 1)                              if k = 1
    d_>1(v(j) - v(previous j) | B(f_j), v(m) - v(previous j) - phi + k)   otherwise.

Full tables would be too sparse. Here d_1 is a weight w(v(j) - v(c) | B) and d_>1 a weight
w(v(j) - v(previous j) | B), each normalised over the vacancies that leave room for the cept's
remaining words.
"""

from typing import NamedTuple

import numpy as np

from mtlab.align.classes import N_CLASSES
from mtlab.align.climbing import (
    END,
    MAX_LENGTH,
    Fertilities,
    Pair,
    climb_block,
    last_affected,
    next_cept,
    place_cept,
    previous_cept,
)
from mtlab.align.fertility import FertilityModel
from mtlab.align.grids import Grid
from mtlab.align.ibm4 import smoothed_by_class
from mtlab.align.stage import Tables
from mtlab.core.jit import helper, implements, kernel
from mtlab.core.ragged import Array

_UNIFORM_SHARE = 0.1
_HEAD, _TAIL = 0, 1


class _Vacancies(NamedTuple):
    running: Array  # [head or tail, B, MAX_LENGTH + step]: the sum of the weights up to that step
    counts: Array


class Model5(FertilityModel):
    needs_classes = True
    is_deficient = False

    def placement_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"vacancy": (2, N_CLASSES, 2 * MAX_LENGTH + 1)}

    def estimate_placement(self, counts: Array) -> Array:
        weights = [smoothed_by_class(kind, _UNIFORM_SHARE) for kind in counts]
        return np.cumsum(weights, axis=-1, dtype=np.float64)

    def run(
        self, grid: Grid, links: Array, counts: Tables, fertilities: Fertilities, climbs: bool
    ) -> Array:
        tables = _Vacancies(self.tables["vacancy"], counts["vacancy"])
        return _run(grid, links, tables, fertilities, climbs)


@helper
def _vacancies(pair: Pair, i: int, start: int, end: int) -> int:
    """How many of these positions no cept before `i` has filled."""
    count = 0
    for j in range(start, end):
        cept = pair.a[np.uint64(j)]
        count += (cept >= i) | (cept == 0)  # NULL's words come last
    return count


@implements(place_cept, _Vacancies)
def _place(tables: _Vacancies, pair: Pair, i: int, weight: float) -> float:
    j, to_come = pair.first[i], pair.fertility[i]
    if j == END:
        return 0.0
    kind, start, probability = _HEAD, 0, 1.0
    origin = MAX_LENGTH - _vacancies(pair, i, 0, previous_cept(pair, i)[1])
    ahead = _vacancies(pair, i, 0, pair.size[1])
    while j != END:
        to_come -= 1
        step, word_class = _vacancies(pair, i, start, j + 1), pair.generated_class[j]
        running = tables.running[kind, word_class]
        allowed = running[origin + ahead - to_come] - running[origin]
        probability *= (running[origin + step] - running[origin + step - 1]) / allowed
        if weight:
            tables.counts[kind, word_class, origin + step] += weight
        kind, origin, ahead, start, j = _TAIL, MAX_LENGTH, ahead - step, j + 1, pair.following[j]
    return float(np.log(probability))


@implements(last_affected, _Vacancies)
def _last_affected(tables: _Vacancies, pair: Pair, i: int, other: int) -> int:
    """Vacancies change for the cepts between the two; NULL counts as the last of all."""
    if i == 0:
        return 0
    return next_cept(pair, max(i, other)) if other else int(pair.size[0])


@kernel
def _run(grid: Grid, links: Array, tables: _Vacancies, n: Fertilities, climbs: bool) -> Array:
    return climb_block(grid, links, tables, n, climbs)
