"""The dev set's candidate translations, gathered over rounds of decoding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.metrics import bleu
from mtlab.metrics.edits import word_errors


class Pool(NamedTuple):
    """Candidates, sentence by sentence."""

    offsets: Array
    features: Array  # [candidate, feature]
    fixed: Array  # the part of each score that no weight changes
    statistics: Array  # [candidate, BLEU statistic]
    errors: Array  # in words

    @staticmethod
    def of(outputs: Ragged, references: Ragged, features: Sequence[Array], fixed: Array) -> "Pool":
        """`features` has a matrix for each sentence."""
        counts = list(map(len, features))
        sentences = np.repeat(np.arange(len(counts)), counts)
        statistics = bleu.statistics(outputs, [references], sentences)
        errors = word_errors(outputs, references, sentences)
        return Pool(offsets_of(counts), np.concatenate(features), fixed, statistics, errors)

    @property
    def sentences(self) -> Array:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def merged(self, other: "Pool") -> "Pool":
        """Without candidates that repeat another's features and statistics."""
        sentences = np.concatenate([self.sentences, other.sentences])
        both = Pool(self.offsets, *map(np.concatenate, zip(self[1:], other[1:], strict=True)))
        rows = np.column_stack([both.features.round(3), both.statistics])
        # A product with arbitrary numbers tells rows apart far faster than sorting them whole.
        fingerprints = (rows * np.random.default_rng(0).random(rows.shape[1])).sum(axis=1)
        order = np.lexsort((fingerprints, sentences))
        is_new = np.diff(fingerprints[order], prepend=np.inf) != 0
        kept = order[is_new | (np.diff(sentences[order], prepend=-1) != 0)]
        offsets = offsets_of(np.bincount(sentences[kept]))
        return Pool(offsets, *(column[kept] for column in both[1:]))

    def first_bleu(self) -> float:
        """Of each sentence's first candidate."""
        return float(bleu.score(self.statistics[self.offsets[:-1]].sum(axis=0)))

    def bleu_under(self, weights: Array) -> float:
        return float(bleu.score(self.statistics[self.leaders(weights)].sum(axis=0)))

    def leaders(self, weights: Array) -> Array:
        """Each sentence's best candidate under these weights."""
        return _leaders(self, weights)


@helper
def model_score(pool: Pool, candidate: int, weights: Array) -> float:
    score = pool.fixed[candidate]
    for feature in range(len(weights)):
        score += weights[feature] * pool.features[candidate, feature]
    return float(score)


@kernel
def _leaders(pool: Pool, weights: Array) -> Array:
    leaders = pool.offsets[:-1].copy()
    for sentence in range(len(leaders)):
        highest = -np.inf
        for candidate in range(pool.offsets[sentence], pool.offsets[sentence + 1]):
            score = model_score(pool, candidate, weights)
            if score > highest:
                leaders[sentence], highest = candidate, score
    return leaders
