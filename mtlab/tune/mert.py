"""Minimum error rate training (Och 2003).

Along one weight, every candidate's score is a line, and a sentence's best candidate changes only
where the upper envelope of its lines bends. BLEU is constant between bends, so a sweep over all
of them finds the best value of that weight exactly.
"""

import numpy as np

from mtlab.core.jit import kernel
from mtlab.core.ragged import Array
from mtlab.core.threads import parallel_map
from mtlab.metrics import bleu
from mtlab.tune.pool import Pool

_RESTARTS = 8
_MAX_SWEEPS = 6
_LEAST_GAIN = 1e-3
_STEP_PAST_LAST_BEND = 0.05


def optimize(pool: Pool, weights: Array, random: np.random.Generator) -> Array:
    """The mean of the optima found from `weights` and from random points around them.

    The single best optimum fits the dev set's noise; the mean carries over to new text better
    (Cettolo et al. 2011).
    """
    search = LineSearch(pool)
    weights = unit_length(weights)
    noise = random.normal(0, 0.5 / len(weights), (_RESTARTS - 1, len(weights)))
    optima = parallel_map(search.climb, [weights, *(weights + noise)])
    return unit_length(np.mean([unit_length(optimum) for optimum in optima], axis=0))


def unit_length(weights: Array) -> Array:
    return np.asarray(weights / max(np.abs(weights).sum(), 1e-12))


class LineSearch:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.columns = np.ascontiguousarray(pool.features.T)
        sentences = pool.sentences
        self.by_slope = list(parallel_map(lambda c: np.lexsort((c, sentences)), self.columns))

    def climb(self, weights: Array) -> Array:
        """Coordinate ascent."""
        weights, best = weights.copy(), -1.0
        scores = self.pool.fixed + np.einsum("f,fc->c", weights, self.columns)
        for _ in range(_MAX_SWEEPS):
            before = best
            for feature in range(len(weights)):
                step, best = self.best_step(scores, feature)
                weights[feature] += step
                scores += step * self.columns[feature]
            if best < before + _LEAST_GAIN:
                break
        return weights

    def best_step(self, scores: Array, feature: int) -> tuple[float, float]:
        """The change to one weight that gives the highest BLEU, and that BLEU."""
        offsets, statistics = self.pool.offsets, self.pool.statistics
        starts, leaders = _envelopes(offsets, self.by_slope[feature], self.columns[feature], scores)
        is_first = np.isinf(starts)
        bends = np.flatnonzero(~is_first)
        bends = bends[np.argsort(starts[bends])]
        changes = statistics[leaders[bends]] - statistics[leaders[bends - 1]]
        leftmost = statistics[leaders[is_first]].sum(axis=0)
        values = bleu.score(np.cumsum(np.vstack([leftmost, changes]), axis=0))
        edges = np.concatenate([[-np.inf], starts[bends], [np.inf]])
        values[np.diff(edges) < 1e-9] = -1
        here = int(np.searchsorted(edges, 0.0, side="right")) - 1
        top = int(values.argmax())
        if values[top] <= values[here]:
            return 0.0, float(values[here])
        low, high = edges[top : top + 2]
        if np.isinf(low) or np.isinf(high):
            step = high - _STEP_PAST_LAST_BEND if np.isinf(low) else low + _STEP_PAST_LAST_BEND
            return float(step), float(values[top])
        return float(low + high) / 2, float(values[top])


@kernel
def _envelopes(
    offsets: Array, by_slope: Array, slopes: Array, heights: Array
) -> tuple[Array, Array]:
    """For each sentence in turn, the candidates that lead from left to right, and from where."""
    starts, leaders = np.empty(len(slopes)), np.empty(len(slopes), np.int64)
    size = 0
    for sentence in range(len(offsets) - 1):
        first = size
        for line in by_slope[offsets[sentence] : offsets[sentence + 1]]:
            start = -np.inf
            while size > first:
                top = leaders[size - 1]
                if slopes[line] > slopes[top] + 1e-9:
                    start = (heights[top] - heights[line]) / (slopes[line] - slopes[top])
                else:
                    start = -np.inf if heights[line] > heights[top] else np.inf
                if start > starts[size - 1]:
                    break
                size -= 1
            if start < np.inf:
                starts[size], leaders[size] = start if size > first else -np.inf, line
                size += 1
    return starts[:size], leaders[:size]
