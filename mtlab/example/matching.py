"""Finding the stored sentences that are most like an input, and how each differs from it."""

from typing import NamedTuple

import numpy as np

from mtlab.core.grouping import sort_keys
from mtlab.core.jit import kernel
from mtlab.core.ragged import Array, Ragged, offsets_of

ABSENT = -1
_MOST_POSTINGS = 20_000  # read for one input, from its rarest words up
_SHORTLIST = 200
_LEAST_CHANGE = 0.3  # what it costs to swap in the most similar word


class Index(NamedTuple):
    text: Ragged
    sentence_at: Array  # by token
    postings: Ragged  # each word's tokens
    weights: Array  # by word, higher for the rarer. The last serves unknown words
    sentence_weights: Array
    vectors: Array

    @staticmethod
    def of(text: Ragged, vectors: Array) -> "Index":
        frequency, sentence_at = (
            np.bincount(text.values, minlength=len(vectors)),
            text.row_numbers(),
        )
        weights = np.sqrt(np.log(2 + text.n_rows / (frequency + 1)))
        postings = Ragged(sort_keys(text.values)[0], offsets_of(frequency))
        totals = np.bincount(sentence_at, weights[text.values], text.n_rows)
        return Index(text, sentence_at, postings, weights, totals, vectors)


class Match(NamedTuple):
    example: int
    distance: float
    partners: list[int]  # for each input word, the position of the example's word, or ABSENT


def nearest(index: Index, words: Array, count: int) -> list[Match]:
    """By an edit distance in which rare words count more, and similar words swap cheaply."""
    examples = _sharing_words(index, words)
    distances, partners = _compare(index, words, examples)
    best = np.argsort(distances, kind="stable")[:count]
    return list(map(Match, *(own[best].tolist() for own in (examples, distances, partners))))


@kernel
def _sharing_words(index: Index, words: Array) -> Array:
    """The sentences that share the most weight with the input, or the first if none shares any."""
    known, (tokens, offsets) = np.unique(words[words >= 0]), index.postings
    sentences, weights, total = [0], [0.0], index.weights[words].sum()
    for word in known[np.argsort(offsets[known + 1] - offsets[known], kind="mergesort")]:
        own = tokens[offsets[word] : offsets[word + 1]][: _MOST_POSTINGS - len(sentences)]
        for k, token in enumerate(own):
            if k == 0 or index.sentence_at[token] != sentences[-1]:
                sentences.append(index.sentence_at[token])
                weights.append(float(index.weights[word]))
    listed, shared = np.array(sentences), np.zeros(len(index.sentence_weights), np.float32)
    for k, sentence in enumerate(listed):
        shared[sentence] += weights[k]
    overlaps = np.zeros(len(listed))
    for k, sentence in enumerate(listed):  # only its first mention gets a sentence's overlap
        overlaps[k], shared[sentence] = (
            shared[sentence] / (total + index.sentence_weights[sentence]),
            0,
        )
    least = np.partition(overlaps, -_SHORTLIST)[-_SHORTLIST] if len(listed) > _SHORTLIST else 0.0
    is_kept = (overlaps >= least) & (overlaps > 0)
    return listed[is_kept][: 2 * _SHORTLIST] if is_kept.any() else listed[:1]


@kernel
def _compare(index: Index, words: Array, examples: Array) -> tuple[Array, Array]:
    m, weights = len(words), index.weights
    distances, partners = np.empty(len(examples)), np.full((len(examples), m), ABSENT)
    for number, example in enumerate(examples):
        stored = index.text.values[index.text.offsets[example] : index.text.offsets[example + 1]]
        costs = np.zeros((m + 1, len(stored) + 1))
        costs[1:, 0], costs[0, 1:] = np.cumsum(weights[words]), np.cumsum(weights[stored])
        for j, word in enumerate(words):
            for k, other in enumerate(stored):
                similarity = 0.0
                for axis in range(index.vectors.shape[1]):
                    similarity += index.vectors[word, axis] * index.vectors[other, axis]
                change = (word != other) * (1 - (1 - _LEAST_CHANGE) * max(similarity, 0))
                costs[j + 1, k + 1] = min(
                    costs[j, k] + change * (weights[word] + weights[other]) / 2,
                    costs[j, k + 1] + weights[word],
                    costs[j + 1, k] + weights[other],
                )
        j, k, distances[number] = m, len(stored), costs[m, len(stored)]
        while j and k:
            if costs[j, k] == costs[j - 1, k] + weights[words[j - 1]]:
                j -= 1
            elif costs[j, k] == costs[j, k - 1] + weights[stored[k - 1]]:
                k -= 1
            else:
                j, k = j - 1, k - 1
                partners[number, j] = k
    return distances, partners


@kernel
def occurrences(index: Index, words: Array, limit: int) -> Array:
    """The first tokens of up to `limit` places where these known words stand in a row."""
    (tokens, offsets), text = index.postings, index.text.values
    rarest = np.argmin(offsets[words + 1] - offsets[words])
    starts = []
    for token in tokens[offsets[words[rarest]] : offsets[words[rarest] + 1]]:
        start, end = token - rarest, token - rarest + len(words)
        if start < 0 or end > len(text) or index.sentence_at[start] != index.sentence_at[end - 1]:
            continue
        if (text[start:end] == words).all():
            starts.append(start)
            if len(starts) == limit:
                break
    return np.array(starts)
