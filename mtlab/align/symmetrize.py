"""One alignment from the two directions' (Och and Ney 2003; Koehn et al. 2005)."""

import numpy as np

from mtlab.align.names import HEURISTICS
from mtlab.core.errors import MtlabError, check_choice
from mtlab.core.jit import helper, kernel
from mtlab.core.links import Links
from mtlab.core.ragged import Array

_FORWARD, _REVERSE, _CHOSEN = 1, 2, 4
_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))
_INTERSECT, _UNION, _GROW_DIAG, _FINAL, _FINAL_AND = range(5)


def symmetrize(forward: Links, reverse: Links, method: str = "grow-diag-final-and") -> Links:
    """Combine the links of two directions. Both are source first."""
    if forward.n_pairs != reverse.n_pairs:
        raise MtlabError(f"The directions have {forward.n_pairs:,} and {reverse.n_pairs:,} lines.")
    if method in ("forward", "reverse"):
        return forward if method == "forward" else reverse
    check_choice("symmetrisation", method, HEURISTICS)
    side = int(max(forward.positions.max(initial=0), reverse.positions.max(initial=0))) + 3
    room = len(forward.positions) + len(reverse.positions)
    result = Links(np.empty((room, 2), np.int32), np.zeros_like(forward.offsets))
    marks, is_linked = np.zeros((side, side), np.uint8), np.zeros((2, side), np.bool_)
    _symmetrize((forward, reverse), HEURISTICS.index(method), marks, is_linked, result)
    return Links(result.positions[: result.offsets[-1]], result.offsets)


@kernel
def _symmetrize(
    both: tuple[Links, Links], method: int, marks: Array, is_linked: Array, result: Links
) -> None:
    """`marks` and `is_linked` are scratch space, indexed from 1 so that neighbours exist."""
    for pair in range(len(result.offsets) - 1):
        start = result.offsets[pair]
        union = result.positions[
            start : start + _merge(both, pair, marks, result.positions[start:])
        ]
        for s, t in union:
            if method == _UNION or marks[s, t] == _FORWARD | _REVERSE:
                _choose(s, t, marks, is_linked)
        if method >= _GROW_DIAG:
            _grow(union, marks, is_linked)
        if method >= _FINAL:
            for direction in (_FORWARD, _REVERSE):
                for s, t in union:
                    free = 2 - is_linked[0, s] - is_linked[1, t]
                    if marks[s, t] & direction and free >= (2 if method == _FINAL_AND else 1):
                        _choose(s, t, marks, is_linked)
        count = 0
        for s, t in union:
            if marks[s, t] & _CHOSEN:
                union[count, 0], union[count, 1] = s - 1, t - 1
                count += 1
            marks[s, t] = is_linked[0, s] = is_linked[1, t] = 0
        result.offsets[pair + 1] = start + count


@helper
def _merge(both: tuple[Links, Links], pair: int, marks: Array, union: Array) -> int:
    """Mark each direction's links, and list their union in rising order."""
    count = 0
    for direction in range(2):
        links = both[direction]
        for link in range(links.offsets[pair], links.offsets[pair + 1]):
            s, t = links.positions[link, 0] + 1, links.positions[link, 1] + 1
            if not marks[s, t]:
                place = count
                while place and (union[place - 1, 0], union[place - 1, 1]) > (s, t):
                    union[place, 0], union[place, 1] = union[place - 1, 0], union[place - 1, 1]
                    place -= 1
                union[place, 0], union[place, 1] = s, t
                count += 1
            marks[s, t] |= 1 << direction
    return count


@helper
def _grow(union: Array, marks: Array, is_linked: Array) -> None:
    growing = True
    while growing:
        growing = False
        for s, t in union:
            if marks[s, t] & _CHOSEN:
                for down, right in _NEIGHBOURS:
                    row, column = s + down, t + right
                    if marks[row, column] and not (is_linked[0, row] and is_linked[1, column]):
                        _choose(row, column, marks, is_linked)
                        growing = True


@helper
def _choose(s: int, t: int, marks: Array, is_linked: Array) -> None:
    marks[s, t] |= _CHOSEN
    is_linked[0, s] = is_linked[1, t] = True
