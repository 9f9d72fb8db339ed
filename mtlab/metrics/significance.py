"""Bootstrap resampling (Koehn 2004) over rows of additive sentence statistics."""

import numpy as np

from mtlab.core.ragged import Array

RESAMPLES = 1000
_DRAWS_AT_ONCE = 1 << 22


def resampled_sums(rows: Array, seed: int) -> Array:
    """[systems, sentences, width] to [systems, RESAMPLES, width], on the same draws for all."""
    n_sentences = rows.shape[1]
    random, as_floats = np.random.default_rng(seed), rows.astype(np.float64)
    sums, step = [], max(1, _DRAWS_AT_ONCE // n_sentences)
    for start in range(0, RESAMPLES, step):
        draws = random.integers(n_sentences, size=(min(step, RESAMPLES - start), n_sentences))
        times_drawn = np.array([np.bincount(draw, minlength=n_sentences) for draw in draws], float)
        sums.append(times_drawn @ as_floats)
    return np.concatenate(sums, axis=1)


def interval(resampled: Array) -> tuple[float, float]:
    """The central 95% of the resampled scores."""
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(difference: float, resampled_differences: Array) -> float:
    """Two-sided: how often a resampled difference strays from the real one by its own size."""
    as_extreme = np.abs(resampled_differences - difference) >= abs(difference) - 1e-12
    return float(as_extreme.sum() + 1) / (len(as_extreme) + 1)
