"""Which words are alike, learnt from the company that they keep."""

import numpy as np

from mtlab.core.ragged import Array, Ragged

SIZE = 48
_CONTEXT_WORDS = 200  # the most frequent ones, which a `Vocab` of a text numbers first
_OFFSETS = (-2, -1, 1, 2)


def word_vectors(text: Ragged, n_words: int) -> Array:
    """[word, SIZE], of length 1 or 0: the product of two is the words' similarity.

    They are the main components of each word's positive mutual information with its neighbours.
    The last row serves unknown words, and is the mean of the rarest.
    """
    words = text.framed(n_words, n_words).values.astype(np.int64)
    company = np.where(words == n_words, _CONTEXT_WORDS, np.minimum(words, _CONTEXT_WORDS + 1))
    blocks = []
    for offset in _OFFSETS:
        keys = words * (_CONTEXT_WORDS + 2) + np.roll(company, -offset)
        counts = np.bincount(keys, minlength=(n_words + 1) * (_CONTEXT_WORDS + 2))
        blocks.append(_association(counts.reshape(n_words + 1, -1)[:-1]) / abs(offset))
    profiles = _unit(np.concatenate(blocks, axis=1))
    vectors = _unit(profiles @ np.linalg.eigh(profiles.T @ profiles)[1][:, -SIZE:])
    frequency = np.bincount(text.values, minlength=n_words)
    return np.vstack([vectors, vectors[frequency == frequency.min()].mean(axis=0)])


def _association(counts: Array) -> Array:
    counts = counts.astype(np.float32)
    by_chance = counts.sum(axis=1, keepdims=True) * (counts.sum(axis=0) / counts.sum())
    return np.asarray(np.log(np.maximum(counts / np.maximum(by_chance, 1e-9), 1)))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))
