"""The score of one whole translation with its alignment."""

import math
from typing import NamedTuple

import numpy as np

from mtlab.align.classes import N_CLASSES
from mtlab.core.bits import wide
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged
from mtlab.decode.cepts import REACH, head_place
from mtlab.decode.features import LN_10
from mtlab.lm.lookup import Lookup, score_word
from mtlab.lm.model import END, START, UNK
from mtlab.lm.target import TargetModel
from mtlab.word.channel import LOWEST, MAX_FERTILITY, NULL, Channel

FEATURES = ("LM0", "Translation0", "Fertility0", "Distortion0", "Null0", "WordPenalty0")
LM, TRANSLATION, FERTILITY, DISTORTION, FROM_NULL, WORD_PENALTY = range(len(FEATURES))
NOISY_CHANNEL = (1.0, 1.0, 1.0, 1.0, 1.0, 0.0)  # the weights that give log P(e) P(f, a | e)
_COPY = LOWEST / 2  # t of a word that has no translation, given itself


class Sentence(NamedTuple):
    """An input, and all that scores its translations."""

    channel: Channel
    lm: Lookup
    lm_ids: Array
    weights: Array
    words: Array  # f_j
    translations: Array  # [j, choice]: the channel's rows, or a copy where the row is empty
    log_t: Array
    log_null: Array  # [phi_0]: C(m - phi_0, phi_0) p0^(m - 2 phi_0) p1^phi_0

    @staticmethod
    def of(
        channel: Channel, lm: TargetModel, weights: Array, words: Array, copies: Array
    ) -> "Sentence":
        translations, log_t, m = channel.translations[words], channel.log_t[words], len(words)
        is_new = translations[:, 0] == NULL
        translations[is_new, 0], log_t[is_new, 0] = copies[is_new], _COPY
        log_p0, log_p1 = channel.null_odds.tolist()
        log_null = np.array(
            [
                math.log(math.comb(m - phi, phi)) + (m - 2 * phi) * log_p0 + phi * log_p1
                if 2 * phi <= m
                else LOWEST * phi
                for phi in range(m + 1)
            ]
        )
        return Sentence(channel, lm.lookup, lm.ids, weights, words, translations, log_t, log_null)


@helper
def row_of(sentence: Sentence, e: int) -> int:
    """In the channel's tables by target word."""
    return min(wide(e), len(sentence.lm_ids))


@helper
def log_t(sentence: Sentence, j: int, e: int) -> float:
    if e == NULL:
        return float(sentence.channel.log_t_null[sentence.words[j]])
    for choice in range(sentence.translations.shape[1]):
        if sentence.translations[j, choice] == e:
            return float(sentence.log_t[j, choice])
    return LOWEST


@helper
def log_tail(sentence: Sentence, j: int, previous: int) -> float:
    own_class = sentence.channel.source_classes[sentence.words[j]]
    return float(sentence.channel.log_tail[own_class, min(j - previous, REACH)])


@helper
def rescore(sentence: Sentence, e: Array, a: Array, cepts: Array, features: Array) -> float:
    """Fill `features`, and return their weighted sum. `cepts` [l, 4] is room to work in."""
    channel, n_null = sentence.channel, 0
    features[:] = 0
    cepts[: len(e)] = 0
    for j in range(len(a)):
        features[TRANSLATION] += log_t(sentence, j, NULL if a[j] == NULL else wide(e[a[j]]))
        if a[j] == NULL:
            n_null += 1
            continue
        cept = cepts[a[j]]  # its fertility, its first and last word, and the sum of its positions
        if cept[0]:
            features[DISTORTION] += log_tail(sentence, j, cept[2])
        else:
            cept[1] = j
        cept[0], cept[2], cept[3] = cept[0] + 1, j, cept[3] + j
    state, center, center_class = wide(START), -1, N_CLASSES
    for i in range(len(e)):
        row, fertility, head = row_of(sentence, e[i]), cepts[i, 0], cepts[i, 1]
        word = sentence.lm_ids[row] if row < len(sentence.lm_ids) else UNK
        log_prob, state = score_word(sentence.lm, state, word)
        features[LM] += LN_10 * log_prob
        features[FERTILITY] += channel.log_n[row, min(fertility, MAX_FERTILITY)]
        if fertility:
            head_class = channel.source_classes[sentence.words[head]]
            features[DISTORTION] += channel.log_head[
                center_class, head_class, head_place(head, center)
            ]
            center, center_class = -(-cepts[i, 3] // fertility), wide(channel.target_classes[row])
    features[LM] += LN_10 * score_word(sentence.lm, state, END)[0]
    features[FROM_NULL], features[WORD_PENALTY] = sentence.log_null[n_null], -len(e)
    total = 0.0
    for feature in range(len(features)):
        total += sentence.weights[feature] * features[feature]
    return total


@kernel
def features_of(sentence: Sentence, outputs: Ragged, alignments: Array) -> Array:
    features = np.zeros((len(alignments), len(sentence.weights)))
    cepts = np.zeros((len(outputs.values), 4), np.int64)
    for n in range(len(alignments)):
        e = outputs.values[outputs.offsets[n] : outputs.offsets[n + 1]]
        rescore(sentence, e, alignments[n], cepts, features[n])
    return features
