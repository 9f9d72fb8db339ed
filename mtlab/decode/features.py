"""The log-linear model: its features, in Moses's terms, and where each sits in a vector."""

from typing import NamedTuple

import numpy as np

from mtlab.core.jit import helper
from mtlab.core.ragged import Array
from mtlab.decode.cepts import Cepts
from mtlab.lm.lookup import Lookup
from mtlab.phrase.table import DISCONTINUOUS, MONOTONE, N_ORIENTATIONS, SWAP, PhraseTable

LM, DISTORTION, WORD_PENALTY, PHRASE_PENALTY, TRANSLATION = range(5)
"""The table's scores start at TRANSLATION, and its reordering scores follow them."""

UNKNOWN_WORD_SCORE = -100.0  # for each copied word, outside the tuned features
LN_10 = float(np.log(10))


class Model(NamedTuple):
    table: PhraseTable
    lm: Lookup
    lm_ids: Array  # by target word
    weights: Array
    cepts: Cepts  # empty, unless the table holds the steps of a word-based model


def layout(table: PhraseTable) -> dict[str, tuple[slice, float]]:
    """Each feature's name, its place in a vector, and Moses's starting weight."""
    reordering = TRANSLATION + table.scores.shape[1]
    features = {
        "LexicalReordering0": (reordering, table.reordering.shape[1], 0.3),
        "Distortion0": (DISTORTION, 1, 0.3),
        "LM0": (LM, 1, 0.5),
        "WordPenalty0": (WORD_PENALTY, 1, -1.0),
        "PhrasePenalty0": (PHRASE_PENALTY, 1, 0.2),
        "TranslationModel0": (TRANSLATION, table.scores.shape[1], 0.2),
    }
    return {
        name: (slice(start, start + size), weight)
        for name, (start, size, weight) in features.items()
        if size
    }


def starting_weights(table: PhraseTable) -> Array:
    weights = np.zeros(TRANSLATION + table.scores.shape[1] + table.reordering.shape[1])
    for place, weight in layout(table).values():
        weights[place] = weight
    return weights


@helper
def orientation(before: np.record, after: np.record) -> int:
    """Of two options that follow each other in the translation."""
    if after.start == before.end:
        return MONOTONE
    return SWAP if after.end == before.start else DISCONTINUOUS


@helper
def add_features(model: Model, before: np.record, option: np.record, vector: Array) -> None:
    """All but the language model's, for `option` placed after `before`."""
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
