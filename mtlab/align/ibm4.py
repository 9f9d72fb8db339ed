"""IBM Model 4: cepts are placed relative to each other.

placement(cept i) = d_1(j - c | A(e'), B(f_j)) for its leftmost word,
                    times d_>1(j - previous j | B(f_j)) for each later one,

where e' is the previous cept that has words, c is the ceiling of their mean position, and A and
B are word classes.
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
from mtlab.align.stage import Tables, normalized
from mtlab.core.jit import implements, kernel
from mtlab.core.ragged import Array

_UNIFORM_SHARE = 0.2
_CLASS_PRIOR = 10.0


class _Offsets(NamedTuple):
    log_head: Array  # [A or N_CLASSES for the first cept, B, MAX_LENGTH + j - c]
    log_tail: Array  # [B, j - previous j - 1]
    head_counts: Array
    tail_counts: Array


def smoothed_by_class(counts: Array, uniform_share: float) -> Array:
    """Distributions over the last axis that fall back on the one over all classes."""
    overall = normalized(counts.reshape(-1, counts.shape[-1]).sum(axis=0))
    return normalized(counts + _CLASS_PRIOR * overall, uniform_share)


class Model4(FertilityModel):
    needs_classes = True

    def placement_shapes(self) -> dict[str, tuple[int, ...]]:
        head = (N_CLASSES + 1, N_CLASSES, 2 * MAX_LENGTH + 1)
        return {"head": head, "tail": (N_CLASSES, MAX_LENGTH)}

    def estimate_placement(self, counts: Array) -> Array:
        return np.asarray(np.log(smoothed_by_class(counts, _UNIFORM_SHARE)))

    def run(
        self, grid: Grid, links: Array, counts: Tables, fertilities: Fertilities, climbs: bool
    ) -> Array:
        tables = _Offsets(self.tables["head"], self.tables["tail"], counts["head"], counts["tail"])
        return _run(grid, links, tables, fertilities, climbs)


@implements(place_cept, _Offsets)
def _place(tables: _Offsets, pair: Pair, i: int, weight: float) -> float:
    j = pair.first[i]
    if j == END:
        return 0.0
    before, center = previous_cept(pair, i)
    before_class = pair.given_class[before] if before else N_CLASSES
    head = before_class, pair.generated_class[j], MAX_LENGTH + j + 1 - center
    score = float(tables.log_head[head])
    if weight:
        tables.head_counts[head] += weight
    while pair.following[j] != END:
        later = pair.following[j]
        tail = pair.generated_class[later], later - j - 1
        score, j = score + tables.log_tail[tail], later
        if weight:
            tables.tail_counts[tail] += weight
    return score


@implements(last_affected, _Offsets)
def _last_affected(tables: _Offsets, pair: Pair, i: int, other: int) -> int:
    return next_cept(pair, i) if i else 0


@kernel
def _run(grid: Grid, links: Array, tables: _Offsets, n: Fertilities, climbs: bool) -> Array:
    return climb_block(grid, links, tables, n, climbs)
