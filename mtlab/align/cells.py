"""The cell index: every (source token, target token) of the corpus knows its parameter's slot.

Each pair of words that occur together gets a slot once. All models and both directions then
read and write parameters by slot, with no hashing.
"""

import threading
import weakref
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mtlab.core import progress
from mtlab.core.bitext import Bitext
from mtlab.core.bits import prefetch
from mtlab.core.jit import helper, kernel
from mtlab.core.lanes import LANES
from mtlab.core.memory import large_array, memory_budget, scratch_file
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import parallel_map, thread_count

_CELLS_PER_BLOCK = 1 << 18
_CELLS_PER_JOB = 1 << 24


class Block(NamedTuple):
    """Consecutive pairs of similar lengths: the unit of work of an E-step."""

    source: Ragged
    target: Ragged
    slots: Array  # pair by pair, [source position, target position]


class CellIndex:
    """`bitext` holds the pairs that have two sides, ordered by length.

    `partners` lists, for each source word, the target words that it meets; a slot is a place in
    that list. Past the memory budget, the cells' slots are kept in a temporary file.
    """

    def __init__(self, bitext: Bitext) -> None:
        self.pair_numbers = _by_length(bitext)
        self.places = np.full(bitext.n_pairs, -1)  # of each original pair; -1 if it lacks a side
        self.places[self.pair_numbers] = np.arange(len(self.pair_numbers))
        self.bitext = bitext = bitext.take(self.pair_numbers)
        self.spans = _block_spans(bitext)
        self._starts = offsets_of(bitext.source.lengths * bitext.target.lengths)
        self._file, self._lock = None, threading.Lock()
        n_cells, room = int(self._starts[-1]), memory_budget() // 8 // 4
        with progress.task("Indexing", 2 * n_cells, "cells") as task:
            whole = _Occurrences(bitext, 0, bitext.n_pairs)
            self.partners = whole.partners(task)
            if n_cells <= 4 * room:
                self._slots = whole.slots(self.partners, task)
                return
            del whole
            self._file = scratch_file()
            weakref.finalize(self, self._file.close)
            for first, last in even_spans(self._starts, n_cells // room + 1):
                self._file.write(_Occurrences(bitext, first, last).slots(self.partners, task).data)

    def block(self, span: tuple[int, int]) -> Block:
        start, end = self._starts[span[0]], self._starts[span[1]]
        if self._file is None:
            slots = self._slots[start:end]
        else:
            slots = np.empty(end - start, np.int32)
            with self._lock:
                self._file.seek(4 * start)
                self._file.readinto(slots.data)
        return Block(self.bitext.source.slice(*span), self.bitext.target.slice(*span), slots)


def even_spans(work_before: Array, count: int) -> list[tuple[int, int]]:
    """Cut items into at most `count` spans of about equal work, given its running total."""
    cuts = np.searchsorted(work_before, np.linspace(0, work_before[-1], count + 1)[1:-1])
    return list(pairwise(sorted({0, *cuts.tolist(), len(work_before) - 1})))


def _by_length(bitext: Bitext) -> Array:
    source, target = bitext.source.lengths, bitext.target.lengths
    whole = np.flatnonzero((source > 0) & (target > 0))
    band = (10 * np.log(source[whole])).astype(np.int64)
    # Up one band and down the next, so that neighbours across a boundary are alike too.
    return whole[np.lexsort((target[whole] * (1 - 2 * (band % 2)), band))]


def _block_spans(bitext: Bitext) -> list[tuple[int, int]]:
    if bitext.n_pairs == 0:
        return []
    groups = np.arange(0, bitext.n_pairs, LANES)
    source = np.maximum.reduceat(bitext.source.lengths, groups).tolist()
    target = np.maximum.reduceat(bitext.target.lengths, groups).tolist()
    cuts, rows, columns = [0], 0, 0
    for start, own_rows, own_columns in zip(groups.tolist(), source, target, strict=True):
        rows, columns = max(rows, own_rows), max(columns, own_columns)
        if start > cuts[-1] and (start + LANES - cuts[-1]) * rows * columns > _CELLS_PER_BLOCK:
            cuts.append(start)
            rows, columns = own_rows, own_columns
    return list(pairwise([*cuts, bitext.n_pairs]))


class _Occurrences:
    """An inverted index of some pairs: for each source word, the target sentences beside it."""

    def __init__(self, bitext: Bitext, first: int, last: int) -> None:
        source, self.target = bitext.source.slice(first, last), bitext.target.slice(first, last)
        self.n_target_words = len(bitext.target_vocab)
        offsets = offsets_of(np.bincount(source.values, minlength=len(bitext.source_vocab)))
        self.places = Ragged(large_array(2 * len(source.values), np.int32).reshape(-1, 2), offsets)
        self.starts = offsets_of(source.lengths * self.target.lengths)
        self.work_before = offsets_of(_invert(source, self.target, self.places))
        jobs = max(4 * thread_count(), int(self.starts[-1]) // _CELLS_PER_JOB)
        self.spans = even_spans(self.work_before, jobs)

    def partners(self, task: progress.Task) -> Ragged:
        def find(span: tuple[int, int]) -> Ragged:
            places = self.places.slice(*span)
            most = np.minimum(np.diff(self.work_before[span[0] : span[1] + 1]), self.n_target_words)
            found = Ragged(np.empty(most.sum() + 1, np.int32), np.zeros_like(places.offsets))
            _find_partners(places, self.target, np.full(self.n_target_words, -1, np.int32), found)
            task.advance(int(self.work_before[span[1]] - self.work_before[span[0]]))
            return Ragged(found.values[: found.offsets[-1]].copy(), found.offsets)

        return Ragged.concatenate([Ragged.of([]), *parallel_map(find, self.spans)])

    def slots(self, partners: Ragged, task: progress.Task) -> Array:
        cells = Ragged(np.empty(self.starts[-1], np.int32), self.starts)

        def fill(span: tuple[int, int]) -> int:
            scratch = np.empty(self.n_target_words, np.int32)
            _fill_slots(span, self.places, self.target, partners, scratch, cells)
            return int(self.work_before[span[1]] - self.work_before[span[0]])

        for done in parallel_map(fill, self.spans):
            task.advance(done)
        return cells.values


@kernel
def _invert(source: Ragged, target: Ragged, places: Ragged) -> Array:
    """List each source word's (pair, position), and return its number of cells."""
    free = places.offsets.copy()
    cells = np.zeros(len(free) - 1, np.int64)
    for pair in range(len(source.offsets) - 1):
        for token in range(source.offsets[pair], source.offsets[pair + 1]):
            word = source.values[token]
            places.values[free[word], 0] = pair
            places.values[free[word], 1] = token - source.offsets[pair]
            free[word] += 1
            cells[word] += target.offsets[pair + 1] - target.offsets[pair]
    return cells


@helper
def length_of(sentences: Ragged, pair: int) -> int:
    return int(sentences.offsets[pair + 1] - sentences.offsets[pair])


@helper
def _prefetch_sentence(places: Ragged, place: int, target: Ragged) -> tuple[int, int]:
    """A word's places lie far apart, so ask early for one that comes a little later."""
    pair, position = places.values[min(place + 8, len(places.values) - 1)]
    prefetch(target.values, target.offsets[pair])
    prefetch(target.values, target.offsets[pair] + 16)
    return pair, position


@kernel
def _find_partners(places: Ragged, target: Ragged, met_by: Array, found: Ragged) -> None:
    count = 0
    for word in range(len(places.offsets) - 1):
        for place in range(places.offsets[word], places.offsets[word + 1]):
            _prefetch_sentence(places, place, target)
            pair = places.values[place, 0]
            for token in range(target.offsets[pair], target.offsets[pair + 1]):
                partner = np.uint32(target.values[np.uint64(token)])
                found.values[np.uint64(count)] = partner
                count += met_by[partner] != word  # no branch: it could not be predicted
                met_by[partner] = word
        found.offsets[word + 1] = count


@kernel
def _fill_slots(
    words: tuple[int, int],
    places: Ragged,
    target: Ragged,
    partners: Ragged,
    slot_of: Array,
    cells: Ragged,
) -> None:
    for word in range(*words):
        if places.offsets[word] == places.offsets[word + 1]:
            continue
        for slot in range(partners.offsets[word], partners.offsets[word + 1]):
            slot_of[partners.values[slot]] = slot
        for place in range(places.offsets[word], places.offsets[word + 1]):
            later, position = _prefetch_sentence(places, place, target)
            prefetch(cells.values, cells.offsets[later] + position * length_of(target, later))
            pair, position = places.values[place, 0], places.values[place, 1]
            start, length = target.offsets[pair], target.offsets[pair + 1] - target.offsets[pair]
            row = cells.offsets[pair] + position * length
            for column in range(length):
                partner = np.uint32(target.values[np.uint64(start + column)])
                cells.values[np.uint64(row + column)] = slot_of[partner]
