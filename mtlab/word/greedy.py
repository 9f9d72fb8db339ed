"""Greedy search (Germann et al. 2001): gloss the input, then make the best edit until none helps.

The edits retranslate one word or two, retranslate a word and insert zero-fertility words before it,
delete a zero-fertility word, swap two segments, or join two words. As in Germann (2003), they are
local: two retranslated words are neighbours, swaps are bounded, and a long sentence is worked on
one window at a time.
"""

from typing import NamedTuple

import numpy as np

from mtlab.core.bits import mixed, wide
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.word.channel import INSERTIONS, LOWEST, NULL
from mtlab.word.scoring import Sentence, log_t, rescore, row_of

_WINDOW = 16
_LONGEST_SEGMENT = 6
_WORDS_PER_INPUT_WORD = 3

# A draft is one row of integers: its length l, then a_0..a_(m-1), then e_0..e_(l-1).


class _Desk(NamedTuple):
    sentence: Sentence
    reach: int  # of swaps, joins and insertions
    kept: Array  # the best drafts so far that differ in their words, best first
    scores: Array
    spellings: Array
    cepts: Array  # for `rescore`
    features: Array


def greedy_search(sentence: Sentence, reach: int, count: int) -> tuple[Ragged, Array]:
    """The best distinct translations that the climb met, and the alignment of each."""
    m = len(sentence.words)
    longest = _WORDS_PER_INPUT_WORD * m + 3
    desk = _Desk(
        sentence,
        reach,
        np.zeros((count, 1 + m + longest), np.int32),
        np.full(count, -np.inf),
        np.zeros(count, np.int64),
        np.zeros((longest, 4), np.int64),
        np.zeros(len(sentence.weights)),
    )
    _climb(desk, np.zeros((3, 1 + m + longest), np.int32))
    kept = desk.kept[desk.scores > -np.inf]
    words = kept[:, 1 + m :][np.arange(longest) < kept[:, :1]]
    return Ragged(words, offsets_of(kept[:, 0])), kept[:, 1 : 1 + m].copy()


@kernel
def _climb(desk: _Desk, drafts: Array) -> None:
    m, gloss = len(desk.sentence.words), drafts[0]
    gloss[0] = m
    for j in range(m):
        gloss[1 + j], gloss[1 + m + j] = j, desk.sentence.translations[j, 0]
    _consider(desk, gloss)
    before_pass = -np.inf
    while desk.scores[0] > before_pass:
        before_pass = desk.scores[0]
        for first in range(0, _WORDS_PER_INPUT_WORD * m, _WINDOW):
            before_edit = -np.inf
            while desk.scores[0] > before_edit:
                before_edit = desk.scores[0]
                _copy(desk.kept[0], drafts[0])
                for j in range(first, min(first + _WINDOW, m)):
                    _try_translations(desk, drafts, j)
                for i in range(first, min(first + _WINDOW, drafts[0, 0])):
                    _try_arrangements(desk, drafts[0], drafts[1], i)


@kernel
def _try_translations(desk: _Desk, drafts: Array, j: int) -> None:
    sentence, m = desk.sentence, len(desk.sentence.words)
    current, once, twice = drafts[0], drafts[1], drafts[2]
    if current[0] > _WORDS_PER_INPUT_WORD * m:
        return
    guess = j * current[0] // m  # a word that NULL stood for has no place yet
    places = range(max(guess - desk.reach, 0), min(guess + desk.reach, current[0]) + 1)
    for choice in range(-1, sentence.translations.shape[1]):
        e = _choice(sentence, j, choice)
        if log_t(sentence, j, e) <= LOWEST + 1 or (e == NULL and choice >= 0):
            continue
        for at in places if current[1 + j] == NULL else range(1):
            _copy(current, once)
            _retranslate(once, m, j, e, at)
            _consider(desk, once)
            for run in range(INSERTIONS if e != NULL else 0):
                _copy(once, twice)
                for idle in sentence.channel.insertions[row_of(sentence, e), run]:
                    if idle != NULL:
                        _insert(twice, m, twice[1 + j], idle)
                if twice[0] > once[0]:
                    _consider(desk, twice)
            has_neighbour = j + 1 < m and NULL not in (wide(current[1 + j]), wide(once[2 + j]))
            for other in range(-1, sentence.translations.shape[1] if has_neighbour else -1):
                _copy(once, twice)
                _retranslate(twice, m, j + 1, _choice(sentence, j + 1, other), 0)
                _consider(desk, twice)


@kernel
def _try_arrangements(desk: _Desk, current: Array, draft: Array, i: int) -> None:
    m, length = len(desk.sentence.words), current[0]
    for other in range(max(i - desk.reach, 0), min(i + desk.reach + 1, length)):
        if other != i:  # a zero-fertility word has nothing to join, and is just deleted
            _copy(current, draft)
            for j in range(m):
                draft[1 + j] = other if draft[1 + j] == i else draft[1 + j]
            _remove(draft, m, i)
            _consider(desk, draft)
    for end in range(i + 1, min(i + _LONGEST_SEGMENT + 1, length)):
        for second in range(end, min(i + desk.reach + 1, length)):
            for second_end in range(second + 1, min(second + _LONGEST_SEGMENT, length) + 1):
                _swap(current, draft, m, (i, end, second, second_end))
                _consider(desk, draft)


@kernel
def _consider(desk: _Desk, draft: Array) -> None:
    m, last = len(desk.sentence.words), len(desk.scores) - 1
    e = draft[1 + m : 1 + m + draft[0]]
    score = rescore(desk.sentence, e, draft[1 : 1 + m], desk.cepts, desk.features)
    if score <= desk.scores[last] or len(e) == 0:
        return
    spelling, place = 1, 0
    for word in e:
        spelling = mixed(spelling, word + 1)
    while place < last and desk.spellings[place] != spelling:
        place += 1
    if score <= desk.scores[place]:
        return
    while place and desk.scores[place - 1] < score:
        _copy(desk.kept[place - 1], desk.kept[place])
        desk.scores[place], desk.spellings[place] = (
            desk.scores[place - 1],
            desk.spellings[place - 1],
        )
        place -= 1
    _copy(draft, desk.kept[place])
    desk.scores[place], desk.spellings[place] = score, spelling


@helper
def _choice(sentence: Sentence, j: int, choice: int) -> int:
    return NULL if choice < 0 else wide(sentence.translations[j, choice])


@helper
def _retranslate(draft: Array, m: int, j: int, e: int, at: int) -> None:
    """Link f_j to a new word e, which stands where its old word did, or else `at`."""
    old, draft[1 + j] = wide(draft[1 + j]), NULL
    if old != NULL:
        at, n_others = old, 0
        for other in range(m):
            n_others += draft[1 + other] == old
        if n_others == 0:
            _remove(draft, m, old)
    if e != NULL:
        _insert(draft, m, at, e)
        draft[1 + j] = at


@helper
def _insert(draft: Array, m: int, at: int, e: int) -> None:
    for i in range(draft[0], at, -1):
        draft[1 + m + i] = draft[m + i]
    for j in range(m):
        draft[1 + j] += draft[1 + j] >= at
    draft[0], draft[1 + m + at] = draft[0] + 1, e


@helper
def _remove(draft: Array, m: int, at: int) -> None:
    draft[0] -= 1
    for i in range(at, draft[0]):
        draft[1 + m + i] = draft[2 + m + i]
    for j in range(m):
        draft[1 + j] -= draft[1 + j] > at


@helper
def _swap(current: Array, draft: Array, m: int, bounds: tuple[int, ...]) -> None:
    draft[0] = current[0]
    for i in range(current[0]):
        draft[1 + m + _after_swap(i, bounds)] = current[1 + m + i]
    for j in range(m):
        draft[1 + j] = _after_swap(wide(current[1 + j]), bounds)


@helper
def _after_swap(i: int, bounds: tuple[int, ...]) -> int:
    first, first_end, second, second_end = bounds
    if i < first or i >= second_end:
        return i
    if i < first_end:
        return i + second_end - first_end
    return i + (second_end - second) - (first_end - first) if i < second else i - second + first


@helper
def _copy(draft: Array, into: Array) -> None:
    for k in range(len(draft)):
        into[k] = draft[k]
