"""All phrase pairs that are consistent with the links (Koehn et al. 2003).

A pair is consistent if it holds a link and no link leaves it.
"""

import numpy as np

from mtlab.core import progress
from mtlab.core.bitext import Bitext
from mtlab.core.jit import helper, kernel
from mtlab.core.links import Links
from mtlab.core.ragged import Array
from mtlab.core.threads import chunks, parallel_map
from mtlab.phrase.table import DISCONTINUOUS, MAX_PHRASE_LENGTH, MONOTONE, SWAP

OCCURRENCE = np.dtype(
    [
        ("source_start", "i4"),  # starts are places in the whole text
        ("target_start", "i4"),
        ("source_length", "u1"),
        ("target_length", "u1"),
        ("to_previous", "u1"),  # orientations
        ("to_next", "u1"),
    ]
)
_PAIRS_PER_JOB = 1000


def extract(bitext: Bitext, links: Links, max_length: int = MAX_PHRASE_LENGTH) -> Array:
    """One OCCURRENCE for each consistent pair of spans."""
    offsets, jobs = (
        (bitext.source.offsets, bitext.target.offsets),
        chunks(bitext.n_pairs, _PAIRS_PER_JOB),
    )

    def work(span: tuple[int, int], room: Array) -> int:
        sides = [int(np.diff(side[span[0] : span[1] + 1]).max()) + 2 for side in offsets]
        return _extract(span, offsets, links, max_length, np.zeros(sides, np.bool_), room)

    with progress.task("Extracting phrases", bitext.n_pairs, "pairs") as task:
        # Counting them first is quicker than joining the jobs' results.
        counts = list(parallel_map(lambda span: work(span, np.empty(0, OCCURRENCE)), jobs))
        found = np.empty(sum(counts), OCCURRENCE)
        rooms = zip(jobs, np.split(found, np.cumsum(counts)[:-1]), strict=True)
        for (first, last), _ in zip(jobs, parallel_map(lambda job: work(*job), rooms), strict=True):
            task.advance(last - first)
    return found


@helper
def _orientation(continues: bool, swaps: bool) -> int:
    if continues == swaps:
        return DISCONTINUOUS
    return MONOTONE if continues else SWAP


@kernel
def _extract(
    span: tuple[int, int],
    offsets: tuple[Array, Array],
    links: Links,
    max_length: int,
    is_link: Array,
    found: Array,
) -> int:
    """Returns how many there are, even past the room in `found`. Positions count from 1 here."""
    count = 0
    targets_of, sources_of = (
        np.empty((is_link.shape[0], 2), np.int64),
        np.empty((is_link.shape[1], 2), np.int64),
    )
    for pair in range(*span):
        n_source = offsets[0][pair + 1] - offsets[0][pair]
        n_target = offsets[1][pair + 1] - offsets[1][pair]
        own_links = links.positions[links.offsets[pair] : links.offsets[pair + 1]]
        _mark(own_links, n_source, n_target, is_link, True)
        _linked_ranges(own_links, 0, targets_of[: n_source + 2])
        _linked_ranges(own_links, 1, sources_of[: n_target + 2])
        for first in range(1, n_target + 1):
            low, high = n_source + 1, 0
            for last in range(first, min(first + max_length, n_target + 1)):
                low, high = min(low, sources_of[last, 0]), max(high, sources_of[last, 1])
                if high == 0 or high - low >= max_length:
                    continue
                if not _stays_within(targets_of, low, high, first, last):
                    continue
                # Unlinked source words at either edge give further pairs.
                for start in range(low, max(high - max_length, 0), -1):
                    if start < low and targets_of[start, 1]:
                        break
                    for end in range(high, min(start + max_length, n_source + 1)):
                        if end > high and targets_of[end, 1]:
                            break
                        if count < len(found):
                            found[count].source_start = offsets[0][pair] + start - 1
                            found[count].target_start = offsets[1][pair] + first - 1
                            _describe(found[count], (start, end), (first, last), is_link)
                        count += 1
        _mark(own_links, n_source, n_target, is_link, False)
    return count


@helper
def _mark(links: Array, n_source: int, n_target: int, is_link: Array, value: bool) -> None:
    """Virtual links sit before the start and after the end of the pair."""
    is_link[0, 0] = is_link[n_source + 1, n_target + 1] = value
    for link in range(len(links)):
        is_link[links[link, 0] + 1, links[link, 1] + 1] = value


@helper
def _linked_ranges(links: Array, side: int, ranges: Array) -> None:
    """For each position of one side, the lowest and highest it links to; highest 0 if none."""
    for position in range(len(ranges)):
        ranges[position, 0], ranges[position, 1] = 1 << 30, 0
    for link in range(len(links)):
        own, other = links[link, side] + 1, links[link, 1 - side] + 1
        ranges[own, 0], ranges[own, 1] = min(ranges[own, 0], other), max(ranges[own, 1], other)


@helper
def _stays_within(targets_of: Array, low: int, high: int, first: int, last: int) -> bool:
    for position in range(low, high + 1):
        if targets_of[position, 0] < first or targets_of[position, 1] > last:
            return False
    return True


@helper
def _describe(
    occurrence: np.record, source: tuple[int, int], target: tuple[int, int], is_link: Array
) -> None:
    (start, end), (first, last) = source, target
    occurrence.source_length, occurrence.target_length = end - start + 1, last - first + 1
    occurrence.to_previous = _orientation(
        is_link[start - 1, first - 1], is_link[end + 1, first - 1]
    )
    occurrence.to_next = _orientation(is_link[end + 1, last + 1], is_link[start - 1, last + 1])
