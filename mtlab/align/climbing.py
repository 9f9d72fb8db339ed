"""Hill climbing, and counts over the neighbourhood, for Models 3 to 5 (Brown et al. 1993).

    log P(f, a | e) = sum_j log t(f_j | e_(a_j)) + null(phi_0) + sum_i log n(phi_i | e_i)
                      + sum_i placement(cept i)

A neighbour moves one a_j or swaps two. Only the terms that it changes are computed again. Each
model supplies `place_cept` and `last_affected` for its own kind of tables.
"""

from typing import Any, NamedTuple

import numpy as np

from mtlab.align.cells import length_of
from mtlab.align.grids import Grid, word_at
from mtlab.core.jit import allocating_helper, helper
from mtlab.core.lanes import LANES
from mtlab.core.ragged import Array

MAX_LENGTH = 100
MAX_FERTILITY = 9
END = MAX_LENGTH  # closes a cept's list of words
IMPOSSIBLE = -1000.0  # for each word too many. Being finite, it lets the climb mend its start
_LEAST_COUNTED = 1e-6


class Fertilities(NamedTuple):
    log_n: Array  # [word, phi]
    log_null: Array  # [m, phi_0]
    counts: Array  # like log_n
    null_counts: Array  # of words that did not and that did bring a NULL word
    given_class: Array
    generated_class: Array
    hopeless: float  # a neighbour whose log t and log n fall by more than this is not placed


class Pair(NamedTuple):
    """One sentence pair and its current alignment. Positions j count from 0, and i from 1."""

    size: Array  # l and m
    log_t: Array  # [j, i]
    log_n: Array  # [i, phi], with the NULL term as row 0
    word: Array  # [i]
    given_class: Array  # [i]
    generated_class: Array  # [j]
    a: Array
    fertility: Array
    first: Array  # [i] the cept's leftmost j, or END
    following: Array  # [j] the next j of the same cept, or END
    placed: Array  # [i] the cept's placement score


def place_cept(tables: Any, pair: Pair, i: int, weight: float) -> float:
    """The log probability of a cept's positions. Adds `weight` to the count of each event."""
    raise NotImplementedError


def last_affected(tables: Any, pair: Pair, i: int, other: int) -> int:
    """When words pass between cepts `i` and `other`: the last cept from `i` whose score changes."""
    raise NotImplementedError


@helper
def can_hold(given_length: Any, length: Any) -> Any:
    fits = (given_length <= MAX_LENGTH) & (length <= MAX_LENGTH)
    return fits & (length <= MAX_FERTILITY * given_length)


@helper
def previous_cept(pair: Pair, i: int) -> tuple[int, int]:
    """The nearest earlier cept with words, and the ceiling of their mean position from 1."""
    i -= 1
    while i > 0 and pair.fertility[i] == 0:
        i -= 1
    total, j = 0, pair.first[i] if i else END
    while j != END:
        total, j = total + j + 1, pair.following[j]
    return i, (total + pair.fertility[i] - 1) // pair.fertility[i] if i else 0


@helper
def next_cept(pair: Pair, i: int) -> int:
    """The nearest later cept with words, or else the last position."""
    i = min(i + 1, pair.size[0])
    while i < pair.size[0] and pair.fertility[i] == 0:
        i += 1
    return i


@allocating_helper
def climb_block(
    grid: Grid, links: Array, tables: Any, fertilities: Fertilities, climbs: bool
) -> Array:
    """Improve `links`, count, and turn the grid from log t into posteriors.

    Without `climbs` the links are counted as they are. Returns each pair's log-likelihood.
    """
    size = MAX_LENGTH + 1
    ints = np.zeros((8, size), np.int64)
    floats = np.zeros((3, size, size))
    pair = Pair(
        ints[0], floats[0], floats[1], ints[1], ints[2], ints[3],
        ints[4], ints[5], ints[6], ints[7], floats[2, 0],
    )  # fmt: skip
    neighbours = np.zeros((2 * size * size, 4))  # log ratio, j, its new i, the swap's other j or -1
    log_likelihood = np.zeros(grid.lengths.shape)
    for number in range(len(grid.given.offsets) - 1):
        group, lane = divmod(number, LANES)
        given_length, length = length_of(grid.given, number), length_of(grid.generated, number)
        cells = grid.cells[group, :length, : given_length + 1, lane]
        own = links[grid.generated.offsets[number] : grid.generated.offsets[number + 1]]
        if not can_hold(given_length, length):
            log_likelihood[group, lane] = _keep_links(own, cells)
            continue
        _load(grid, number, own, fertilities, pair)
        for i in range(1, given_length + 1):
            pair.placed[i] = place_cept(tables, pair, i, 0.0)
        count = _climb(tables, pair, fertilities.hopeless, neighbours) if climbs else 0
        for j in range(length):
            own[j] = pair.a[j]
        score = _keep_links(own, cells)
        score += _count(tables, pair, fertilities, neighbours[:count], cells)
        for i in range(given_length + 1):
            score += pair.log_n[i, pair.fertility[i]] + pair.placed[i]
        log_likelihood[group, lane] = score
    return log_likelihood


@helper
def _keep_links(links: Array, cells: Array) -> float:
    """Make these links certain. Returns their sum of log t."""
    score = 0.0
    for j in range(len(links)):
        score += cells[j, links[j]]
        for i in range(cells.shape[1]):
            cells[j, i] = i == links[j]
    return score


@helper
def _load(grid: Grid, number: int, links: Array, fertilities: Fertilities, pair: Pair) -> None:
    group, lane = divmod(number, LANES)
    given_length, length = length_of(grid.given, number), len(links)
    pair.size[0], pair.size[1] = given_length, length
    for i in range(given_length + 1):
        pair.fertility[i], pair.first[i] = 0, END
        if i > 0:
            pair.word[i] = word_at(grid.given, number, i - 1, fertilities.given_class)
            pair.given_class[i] = fertilities.given_class[pair.word[i]]
        for phi in range(length + 1):
            if i == 0:
                pair.log_n[0, phi] = fertilities.log_null[length, phi]
            elif phi <= MAX_FERTILITY:
                pair.log_n[i, phi] = fertilities.log_n[pair.word[i], phi]
            else:
                pair.log_n[i, phi] = IMPOSSIBLE * (phi - MAX_FERTILITY)
    for j in range(length - 1, -1, -1):
        i, classes = links[j], fertilities.generated_class
        pair.generated_class[j] = classes[word_at(grid.generated, number, j, classes)]
        pair.a[j], pair.following[j], pair.first[i] = i, pair.first[i], j
        pair.fertility[i] += 1
        for column in range(given_length + 1):
            pair.log_t[j, column] = grid.cells[group, j, column, lane]


@helper
def _move(pair: Pair, j: int, i: int) -> None:
    old = pair.a[j]
    if pair.first[old] == j:
        pair.first[old] = pair.following[j]
    else:
        before = pair.first[old]
        while pair.following[before] != j:
            before = pair.following[before]
        pair.following[before] = pair.following[j]
    if pair.first[i] > j:
        pair.following[j], pair.first[i] = pair.first[i], j
    else:
        before = pair.first[i]
        while pair.following[before] < j:
            before = pair.following[before]
        pair.following[j], pair.following[before] = pair.following[before], j
    pair.a[j] = i
    pair.fertility[old] -= 1
    pair.fertility[i] += 1


@helper
def _change(pair: Pair, j: int, i: int, other: int) -> int:
    """Link j to i, and `other`, if any, to j's old place. Returns that place, which undoes it."""
    old = int(pair.a[j])
    for step in range(1 + (other >= 0)):
        _move(pair, other if step else j, old if step else i)
    return old


@helper
def _affected(tables: Any, pair: Pair, old: int, new: int) -> tuple[int, int, int, int]:
    """Two ranges of cepts, each from first to last, that do not overlap."""
    low, high = min(old, new), max(old, new)
    low_end = last_affected(tables, pair, low, high)
    return max(low, 1), low_end, max(high, low_end + 1), last_affected(tables, pair, high, low)


@helper
def _replace(tables: Any, pair: Pair, cepts: tuple[int, int, int, int], weight: float) -> float:
    """How much the placement score of these cepts exceeds what is stored for them."""
    gain, i = 0.0, cepts[0] if cepts[0] <= cepts[1] else cepts[2]
    while i <= max(cepts[1], cepts[3]):
        gain += place_cept(tables, pair, i, weight) - pair.placed[i]
        i = cepts[2] if i == cepts[1] else i + 1
    return gain


@helper
def _climb(tables: Any, pair: Pair, hopeless: float, neighbours: Array) -> int:
    """Take each word's best change until none helps. Lists the final alignment's neighbours."""
    given_length, length = pair.size[0], pair.size[1]
    log_t, log_n, phi = pair.log_t, pair.log_n, pair.fertility
    count, improved = 0, True
    while improved:
        count, improved = 0, False
        for j in range(length):
            old, best, best_gain = pair.a[j], -1, 1e-9
            leaving = log_n[old, phi[old] - 1] - log_n[old, phi[old]]
            # First the moves to each i, then the swaps with each later word.
            for choice in range(given_length + length - j):
                other = choice - given_length + j if choice > given_length else -1
                i = pair.a[other] if other >= 0 else choice
                if i == old:
                    continue
                gain = log_t[j, i] - log_t[j, old]
                if other >= 0:
                    gain += log_t[other, old] - log_t[other, i]
                else:
                    gain += leaving + log_n[i, phi[i] + 1] - log_n[i, phi[i]]
                if gain < -hopeless:
                    continue
                _change(pair, j, i, other)
                gain += _replace(tables, pair, _affected(tables, pair, old, i), 0.0)
                _change(pair, j, old, other)
                row = neighbours[count]
                row[0], row[1], row[2], row[3] = gain, j, i, other
                if gain > best_gain:
                    best, best_gain = count, gain
                count += 1
            if best >= 0:
                _change(pair, j, int(neighbours[best, 2]), int(neighbours[best, 3]))
                for i in range(1, given_length + 1):
                    pair.placed[i] = place_cept(tables, pair, i, 0.0)
                improved = True
    return count


@helper
def _count(
    tables: Any, pair: Pair, fertilities: Fertilities, neighbours: Array, posteriors: Array
) -> float:
    """Count the alignment once, then shift each neighbour's share to the events it changes.

    Returns the log of the neighbourhood's probability over the alignment's.
    """
    total = 1.0
    for row in neighbours:
        row[0] = np.exp(row[0])
        total += row[0]
    for i in range(pair.size[0] + 1):
        _count_fertility(pair, fertilities, i, 1.0)
    _replace(tables, pair, (1, pair.size[0], pair.size[0] + 1, 0), 1.0)
    for row in neighbours:
        weight, j, new, other = row[0] / total, int(row[1]), int(row[2]), int(row[3])
        if weight < _LEAST_COUNTED:
            continue
        old = _change(pair, j, new, other)
        cepts = _affected(tables, pair, old, new)
        for share in (weight, -weight):  # the neighbour, then the alignment
            _replace(tables, pair, cepts, share)
            _count_fertility(pair, fertilities, old, share)
            _count_fertility(pair, fertilities, new, share)
            posteriors[j, pair.a[j]] += share
            if other >= 0:
                posteriors[other, pair.a[other]] += share
            if share > 0:
                _change(pair, j, old, other)
    return float(np.log(total))


@helper
def _count_fertility(pair: Pair, fertilities: Fertilities, i: int, weight: float) -> None:
    phi = pair.fertility[i]
    if i == 0:
        fertilities.null_counts[0] += weight * max(pair.size[1] - 2 * phi, 0)
        fertilities.null_counts[1] += weight * phi
    else:
        fertilities.counts[pair.word[i], min(phi, MAX_FERTILITY)] += weight
