"""One sentence pair under Marcu and Wong's joint model: a set of concepts that covers both sides.

A concept is a source span with a target span, as (f, f_end, e, e_end). The search links likely
pairs greedily, then climbs by breaking, merging and swapping concepts and shifting their edges.
"""

from typing import NamedTuple

import numpy as np

from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged

LONGEST = 6  # words in a phrase
MOST_WORDS = 30  # in a sentence
NONE = -1
_SMOOTHING = 1e-3  # the weight of drawing a concept's words one by one
_LEAST_SHARE = 1e-3
_Concept = tuple[int, int, int, int]
_NOTHING = (0, 0, 0, 0)


class Side(NamedTuple):
    offsets: Array
    phrases: Array  # [token, length - 1]: the candidate phrase that starts there, or NONE
    log_unigrams: Array  # by token


class Joint(NamedTuple):
    source: Side
    target: Side
    partners: Ragged  # each source phrase's target phrases, sorted. A place in it is a slot
    t: Array  # by slot
    log_d: Array  # [center of the target phrase, position of a source word]


@helper
def _slot(model: Joint, pair: int, concept: _Concept) -> int:
    f, f_end, e, e_end = concept
    row = model.source.phrases[model.source.offsets[pair] + f, f_end - f - 1]
    wanted = model.target.phrases[model.target.offsets[pair] + e, e_end - e - 1]
    if row == NONE or wanted == NONE:
        return NONE
    low, high = model.partners.offsets[row], model.partners.offsets[row + 1]
    while low < high:
        middle = (low + high) // 2
        if model.partners.values[middle] == wanted:
            return int(middle)
        low, high = (middle + 1, high) if model.partners.values[middle] < wanted else (low, middle)
    return NONE


@kernel
def _scores(model: Joint, pair: int) -> tuple[Array, Array]:
    """[f, length, e, length]: log of t and d for every concept, and of t over its smoothing."""
    f_first, e_first = model.source.offsets[pair], model.target.offsets[pair]
    m, n = model.source.offsets[pair + 1] - f_first, model.target.offsets[pair + 1] - e_first
    scores = np.zeros((m, LONGEST + 1, n, LONGEST + 1), np.float32)
    gains = np.zeros_like(scores)
    for e in range(n):
        target = np.log(_SMOOTHING)
        for e_end in range(e + 1, min(e + LONGEST, n) + 1):
            target += model.target.log_unigrams[e_first + e_end - 1]
            for f in range(m):
                smoothed, placed = target, 0.0
                for f_end in range(f + 1, min(f + LONGEST, m) + 1):
                    smoothed += model.source.log_unigrams[f_first + f_end - 1]
                    placed += model.log_d[(e + e_end - 1) // 2, f_end - 1]
                    slot, gain = _slot(model, pair, (f, f_end, e, e_end)), 0.0
                    if slot != NONE and model.t[slot] > 0:
                        gain = np.log1p(model.t[slot] * np.exp(-smoothed))
                    gains[f, f_end - f, e, e_end - e] = gain
                    scores[f, f_end - f, e, e_end - e] = smoothed + gain + placed
    return scores, gains


@kernel
def _greedy(gains: Array) -> list[_Concept]:
    """The pairs that gain most for each word come first. Words left over join a neighbour."""
    m, _, n, _ = gains.shape
    free_f, free_e, concepts = np.ones(m, np.bool_), np.ones(n, np.bool_), [_NOTHING][:0]
    while True:
        best, highest = _NOTHING, 0.0
        for f in range(m):
            for f_end in range(f + 1, min(f + LONGEST, m) + 1):
                if not free_f[f_end - 1]:
                    break
                for e in range(n):
                    for e_end in range(e + 1, min(e + LONGEST, n) + 1):
                        if not free_e[e_end - 1]:
                            break
                        gain = gains[f, f_end - f, e, e_end - e] / (f_end - f + e_end - e)
                        if gain > highest:
                            best, highest = (f, f_end, e, e_end), gain
        if highest == 0:
            break
        concepts.append(best)
        free_f[best[0] : best[1]] = free_e[best[2] : best[3]] = False
    for _ in range(LONGEST):
        for k, (f, f_end, e, e_end) in enumerate(concepts):
            (f, f_end), (e, e_end) = _grown(free_f, f, f_end), _grown(free_e, e, e_end)
            concepts[k] = f, f_end, e, e_end
    return concepts[:0] if free_f.any() or free_e.any() else concepts


@helper
def _grown(is_free: Array, start: int, end: int) -> tuple[int, int]:
    if end - start < LONGEST and end < len(is_free) and is_free[end]:
        is_free[end], end = False, end + 1
    if end - start < LONGEST and start > 0 and is_free[start - 1]:
        is_free[start - 1], start = False, start - 1
    return start, end


@kernel
def neighbours(concepts: list[_Concept]) -> list[tuple[int, int, _Concept, _Concept]]:
    """Each as the numbers of two concepts, which may be the same, and what replaces them."""
    moves = []
    for a, (f, f_end, e, e_end) in enumerate(concepts):
        for x in range(f + 1, f_end):
            for y in range(e + 1, e_end):
                moves.append((a, a, (f, x, e, y), (x, f_end, y, e_end)))
                moves.append((a, a, (f, x, y, e_end), (x, f_end, e, y)))
        for b, (g, g_end, h, h_end) in enumerate(concepts):
            if a < b:
                moves.append((a, b, (f, f_end, h, h_end), (g, g_end, e, e_end)))
            if f_end == g and (e_end == h or h_end == e):
                moves.append((a, b, (f, g_end, min(e, h), max(e_end, h_end)), _NOTHING))
            for shift in (-1, 1):
                if f_end == g and f < g + shift < g_end:
                    moves.append((a, b, (f, g + shift, e, e_end), (g + shift, g_end, h, h_end)))
                if e_end == h and e < h + shift < h_end:
                    moves.append((a, b, (f, f_end, e, h + shift), (g, g_end, h + shift, h_end)))
    return moves


@helper
def _score(scores: Array, concept: _Concept) -> float:
    f, f_end, e, e_end = concept
    if max(f_end - f, e_end - e) > LONGEST:
        return -np.inf
    return float(scores[f, f_end - f, e, e_end - e])  # 0 for _NOTHING


@kernel
def _gains(scores: Array, concepts: list[_Concept]) -> Array:
    moves = neighbours(concepts)
    gains = np.empty(len(moves))
    for move, (a, b, first, second) in enumerate(moves):
        before = _score(scores, concepts[a]) + (a != b) * _score(scores, concepts[b])
        gains[move] = _score(scores, first) + _score(scores, second) - before
    return gains


@kernel
def best_concepts(model: Joint, pair: int) -> tuple[list[_Concept], Array]:
    """A local optimum, and the log ratio of each neighbour to it. Empty if none was found."""
    scores, links = _scores(model, pair)
    concepts = _greedy(links)
    gains = _gains(scores, concepts)
    while len(gains) and gains.max() > 1e-4:
        a, b, first, second = neighbours(concepts)[gains.argmax()]
        concepts[a] = first
        if b != a:
            concepts.pop(b)
        if second != _NOTHING:
            concepts.append(second)
        gains = _gains(scores, concepts)
    return concepts, gains


@kernel
def expected_counts(model: Joint, pairs: tuple[int, int]) -> tuple[Array, Array, Array]:
    """Slots and their counts, and position counts, over each best alignment and its neighbours."""
    slots, counts, positions = [], [], np.zeros_like(model.log_d)
    for pair in range(*pairs):
        concepts, gains = best_concepts(model, pair)
        shares = np.exp(gains) / (1 + np.exp(gains).sum())
        weights = [1.0] * len(concepts)
        for move, (a, b, one, other) in enumerate(neighbours(concepts)):
            if shares[move] > _LEAST_SHARE:
                weights[a] -= shares[move]
                weights[b] -= shares[move] * (a != b)
                for concept in (one, other):
                    if concept != _NOTHING:
                        concepts.append(concept)
                        weights.append(shares[move])
        for k, (f, f_end, e, e_end) in enumerate(concepts):
            positions[(e + e_end - 1) // 2, f:f_end] += weights[k]
            slot = _slot(model, pair, concepts[k])
            if slot != NONE:
                slots.append(slot)
                counts.append(weights[k])
    return np.asarray(slots), np.asarray(counts), positions
