"""A sentence's translation options, and the future cost of each of its spans."""

from typing import NamedTuple

import numpy as np

from mtlab.core.bits import wide
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array
from mtlab.decode.features import (
    LM,
    LN_10,
    PHRASE_PENALTY,
    TRANSLATION,
    UNKNOWN_WORD_SCORE,
    WORD_PENALTY,
    Model,
)
from mtlab.lm.lookup import Lookup, score_word
from mtlab.lm.model import NO_CONTEXT, UNK
from mtlab.phrase.table import MAX_PHRASE_LENGTH, N_ORIENTATIONS, find_entries

COPY = -1  # the entry of an option that copies an unknown word
_CONTEXT_RELIEF = 0.8  # in a good translation, words cost the LM less than they do alone
OPTION = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),  # exclusive
        ("entry", "i4"),
        ("length", "i4"),
        ("words", "i4", MAX_PHRASE_LENGTH),
        ("reordering", "f4", 2 * N_ORIENTATIONS),  # weighted
        ("lm_words", "i4", MAX_PHRASE_LENGTH),
        ("lm_states", "i4", MAX_PHRASE_LENGTH),  # after each word, without context
        ("lm_so_far", "f4", MAX_PHRASE_LENGTH),
        ("lm_alone", "f4"),
        ("score", "f8"),  # of the features that need no context
        ("estimate", "f8"),  # the same, plus the language model without context
    ],
    align=True,
)


class Options(NamedTuple):
    """Option 0 stands for the start of the sentence."""

    all: Array  # OPTION, best estimate first within a span
    spans: Array  # [start, length]: the first option of a span, and the one after its last
    starts: Array  # [length, position]: bit k says whether a span from `position + k` has options
    future: Array  # [start, end]: the best estimate for translating a span in any pieces


def collect_options(model: Model, source: Array, copies: Array, limit: int) -> Options:
    """`copies` holds the target word id that would copy each source word."""
    n = len(source)
    options = Options(
        np.empty(n * MAX_PHRASE_LENGTH * limit + 2, OPTION),
        np.zeros((n, MAX_PHRASE_LENGTH + 1, 2), np.int32),
        np.zeros((MAX_PHRASE_LENGTH + 1, n + 1), np.int64),
        np.full((n + 1, n + 1), -np.inf),
    )
    options.all[0] = options.all[-1] = 0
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
            # Moses's estimate has chosen the options. Ours only orders the search.
            for option in listed[first:count]:
                option.estimate = option.score + _CONTEXT_RELIEF * (option.estimate - option.score)
            if count > first:
                options.future[start, end] = listed[first].estimate + _best_turns(listed[first])
    for length in range(1, MAX_PHRASE_LENGTH + 1):
        for start in range(n - 1, -1, -1):
            has_options = options.spans[start, length, 0] < options.spans[start, length, 1]
            options.starts[length, start] = options.starts[length, start + 1] << 1 | has_options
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
    state, option.lm_alone = wide(NO_CONTEXT), 0
    for k in range(option.length):
        word = option.words[k]
        option.lm_words[k] = model.lm_ids[word] if word < len(model.lm_ids) else UNK
        log_prob, state = score_word(model.lm, state, option.lm_words[k])
        option.lm_alone += log_prob
        option.lm_states[k], option.lm_so_far[k] = state, option.lm_alone
    option.estimate = option.score + weights[LM] * LN_10 * option.lm_alone


@helper
def score_in_context(lm: Lookup, state: int, option: np.record) -> tuple[float, int]:
    """An option's log10 probability after a state, and the state after it.

    Once the state is the one that the option reaches alone, the rest is known already.
    """
    total = 0.0
    for k in range(option.length):
        log_prob, state = score_word(lm, state, option.lm_words[k])
        total += log_prob
        if state == option.lm_states[k]:
            return total + option.lm_alone - option.lm_so_far[k], wide(
                option.lm_states[option.length - 1]
            )
    return total, state


@helper
def _best_turns(option: np.record) -> float:
    """The most that an option's two orientations can score."""
    r = option.reordering
    return float(max(r[0], r[1], r[2]) + max(r[3], r[4], r[5]))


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
