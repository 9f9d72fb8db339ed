"""The log-linear model: its features, in Moses's terms, and where each sits in a vector."""

from typing import NamedTuple

import numpy as np

from mtlab.core.jit import helper
from mtlab.core.ragged import Array
from mtlab.lm.lookup import Lookup, score_word
from mtlab.lm.model import END, UNK
from mtlab.phrase.table import DISCONTINUOUS, MONOTONE, N_ORIENTATIONS, SWAP, PhraseTable

DISTORTION, WORD_PENALTY, PHRASE_PENALTY, TRANSLATION = range(4)
"""The table's scores start at TRANSLATION. Its reordering scores follow, then the LMs."""

UNKNOWN_WORD_SCORE = -100.0  # for each copied word, outside the tuned features
LN_10 = float(np.log(10))


class Model(NamedTuple):
    table: PhraseTable
    n_lms: int
    lms: tuple[Lookup, ...]  # always MAX_MODELS of them, so that kernels compile once
    lm_ids: Array  # [LM, target word]
    weights: Array


def layout(table: PhraseTable, n_lms: int) -> dict[str, tuple[slice, float]]:
    """Each feature's name, its place in a vector, and Moses's starting weight."""
    reordering = TRANSLATION + table.scores.shape[1]
    first_lm = reordering + table.reordering.shape[1]
    features = {
        "LexicalReordering0": (reordering, table.reordering.shape[1], 0.3),
        "Distortion0": (DISTORTION, 1, 0.3),
        **{f"LM{number}": (first_lm + number, 1, 0.5 / n_lms) for number in range(n_lms)},
        "WordPenalty0": (WORD_PENALTY, 1, -1.0),
        "PhrasePenalty0": (PHRASE_PENALTY, 1, 0.2),
        "TranslationModel0": (TRANSLATION, table.scores.shape[1], 0.2),
    }
    return {
        name: (slice(start, start + size), weight)
        for name, (start, size, weight) in features.items()
        if size
    }


def starting_weights(table: PhraseTable, n_lms: int) -> Array:
    features = layout(table, n_lms).values()
    weights = np.zeros(max(place.stop for place, _ in features))
    for place, weight in features:
        weights[place] = weight
    return weights


@helper
def lm_feature(model: Model, lm: int) -> int:
    return len(model.weights) - model.n_lms + lm


@helper
def score_words(
    model: Model, lm: int, state: int, option: np.record, ends: bool
) -> tuple[float, int]:
    """An option's natural log probability under one language model, and the state after it."""
    total, lookup = 0.0, model.lms[lm]
    for k in range(option.length + ends):
        word = option.words[k] if k < option.length else -1
        own = END if word < 0 else model.lm_ids[lm, word] if word < model.lm_ids.shape[1] else UNK
        log_prob, state = score_word(lookup, state, own)
        total += log_prob
    return LN_10 * total, state


@helper
def orientation(before: np.record, after: np.record) -> int:
    """Of two options that follow each other in the translation."""
    if after.start == before.end:
        return MONOTONE
    return SWAP if after.end == before.start else DISCONTINUOUS


@helper
def add_features(model: Model, before: np.record, option: np.record, vector: Array) -> None:
    """All but the language models', for `option` placed after `before`."""
    table = model.table
    vector[DISTORTION] -= abs(option.start - before.end)
    vector[WORD_PENALTY] -= option.length
    vector[PHRASE_PENALTY] += 1
    n_scores = table.scores.shape[1]
    if option.entry >= 0:
        for feature in range(n_scores):
            vector[TRANSLATION + feature] += table.scores[option.entry, feature]
    if table.reordering.shape[1]:
        turn = orientation(before, option)
        for entry, column in ((option.entry, turn), (before.entry, N_ORIENTATIONS + turn)):
            if entry >= 0:
                vector[TRANSLATION + n_scores + column] += table.reordering[entry, column]
