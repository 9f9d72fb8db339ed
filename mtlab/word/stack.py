"""Stack search (Brown et al. 1990; Germann et al. 2001), run by the phrase decoder's stacks.

One step writes a word e for some input words, perhaps after zero-fertility words: Germann's Add,
AddZfert and Extend. Words from NULL are placed at no cost, so each joins the step of the input word
before it. The steps of one sentence make a small table, whose source phrases are positions.
"""

from typing import NamedTuple

import numpy as np

from mtlab.align.classes import N_CLASSES
from mtlab.core.bits import count_bits, lowest_bit, wide
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged, offsets_of, ranges
from mtlab.decode import features as phrase_features
from mtlab.decode.cepts import CEPT, Cepts
from mtlab.decode.nbest import NBest, best_paths
from mtlab.decode.options import collect_options
from mtlab.decode.stacks import Limits, search
from mtlab.phrase.table import PhraseTable
from mtlab.word.channel import INSERTIONS, LOWEST, NULL, TRANSLATIONS
from mtlab.word.scoring import (
    DISTORTION,
    FERTILITY,
    FROM_NULL,
    LM,
    TRANSLATION,
    WORD_PENALTY,
    Sentence,
    log_t,
    log_tail,
    row_of,
)

LONGEST_STEP = 5  # input words
_STEPS_PER_SPAN = 40  # that the search tries


class _Steps(NamedTuple):
    spans: Array  # length * m + start
    members: Array  # bit k: whether the span's word k belongs to the cept, and not to NULL
    words: Array  # [step, 3], filled from the right
    scores: Array
    cepts: Array


def stack_search(sentence: Sentence, limits: Limits, count: int) -> tuple[NBest, Array]:
    """The best distinct translations, and the alignment of each."""
    m, weights = len(sentence.words), sentence.weights
    # Until phi_0 is known at the end, each word from NULL is charged what a typical one costs.
    null_scores, usual = weights[FROM_NULL] * sentence.log_null, min(m // 5, m - 1)
    per_null = float(null_scores[usual + 1] - null_scores[usual])
    steps = _list_steps(sentence, per_null)
    closing = null_scores - per_null * np.arange(m + 1)
    own_weights = np.zeros(phrase_features.TRANSLATION + 1)
    own_weights[[phrase_features.LM, phrase_features.WORD_PENALTY]] = weights[[LM, WORD_PENALTY]]
    own_weights[phrase_features.TRANSLATION] = 1
    cepts = Cepts(steps.cepts, sentence.channel.log_head, float(weights[DISTORTION]), closing)
    model = phrase_features.Model(
        _table(steps, m), sentence.lm, sentence.lm_ids, own_weights, cepts
    )
    positions = np.arange(m, dtype=np.int32)
    options = collect_options(model, positions, positions, _STEPS_PER_SPAN)
    best = best_paths(model, options.all, *search(model, options, limits), count)
    return best, _alignments(steps, best.steps, m)


def _table(steps: _Steps, m: int) -> PhraseTable:
    firsts, n = np.flatnonzero(np.diff(steps.spans, prepend=-1)), len(steps.spans)
    lengths, starts = np.divmod(steps.spans[firsts], m)
    is_word = steps.words != NULL
    return PhraseTable(
        Ragged(ranges(starts, lengths).astype(np.int32), offsets_of(lengths)),
        np.append(firsts, n),
        Ragged(steps.words[is_word], offsets_of(is_word.sum(1))),
        steps.scores.astype(np.float32)[:, None],
        np.zeros((n, 0), np.float32),
        steps.members,
    )


@kernel
def _list_steps(sentence: Sentence, per_null: float) -> _Steps:
    m, n = len(sentence.words), 0
    room = ((m + 1) << LONGEST_STEP) * TRANSLATIONS * (INSERTIONS + 1)
    steps = _Steps(
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty((room, 3), np.int32),
        np.empty(room),
        np.empty(room, CEPT),
    )
    for length in range(1, LONGEST_STEP + 1):
        for start in range(m - length + 1):
            # Only at the start of the sentence has a word from NULL no word before it.
            for members in range(1, 1 << length, 2 if start else 1):
                for e in sentence.translations[start + lowest_bit(members)]:
                    if e != NULL:
                        n = _add_steps(sentence, steps, n, (start, length, members), wide(e))
    for step in range(n):
        steps.scores[step] += per_null * steps.cepts[step].n_null
    opening = steps.cepts[n]
    opening.head = opening.head_class = opening.n_null = 0
    opening.center, opening.own_class = -1, N_CLASSES
    spans, members_of, words, scores, cepts = steps
    return _Steps(spans[:n], members_of[:n], words[:n], scores[:n], cepts[: n + 1])


@helper
def _add_steps(sentence: Sentence, steps: _Steps, n: int, span: tuple[int, ...], e: int) -> int:
    """The step that writes e alone, and one for each run of words that may precede e."""
    (start, length, members), channel, weights = span, sentence.channel, sentence.weights
    row, fertility, head = row_of(sentence, e), count_bits(members), start + lowest_bit(members)
    score, last, total = weights[FERTILITY] * channel.log_n[row, fertility], head, 0
    for j in range(start, start + length):
        is_member = members >> (j - start) & 1
        translation = log_t(sentence, j, e if is_member else NULL)
        if translation <= LOWEST + 1:
            return n
        score += weights[TRANSLATION] * translation
        if is_member and j > head:
            score, last = score + weights[DISTORTION] * log_tail(sentence, j, last), j
        total += j * is_member
    for run in range(-1, INSERTIONS):
        if run >= 0 and channel.insertions[row, run, 1] == NULL:
            break
        steps.spans[n], steps.members[n] = length * len(sentence.words) + start, members
        steps.scores[n], steps.words[n, 2] = score, e
        for k in range(2):
            idle = steps.words[n, k] = NULL if run < 0 else channel.insertions[row, run, k]
            steps.scores[n] += 0 if idle == NULL else weights[FERTILITY] * channel.log_n[idle, 0]
        cept = steps.cepts[n]
        cept.head, cept.head_class = head, channel.source_classes[sentence.words[head]]
        cept.center, cept.own_class = -(-total // fertility), channel.target_classes[row]
        cept.n_null, n = length - fertility, n + 1
    return n


@kernel
def _alignments(steps: _Steps, paths: Ragged, m: int) -> Array:
    alignments = np.full((len(paths.offsets) - 1, m), NULL, np.int32)
    for number, a in enumerate(alignments):
        i = -1
        for start, end, step in paths.values[paths.offsets[number] : paths.offsets[number + 1]]:
            i += 1 + (steps.words[step, 0] != NULL) + (steps.words[step, 1] != NULL)
            for j in range(start, end):
                if steps.members[step] >> (j - start) & 1:
                    a[j] = i
    return alignments
