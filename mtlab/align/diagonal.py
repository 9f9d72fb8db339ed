"""fast_align's model (Dyer et al. 2013): links prefer the diagonal.

    a(0 | j, l, m) = p0
    a(i | j, l, m) = (1 - p0) exp(tension h(i, j)) / Z_j,  h(i, j) = -|i / l - j / m|

The tension takes a Newton step in each iteration, where fast_align takes gradient steps.
"""

from dataclasses import replace

import numpy as np

from mtlab.align.cells import CellIndex, length_of
from mtlab.align.estimates import Estimator, divided
from mtlab.align.grids import Grid, Probabilities
from mtlab.align.ibm1 import normalize_rows
from mtlab.align.lexicon import Lexicon
from mtlab.align.stage import Expectation, Side, Stage, Tables
from mtlab.core.jit import helper, kernel
from mtlab.core.lanes import LANES
from mtlab.core.ragged import Array

NULL_PROBABILITY = 0.08
_DIRICHLET_ALPHA = 0.01
_FIRST_TENSION = 4.0
_TENSION_RANGE = (0.1, 14.0)


class Diagonal(Stage):
    def first_tables(self) -> Tables:
        # The second entry gives the counts, a slope and a curvature, their shape.
        return {"tension": np.array([_FIRST_TENSION, 0])}

    def expect(self, grid: Grid) -> Expectation:
        moments = _apply_prior(grid, float(self.tables["tension"][0]))
        log_likelihood = normalize_rows(grid)
        return Expectation(log_likelihood, {"tension": np.array(_derivatives(grid, moments))})

    def maximize(self, counts: Tables) -> None:
        slope, curvature = counts["tension"]
        tension = self.tables["tension"][0] + slope / max(curvature, 1e-9)
        self.tables = {"tension": np.array([np.clip(tension, *_TENSION_RANGE), 0])}


def variational(index: CellIndex, sides: tuple[Side, Side]) -> Estimator:
    """Mean-field estimates under a sparse Dirichlet prior, as with fast_align's `-v`."""

    def estimate(lexicon: Lexicon) -> Probabilities:
        counts = lexicon.counts + _DIRICHLET_ALPHA
        source, target = map(_exp_digamma, replace(lexicon, counts=counts).totals)
        shrunk = replace(lexicon, counts=_exp_digamma(counts.ravel()).reshape(counts.shape))
        return divided(shrunk, source, target, index)

    return estimate


@kernel
def _exp_digamma(values: Array) -> Array:
    """By digamma's recurrence, then its asymptotic series."""
    result = np.zeros(len(values))
    for at, x in enumerate(values):
        shift = 0.0
        while 0 < x < 5:
            shift, x = shift - 1 / x, x + 1
        if x > 0:
            result[at] = x * np.exp(shift - 1 / (2 * x) - 1 / (12 * x**2) + 1 / (120 * x**4))
    return result


@helper
def _closeness(i: int, j: int, given_length: int, length: int) -> float:
    return -abs(i / given_length - (j + 1) / length)


@kernel
def _apply_prior(grid: Grid, tension: float) -> Array:
    """Returns the mean and variance of h under the prior, for each generated token."""
    moments = np.zeros((len(grid.generated.values), 2))
    weights = np.zeros(grid.cells.shape[2])
    for pair in range(len(grid.given.offsets) - 1):
        group, lane = divmod(pair, LANES)
        given_length, length = length_of(grid.given, pair), length_of(grid.generated, pair)
        for j in range(length):
            total = mean = square = 0.0
            for i in range(1, given_length + 1):
                h = _closeness(i, j, given_length, length)
                weights[i] = np.exp(tension * h)
                total += weights[i]
                mean += weights[i] * h
                square += weights[i] * h * h
            grid.cells[group, j, 0, lane] *= NULL_PROBABILITY
            for i in range(1, given_length + 1):
                grid.cells[group, j, i, lane] *= (1 - NULL_PROBABILITY) * weights[i] / total
            token = grid.generated.offsets[pair] + j
            moments[token, 0] = mean / total
            moments[token, 1] = square / total - (mean / total) ** 2
    return moments


@kernel
def _derivatives(grid: Grid, moments: Array) -> tuple[float, float]:
    """Of the expected log-likelihood by the tension: the first, and minus the second."""
    slope = curvature = 0.0
    for pair in range(len(grid.given.offsets) - 1):
        group, lane = divmod(pair, LANES)
        given_length, length = length_of(grid.given, pair), length_of(grid.generated, pair)
        for j in range(length):
            token = grid.generated.offsets[pair] + j
            for i in range(1, given_length + 1):
                posterior = grid.cells[group, j, i, lane]
                slope += posterior * (_closeness(i, j, given_length, length) - moments[token, 0])
                curvature += posterior * moments[token, 1]
    return slope, curvature
