"""Word links and attention weights, drawn in characters."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len

from mtlab.core.links import Link
from mtlab.core.ragged import Array
from mtlab.report.units import printable

_SHADES = [". ", "░░", "▒▒", "▓▓", "██"]


def link_grid(source: Sequence[str], target: Sequence[str], links: Iterable[Link]) -> list[str]:
    """Source words down the side, and target words along the top."""
    linked = set(links)
    return _grid(source, target, lambda i, j: "# " if (i, j) in linked else ". ")


def heat_map(source: Sequence[str], target: Sequence[str], attention: Array) -> list[str]:
    """Target words down the side. The shades start at weights of 0.1, 0.3, 0.5 and 0.7."""
    shades = (5 * attention + 0.5).astype(int).clip(0, len(_SHADES) - 1)
    return _grid(target, source, lambda j, i: _SHADES[shades[j, i]])


def _grid(side: Sequence[str], top: Sequence[str], cell: Callable[[int, int], str]) -> list[str]:
    side, top = list(map(printable, side)), list(map(printable, top))
    margin = max(map(cell_len, side), default=0) + 1

    def padded(text: str, width: int) -> str:
        return text + " " * (width - cell_len(text))

    upwards = zip_longest(*(word[::-1] for word in top), fillvalue="")
    lines = [" " * margin + "".join(padded(c, 2) for c in row) for row in reversed(list(upwards))]
    for row, word in enumerate(side):
        lines.append(padded(word, margin) + "".join(cell(row, n) for n in range(len(top))))
    return [line.rstrip() for line in lines]
