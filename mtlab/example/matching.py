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
        frequency = np.bincount(text.values, minlength=len(vectors))
        sentence_at = text.row_numbers()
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


def _sharing_words(index: Index, words: Array) -> Array:
    """The sentences that share the most weight with the input, or the first if none shares any."""
    known, offsets = np.unique(words[words >= 0]), index.postings.offsets
    rarest_first = known[np.argsort(offsets[known + 1] - offsets[known], kind="stable")]
    sentences, shared = _shared_weights(index, rarest_first)
    overlaps = shared / (index.weights[words].sum() + index.sentence_weights[sentences])
    if len(sentences) > _SHORTLIST:
        sentences = sentences[overlaps >= np.partition(overlaps, -_SHORTLIST)[-_SHORTLIST]]
    return sentences[: 2 * _SHORTLIST] if len(sentences) else np.zeros(1, np.int64)


@kernel
def _shared_weights(index: Index, words: Array) -> tuple[Array, Array]:
    """The sentences that hold any of these words, and the weight of those that each holds."""
    (tokens, offsets), room = index.postings, _MOST_POSTINGS
    sentences, shared = np.empty(room, np.int64), np.zeros(room)
    place_of, count = np.zeros(len(index.sentence_weights), np.int16), 0  # places count from 1
    for word in words:
        previous, end = -1, min(offsets[word + 1], offsets[word] + room)
        for token in tokens[offsets[word] : end]:
            sentence = index.sentence_at[token]
            if place_of[sentence] == 0:
                sentences[count], place_of[sentence], count = sentence, count + 1, count + 1
            shared[place_of[sentence] - 1] += index.weights[word] * (sentence != previous)
            previous = sentence
        room -= end - offsets[word]
    return sentences[:count], shared[:count]


@kernel
def _compare(index: Index, words: Array, examples: Array) -> tuple[Array, Array]:
    m, weights = len(words), index.weights
    distances, partners = np.empty(len(examples)), np.full((len(examples), m), ABSENT)
    for number, example in enumerate(examples):
        stored = index.text.values[index.text.offsets[example] : index.text.offsets[example + 1]]
        costs = np.zeros((m + 1, len(stored) + 1))
        for k, other in enumerate(stored):
            costs[0, k + 1] = costs[0, k] + weights[other]
        for j, word in enumerate(words):
            costs[j + 1, 0] = costs[j, 0] + weights[word]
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
