"""Between slots and grids: one gather and one scatter, shared by every model."""

from typing import NamedTuple

import numpy as np

from mtlab.align.cells import Block
from mtlab.core.jit import helper, kernel
from mtlab.core.lanes import LANES, aligned_zeros
from mtlab.core.ragged import Array, Ragged

FORWARD, REVERSE = 0, 1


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
    used = _scatter(block, grids[FORWARD].cells, grids[REVERSE].cells, np.float32(least), counts)
    return CellCounts(counts.slots[:used], counts.values[:used])


def by_token(values: Array, sentences: Ragged) -> Array:
    """From [group, j, lane] to one value for each token of the sentences."""
    rows = values.transpose(0, 2, 1).reshape(-1, values.shape[1])[: sentences.n_rows]
    return np.asarray(rows[np.arange(values.shape[1]) < sentences.lengths[:, None]])


@helper
def length_of(sentences: Ragged, pair: int) -> int:
    return int(sentences.offsets[pair + 1] - sentences.offsets[pair])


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
    for entry in range(len(counts.slots)):
        for column in range(totals.shape[1]):
            totals[np.uint32(counts.slots[entry]), column] += counts.values[entry, column]


@kernel
def _gather_pairs(block: Block, pairs: Array, forward: Array, reverse: Array) -> None:
    cell = 0
    for pair in range(len(block.source.offsets) - 1):
        group, lane = divmod(pair, LANES)
        for s in range(length_of(block.source, pair)):
            for t in range(length_of(block.target, pair)):
                slot = np.uint32(block.slots[cell])
                forward[group, t, s + 1, lane] = pairs[slot, FORWARD]
                reverse[group, s, t + 1, lane] = pairs[slot, REVERSE]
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
    cell = used = 0
    for pair in range(len(block.source.offsets) - 1):
        group, lane = divmod(pair, LANES)
        for s in range(length_of(block.source, pair)):
            for t in range(length_of(block.target, pair)):
                ahead, back = forward[group, t, s + 1, lane], reverse[group, s, t + 1, lane]
                counts.slots[used] = block.slots[cell]
                if joint:
                    counts.values[used, 0] = ahead * back
                    used += ahead * back > least
                else:
                    counts.values[used, FORWARD], counts.values[used, REVERSE] = ahead, back
                    used += ahead + back > least
                cell += 1
    return used
