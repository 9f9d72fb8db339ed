"""Maximum-entropy training (Och and Ney 2002), by generalised iterative scaling.

It raises the posterior of the references within each n-best list, and knows nothing of BLEU. The
candidates with the fewest word errors stand in for a reference. Each round moves every weight by
log(its feature's mean over the references / its mean under the model) / C.
"""

import numpy as np

from mtlab.core.jit import kernel
from mtlab.core.ragged import Array
from mtlab.tune.pool import Pool

ITERATIONS = 500  # in each round of tuning, which starts from the last round's weights


def optimize(
    pool: Pool, weights: Array, random: np.random.Generator, iterations: int = ITERATIONS
) -> Array:
    # Scaling needs features from 0 up that sum to a constant C. Shifting them within a list changes
    # no posterior, and neither does a slack feature, whose weight comes off all the others.
    starts, sentences = pool.offsets[:-1], pool.sentences
    shifted = pool.features - np.minimum.reduceat(pool.features, starts)[sentences]
    scales = np.where(shifted.any(axis=0), shifted.mean(axis=0), 1.0)
    sums = (shifted / scales).sum(axis=1)
    longest = np.maximum.reduceat(sums, starts)
    features = np.column_stack([shifted / scales, longest[sentences] - sums])
    wanted = reference_shares(pool) @ features
    moving, own = wanted > 0, np.append(weights * scales, 0.0)
    for _ in range(iterations):
        expected = np.maximum(_expectations(pool.offsets, features, pool.fixed, own), 1e-300)
        own[moving] += np.log(wanted[moving] / expected[moving]) / longest.max()
    return np.where(shifted.any(axis=0), (own[:-1] - own[-1]) / scales, weights)


def reference_shares(pool: Pool) -> Array:
    """Each list's weight of 1, shared among its candidates with the fewest errors."""
    sentences = pool.sentences
    is_best = pool.errors == np.minimum.reduceat(pool.errors, pool.offsets[:-1])[sentences]
    return np.asarray(is_best / np.bincount(sentences, is_best)[sentences])


@kernel
def _expectations(offsets: Array, features: Array, fixed: Array, weights: Array) -> Array:
    scores, totals = fixed.copy(), np.zeros(len(weights))
    for sentence in range(len(offsets) - 1):
        first, last = offsets[sentence], offsets[sentence + 1]
        for candidate in range(first, last):
            for feature in range(len(weights)):
                scores[candidate] += weights[feature] * features[candidate, feature]
        posteriors = np.exp(scores[first:last] - scores[first:last].max())
        posteriors /= posteriors.sum()
        for candidate in range(first, last):
            for feature in range(len(weights)):
                totals[feature] += posteriors[candidate - first] * features[candidate, feature]
    return totals
