"""Batch MIRA (Cherry and Foster 2012).

For each sentence in turn, the weights take the smallest step, up to a cap, that makes the hope
candidate (good by model score plus BLEU) beat the fear candidate (model score minus BLEU) by the
difference in their BLEU. A sentence's BLEU is measured against a decaying sum of recent hopes.
"""

import numpy as np

from mtlab.core.jit import kernel
from mtlab.core.ragged import Array
from mtlab.metrics import bleu
from mtlab.tune.pool import Pool, model_score

_EPOCHS = 30
_CAP = 0.01
_DECAY = 0.999


def optimize(pool: Pool, weights: Array, random: np.random.Generator) -> Array:
    """The running mean of the weights, after the epoch where it scored best on the pool."""
    n_sentences = len(pool.offsets) - 1
    current, total = weights.copy(), np.zeros(len(weights))
    best, best_bleu = weights, -1.0
    # The background is held fixed within an epoch, so that all gains are computed at once.
    memory = (1 - _DECAY**n_sentences) / (1 - _DECAY) / n_sentences
    background = memory * pool.statistics[pool.leaders(weights)].sum(axis=0) + 1
    for epoch in range(1, _EPOCHS + 1):
        if epoch % 10 == 1:
            gains = (
                bleu.score(background + pool.statistics) / 100 * background[bleu.REFERENCE_LENGTH]
            )
        hopes = _epoch(pool, gains, random.permutation(n_sentences), current, total)
        background = memory * pool.statistics[hopes].sum(axis=0) + 1
        mean = total / (epoch * n_sentences)
        if (score := pool.bleu_under(mean)) > best_bleu:
            best, best_bleu = mean, score
    return best


@kernel
def _epoch(pool: Pool, gains: Array, sentences: Array, weights: Array, total: Array) -> Array:
    """Update `weights`, adding each state of them to `total`. Returns the hopes."""
    hopes = np.zeros(len(sentences), np.int64)
    for sentence in sentences:
        hope = fear = pool.offsets[sentence]
        highest_hope = highest_fear = -np.inf
        for candidate in range(pool.offsets[sentence], pool.offsets[sentence + 1]):
            score = model_score(pool, candidate, weights)
            if score + gains[candidate] > highest_hope:
                hope, highest_hope = candidate, score + gains[candidate]
            if score - gains[candidate] > highest_fear:
                fear, highest_fear = candidate, score - gains[candidate]
        loss = highest_fear - (highest_hope - 2 * gains[hope])
        size = 0.0
        for feature in range(len(weights)):
            size += (pool.features[hope, feature] - pool.features[fear, feature]) ** 2
        step = min(_CAP, loss / size) if loss > 0 and size > 0 else 0.0
        for feature in range(len(weights)):
            weights[feature] += step * (pool.features[hope, feature] - pool.features[fear, feature])
            total[feature] += weights[feature]
        hopes[sentence] = hope
    return hopes
