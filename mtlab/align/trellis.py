"""Forward-backward and Viterbi for `mtlab.align.hmm`.

Forward-backward runs on LANES sentence pairs at once: each value in it is a vector with one
number for each pair (see `mtlab.core.lanes`).
"""

from typing import Any, NamedTuple

import numpy as np

from mtlab.align.cells import length_of
from mtlab.align.grids import Grid, longest, word_at
from mtlab.core.jit import allocating_helper, helper, kernel
from mtlab.core.lanes import LANES, everywhere, is_below, larger, vectors, zero_floats
from mtlab.core.ragged import Array, Ragged


class Jumps(NamedTuple):
    """near(d) = leaving[class of e_i', reach + d] arriving[class of f_j, reach + d]"""

    given_class: Array  # by word. Class 0 also serves position 0
    generated_class: Array
    leaving: Array
    arriving: Array
    far: float
    null: float  # p0
    uniform: float  # u


class JumpCounts(NamedTuple):
    leaving: Array
    arriving: Array
    far: Array  # [1]: per position that could have been reached


class _Transitions(NamedTuple):
    """For one group: p(i | i') = leaving[i', reach + d] arriving[j, reach + d] + evenly[i']."""

    leaving: Any
    arriving: Any
    evenly: Any
    far: Any  # the part of `evenly` that is not smoothing


class _Passed(NamedTuple):
    """What the forward pass leaves for the backward pass."""

    at: Any  # [j, i] P(the chain is at i | the first j words)
    arrivals: Any  # [j, i] P(word j jumps to i | the words before it)
    scales: Any  # [j] P(f_j | the words before it)
    staying: Any  # [j] p0 t(f_j | NULL)


@allocating_helper
def _new_transitions(grid: Grid, jumps: Jumps) -> tuple[_Transitions, _Transitions]:
    """The same memory as floats [..., lane] and as vectors."""
    _, rows, columns, _ = grid.cells.shape
    width = min(jumps.leaving.shape[1], 2 * columns - 1)
    both = zero_floats(2, columns)
    a, b, c, d = zero_floats(columns, width), zero_floats(rows, width), both[0], both[1]
    return _Transitions(a, b, c, d), _Transitions(vectors(a), vectors(b), vectors(c), vectors(d))


@helper
def _exchange(
    words: tuple[Ragged, Array], group: int, table: Array, rows: Array, is_counting: bool
) -> None:
    """Copy each word's row of a table by class into a group's `rows`, or add `rows` to it."""
    sentences, classes = words
    skip = (table.shape[1] - rows.shape[1]) // 2
    for pair in range(group * LANES, min((group + 1) * LANES, len(sentences.offsets) - 1)):
        lane = pair % LANES
        for position in range(length_of(sentences, pair)):
            own = table[classes[word_at(sentences, pair, position, classes)], skip:]
            for jump in range(rows.shape[1]):
                if is_counting:
                    own[jump] += rows[position, jump, lane]
                else:
                    rows[position, jump, lane] = own[jump]


@helper
def _prepare(
    grid: Grid, group: int, jumps: Jumps, both: tuple[_Transitions, _Transitions], length: Any
) -> None:
    floats, step = both
    width = step.leaving.shape[1]
    reach, skip = width // 2, (jumps.leaving.shape[1] - width) // 2
    columns = longest(grid.given_lengths, group) + 1
    for origin in range(columns):
        for jump in range(width):
            step.leaving[origin, jump] = everywhere(jumps.leaving[0, skip + jump])
    _exchange((grid.given, jumps.given_class), group, jumps.leaving, floats.leaving[1:], False)
    _exchange(
        (grid.generated, jumps.generated_class), group, jumps.arriving, floats.arriving, False
    )
    for origin in range(columns):
        total = jumps.far * length
        for i in range(max(1, origin - reach), min(columns, origin + reach + 1)):
            total += step.leaving[origin, i - origin + reach] * is_below(i - 1, length)
        scale = (1 - jumps.null) * (1 - jumps.uniform) / larger(total, 1e-20)
        for jump in range(width):
            step.leaving[origin, jump] *= scale
        step.far[origin] = scale * jumps.far
        step.evenly[origin] = step.far[origin] + (1 - jumps.null) * jumps.uniform / larger(
            length, 1
        )


@helper
def _forward(cells: Any, step: _Transitions, passed: _Passed) -> None:
    at, arrivals, scales, staying = passed
    columns, reach = len(step.evenly), step.leaving.shape[1] // 2
    at[0, 0] = everywhere(1)
    for j in range(len(staying)):
        anywhere = everywhere(0)
        for i in range(columns):
            anywhere += at[j, i] * step.evenly[i]
        total = at[j + 1, 0] = at[j, 0] * staying[j]
        for i in range(1, columns):
            arrival = anywhere
            for signed in range(max(0, i - reach), min(columns, i + reach + 1)):
                origin, jump = np.uint64(signed), np.uint64(i - signed + reach)
                arrival += at[j, origin] * step.leaving[origin, jump] * step.arriving[j, jump]
            at[j + 1, i] = arrival * cells[j, i] + at[j, i] * staying[j]
            arrivals[j, i] = arrival
            total += at[j + 1, i]
        scales[j], scale = total, 1 / total
        for i in range(columns):
            at[j + 1, i] *= scale


@helper
def _backward(cells: Any, step: _Transitions, passed: _Passed, scratch: Any, flows: Any) -> None:
    """Write the posteriors, and add the expected number of each jump to `flows`, if given."""
    at, arrivals, scales, staying = passed
    beta, onward = scratch[0], scratch[1]
    columns, reach = len(step.evenly), step.leaving.shape[1] // 2
    for i in range(columns):
        beta[i] = everywhere(1)
    for j in range(len(staying) - 1, -1, -1):
        scale = 1 / scales[j]
        anywhere = from_null = everywhere(0)
        for i in range(1, columns):
            onward[i] = cells[j, i] * beta[i] * scale
            anywhere += onward[i]
            cells[j, i] = arrivals[j, i] * onward[i]
        for origin in range(columns):
            here, stays = at[j, origin], staying[j] * scale * beta[origin]
            total = stays + step.evenly[origin] * anywhere
            for signed in range(max(1, origin - reach), min(columns, origin + reach + 1)):
                landing, jump = np.uint64(signed), np.uint64(signed - origin + reach)
                rest = step.leaving[origin, jump] * step.arriving[j, jump] * onward[landing]
                total += rest
                if flows is not None:
                    flows.leaving[origin, jump] += here * rest
                    flows.arriving[j, jump] += here * rest
            if flows is not None:
                flows.far[0] += here * step.far[origin] * anywhere
            from_null += here * stays
            beta[origin] = total
        cells[j, 0] = from_null


@helper
def _collect(grid: Grid, group: int, jumps: Jumps, flows: _Transitions, counts: JumpCounts) -> None:
    """Move a group's flows into the counts by class."""
    _exchange((grid.given, jumps.given_class), group, counts.leaving, flows.leaving[1:], True)
    _exchange((grid.generated, jumps.generated_class), group, counts.arriving, flows.arriving, True)
    width = flows.leaving.shape[1]
    skip = (counts.leaving.shape[1] - width) // 2
    for lane in range(LANES):
        counts.far[0] += flows.far[0, lane] / max(grid.given_lengths[group, lane], 1)
        for jump in range(width):
            counts.leaving[0, skip + jump] += flows.leaving[0, jump, lane]


@kernel
def forward_backward(
    grid: Grid, jumps: Jumps, row_scales: Array, counts: JumpCounts, stride: int
) -> None:
    """Turn the grid into posteriors. The product of a pair's `row_scales` is its likelihood."""
    cells, scales = vectors(grid.cells), vectors(row_scales)
    lengths, given_lengths = vectors(grid.lengths), vectors(grid.given_lengths)
    _, most_rows, most_columns = cells.shape
    both, (flow_floats, flows) = _new_transitions(grid, jumps), _new_transitions(grid, jumps)
    at = vectors(zero_floats(most_rows + 1, most_columns))
    arrivals = vectors(zero_floats(most_rows, most_columns))
    scratch = vectors(zero_floats(3, max(most_rows, most_columns)))
    for group in range(len(cells)):
        rows, columns = longest(grid.lengths, group), longest(grid.given_lengths, group) + 1
        _prepare(grid, group, jumps, both, given_lengths[group])
        leaving, arriving, evenly, far = both[1]
        step, staying = _Transitions(leaving, arriving, evenly[:columns], far), scratch[0, :rows]
        for j in range(rows):  # the weight of NULL: 1 in the lanes whose sentence has ended
            staying[j] = larger(cells[group, j, 0] * jumps.null, is_below(lengths[group], j + 1))
        passed = _Passed(at, arrivals, scales[group], staying)
        _forward(cells[group], step, passed)
        if group % stride:
            _backward(cells[group], step, passed, scratch[1:], None)
            continue
        for floats in (
            flow_floats.leaving.ravel(),
            flow_floats.arriving.ravel(),
            flow_floats.far[0],
        ):
            floats[:] = 0
        _backward(cells[group], step, passed, scratch[1:], flows)
        _collect(grid, group, jumps, flow_floats, counts)


@kernel
def viterbi(grid: Grid, jumps: Jumps) -> Array:
    """The most probable a_j of every generated token."""
    links = np.zeros(len(grid.generated.values), np.int64)
    cells, given_lengths = vectors(grid.cells), vectors(grid.given_lengths)
    _, most_rows, most_columns = cells.shape
    both = _new_transitions(grid, jumps)
    best, came_from = zero_floats(most_rows + 1, most_columns), zero_floats(most_rows, most_columns)
    best[0, 0] = 1
    for group in range(len(cells)):
        _prepare(grid, group, jumps, both, given_lengths[group])
        leaving, arriving, evenly, far = both[1]
        step = _Transitions(
            leaving, arriving, evenly[: longest(grid.given_lengths, group) + 1], far
        )
        rows = cells[group, : longest(grid.lengths, group)]
        _best_paths(rows, step, jumps.null, vectors(best), vectors(came_from))
        for pair in range(group * LANES, min((group + 1) * LANES, len(grid.given.offsets) - 1)):
            lane, length, i = pair % LANES, length_of(grid.generated, pair), 0
            for last in range(length_of(grid.given, pair) + 1):
                i = last if best[length, last, lane] > best[length, i, lane] else i
            for j in range(length - 1, -1, -1):
                if came_from[j, i, lane] >= 0:
                    links[grid.generated.offsets[pair] + j], i = i, int(came_from[j, i, lane])
    return links


@helper
def _best_paths(cells: Any, step: _Transitions, null: float, best: Any, came_from: Any) -> None:
    """best[j, i] is the best path's score after j words. It came from a position, or -1: NULL."""
    columns, reach = len(step.evenly), step.leaving.shape[1] // 2
    for j in range(len(cells)):
        far, far_origin = everywhere(0), everywhere(0)
        for origin in range(columns):
            far, far_origin = _better(
                far, far_origin, best[j, origin] * step.evenly[origin], origin
            )
        highest = everywhere(1e-37)
        for i in range(columns):
            top, top_origin = far, far_origin
            for signed in range(max(0, i - reach), min(columns, i + reach + 1)):
                at, jump = np.uint64(signed), np.uint64(i - signed + reach)
                chance = step.leaving[at, jump] * step.arriving[j, jump] + step.evenly[at]
                top, top_origin = _better(top, top_origin, best[j, at] * chance, signed)
            linked = top * cells[j, i] if i > 0 else everywhere(-1)
            unlinked = best[j, i] * null * cells[j, 0]
            best[j + 1, i], came_from[j, i] = _better(linked, top_origin, unlinked, -1)
            highest = larger(highest, best[j + 1, i])
        for i in range(columns):
            best[j + 1, i] /= highest


@helper
def _better(score: Any, label: Any, rival: Any, rival_label: int) -> tuple[Any, Any]:
    wins = is_below(score, rival)
    return larger(score, rival), label * (1 - wins) + wins * rival_label
