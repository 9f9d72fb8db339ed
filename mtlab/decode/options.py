"""A sentence's translation options, and the future cost of each of its spans."""

from typing import NamedTuple

import numpy as np

from mtlab.core.bits import wide
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array
from mtlab.decode.features import (
    PHRASE_PENALTY,
    TRANSLATION,
    UNKNOWN_WORD_SCORE,
    WORD_PENALTY,
    Model,
    lm_feature,
    score_words,
)
from mtlab.lm.model import NO_CONTEXT
from mtlab.phrase.table import MAX_PHRASE_LENGTH, N_ORIENTATIONS, find_entries

COPY = -1  # the entry of an option that copies an unknown word
OPTION = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),  # exclusive
        ("entry", "i4"),
        ("length", "i4"),
        ("words", "i4", MAX_PHRASE_LENGTH),
        ("reordering", "f4", 2 * N_ORIENTATIONS),  # weighted
        ("score", "f8"),  # of the features that need no context
        ("estimate", "f8"),  # the same, plus the language model without context
    ],
    align=True,
)


class Options(NamedTuple):
    """Option 0 stands for the start of the sentence."""

    all: Array  # OPTION, best estimate first within a span
    spans: Array  # [start, length]: the first option of a span, and the one after its last
    future: Array  # [start, end]: the best estimate for translating a span in any pieces


def collect_options(model: Model, source: Array, copies: Array, limit: int) -> Options:
    """`copies` holds the target word id that would copy each source word."""
    n = len(source)
    options = Options(
        np.zeros(n * MAX_PHRASE_LENGTH * limit + 2, OPTION),
        np.zeros((n, MAX_PHRASE_LENGTH + 1, 2), np.int32),
        np.full((n + 1, n + 1), -np.inf),
    )
    _collect(model, source, copies, limit, options)
    return options


@kernel
def _collect(model: Model, source: Array, copies: Array, limit: int, options: Options) -> None:
    listed, n = options.all, len(source)
    listed[0].start, listed[0].entry = -1, COPY
    count, candidate = 1, listed[len(listed) - 1]
    for start in range(n):
        for end in range(start + 1, min(start + MAX_PHRASE_LENGTH, n) + 1):
            first_entry, last_entry = find_entries(model.table, source, start, end)
            if first_entry == last_entry and end == start + 1:
                first_entry, last_entry = COPY, COPY + 1
            first = count
            for entry in range(first_entry, last_entry):
                candidate.start, candidate.end = start, end
                _describe(model, entry, copies[start], candidate)
                place = count
                count = min(count + 1, first + limit)
                while place > first and listed[place - 1].estimate < candidate.estimate:
                    if place < count:
                        listed[place] = listed[place - 1]
                    place -= 1
                if place < count:
                    listed[place] = candidate
            options.spans[start, end - start, 0], options.spans[start, end - start, 1] = (
                first,
                count,
            )
            if count > first:
                options.future[start, end] = listed[first].estimate
    _combine_spans(options.future)


@helper
def _describe(model: Model, entry: int, copy: int, option: np.record) -> None:
    table, weights = model.table, model.weights
    n_scores = table.scores.shape[1]
    option.entry = entry
    for column in range(table.reordering.shape[1]):
        value = 0 if entry == COPY else table.reordering[entry, column]
        option.reordering[column] = weights[TRANSLATION + n_scores + column] * value
    if entry == COPY:
        option.length, option.words[0], option.score = 1, copy, UNKNOWN_WORD_SCORE
    else:
        first = table.targets.offsets[entry]
        option.length, option.score = table.targets.offsets[entry + 1] - first, 0
        for k in range(option.length):
            option.words[k] = table.targets.values[first + k]
        for feature in range(n_scores):
            option.score += weights[TRANSLATION + feature] * table.scores[entry, feature]
    option.score += weights[PHRASE_PENALTY] - weights[WORD_PENALTY] * option.length
    option.estimate = option.score
    for lm in range(model.n_lms):
        log_prob, _ = score_words(model, lm, wide(NO_CONTEXT), option, False)
        option.estimate += weights[lm_feature(model, lm)] * log_prob


@helper
def _combine_spans(future: Array) -> None:
    """Every span's best split begins with one phrase, so only first phrases need trying."""
    n = len(future) - 1
    future[n, n] = 0
    for start in range(n - 1, -1, -1):
        future[start, start] = 0
        for end in range(start + 2, n + 1):
            for middle in range(start + 1, min(start + MAX_PHRASE_LENGTH + 1, end)):
                future[start, end] = max(
                    future[start, end], future[start, middle] + future[middle, end]
                )
