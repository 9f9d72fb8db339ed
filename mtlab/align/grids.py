"""Between slots and grids: one gather and one scatter, shared by every model."""

from typing import NamedTuple

import numpy as np

from mtlab.align.cells import Block, length_of
from mtlab.core.bits import prefetch
from mtlab.core.jit import helper, kernel
from mtlab.core.lanes import LANES, aligned_zeros
from mtlab.core.ragged import Array, Ragged

FORWARD, REVERSE = 0, 1
_AHEAD = 64  # cells. Slots are scattered, so waiting for memory would take most of the time


class Grid(NamedTuple):
    """One direction of a block. Pair `p` is lane `p % LANES` of group `p // LANES`.

    `cells[group, j, i, lane]` holds t(f_j | e_i) before an E-step and P(a_j = i) after it, with
    j from 0 and i from 1. Column 0 is NULL. Outside a pair it holds 0, except that the rows past
    its end have 1 for NULL.
    """

    cells: Array
    given_lengths: Array  # [group, lane] l, as float32
    lengths: Array  # [group, lane] m, as float32
    given: Ragged
    generated: Ragged


class Probabilities(NamedTuple):
    pairs: Array  # [slot, direction]
    target_null: Array  # t(target word | NULL), for the forward direction
    source_null: Array


class CellCounts(NamedTuple):
    """The expected links of one block."""

    slots: Array
    values: Array  # [slot, direction]; one column where both directions share their counts


def gather(block: Block, probabilities: Probabilities) -> tuple[Grid, Grid]:
    n_pairs = block.source.n_rows
    n_groups = -(-n_pairs // LANES)
    lengths = np.zeros((2, n_groups * LANES), np.float32)
    lengths[:, :n_pairs] = block.source.lengths, block.target.lengths
    source, target = lengths.reshape(2, n_groups, LANES)
    longest_source, longest_target = int(source.max()), int(target.max())
    forward, reverse = (
        aligned_zeros(n_groups * rows, given + 1).reshape(n_groups, rows, given + 1, LANES)
        for rows, given in ((longest_target, longest_source), (longest_source, longest_target))
    )
    _gather_pairs(block, probabilities.pairs, forward, reverse)
    _gather_null(block.target, probabilities.target_null, forward)
    _gather_null(block.source, probabilities.source_null, reverse)
    return (
        Grid(forward, source, target, block.source, block.target),
        Grid(reverse, target, source, block.target, block.source),
    )


def scatter(block: Block, grids: tuple[Grid, Grid], joint: bool, least: float) -> CellCounts:
    """The posteriors above `least`; with `joint`, their products (Liang et al. 2006)."""
    room = len(block.slots) + 1
    counts = CellCounts(np.empty(room, np.int32), np.empty((room, 2 - joint), np.float32))
    used = _scatter(block, grids[FORWARD].cells, grids[REVERSE].cells, least, counts)
    return CellCounts(counts.slots[:used], counts.values[:used])


@kernel
def by_token(values: Array, sentences: Ragged) -> Array:
    """From [group, j, lane] to one value for each token of the sentences."""
    result = np.empty(len(sentences.values), values.dtype)
    for pair in range(len(sentences.offsets) - 1):
        for j in range(length_of(sentences, pair)):
            result[sentences.offsets[pair] + j] = values[pair // LANES, j, pair % LANES]
    return result


@helper
def word_at(sentences: Ragged, pair: int, position: int, by_word: Array) -> int:
    """A word's id, for a table whose last entry serves the words that training did not see."""
    return min(int(sentences.values[sentences.offsets[pair] + position]), len(by_word) - 1)


@helper
def longest(lengths: Array, group: int) -> int:
    most = 0
    for lane in range(LANES):
        most = max(most, int(lengths[group, lane]))
    return most


@kernel
def add_counts(counts: CellCounts, totals: Array) -> None:
    last = len(counts.slots) - 1
    for entry in range(last + 1):
        prefetch(totals, counts.slots[np.uint64(min(entry + _AHEAD, last))])
        slot = np.uint32(counts.slots[entry])
        totals[slot, FORWARD] += counts.values[entry, FORWARD]
        if totals.shape[1] > 1:
            totals[slot, REVERSE] += counts.values[entry, REVERSE]


@kernel
def _gather_pairs(block: Block, pairs: Array, forward: Array, reverse: Array) -> None:
    cell, last = 0, len(block.slots) - 1
    for pair in range(len(block.source.offsets) - 1):
        group, lane = pair // LANES, np.uint64(pair % LANES)
        ahead, back = forward[group], reverse[group]
        for s in range(length_of(block.source, pair)):
            for t in range(length_of(block.target, pair)):
                prefetch(pairs, block.slots[np.uint64(min(cell + _AHEAD, last))])
                slot = np.uint32(block.slots[np.uint64(cell)])
                ahead[t, s + 1, lane], back[s, t + 1, lane] = (
                    pairs[slot, FORWARD],
                    pairs[slot, REVERSE],
                )
                cell += 1


@kernel
def _gather_null(generated: Ragged, null: Array, cells: Array) -> None:
    for pair in range(len(cells) * LANES):
        group, lane = divmod(pair, LANES)
        length = length_of(generated, pair) if pair < len(generated.offsets) - 1 else 0
        for j in range(length):
            cells[group, j, 0, lane] = null[generated.values[generated.offsets[pair] + j]]
        for j in range(length, cells.shape[1]):
            cells[group, j, 0, lane] = 1


@kernel
def _scatter(block: Block, forward: Array, reverse: Array, least: float, counts: CellCounts) -> int:
    joint = counts.values.shape[1] == 1
    cell = used = np.uint64(0)
    for pair in range(len(block.source.offsets) - 1):
        group, lane = pair // LANES, np.uint64(pair % LANES)
        ahead, back = forward[group], reverse[group]
        for s in range(length_of(block.source, pair)):
            for t in range(length_of(block.target, pair)):
                first, second = ahead[t, s + 1, lane], back[s, t + 1, lane]
                counts.slots[used] = block.slots[cell]
                if joint:
                    counts.values[used, 0] = first * second
                    used += np.uint64(first * second > least)
                else:
                    counts.values[used, FORWARD], counts.values[used, REVERSE] = first, second
                    used += np.uint64(first + second > least)
                cell += np.uint64(1)
    return int(used)
