"""Signs that two files do not match as they should."""

from collections.abc import Iterator

import numpy as np

from mtlab.core.ragged import Array
from mtlab.corpora.languages import looks_swapped
from mtlab.text.corpus import Split

_WINDOW = 100
_FEWEST_PAIRS = 40
_SHIFTS = [shift for size in range(1, 11) for shift in (size, -size)]


def suspicions(split: Split, languages: tuple[str, str]) -> Iterator[str]:
    if looks_swapped(*split, languages):
        yield f"the {languages[0]} and {languages[1]} sides look swapped."
    if found := _first_shift(split):
        line, shift = found
        yield (
            f"from about line {line:,}, the {languages[1]} side looks shifted: its sentences "
            f"match in length those {abs(shift)} {'earlier' if shift > 0 else 'later'} "
            f"on the {languages[0]} side."
        )


def _first_shift(split: Split) -> tuple[int, int] | None:
    """Translations have like lengths. Look for a stretch where they do so only when shifted."""
    if len(split.source) < _FEWEST_PAIRS:
        return None
    source, target = (np.log1p(list(map(len, side))) for side in split)
    window = min(_WINDOW, len(source))
    starts = np.unique([*range(0, len(source) - window, window // 2), len(source) - window])
    places = starts[:, None] + np.arange(window)
    own = _standardized(source[places])

    def correlations(shift: int) -> Array:
        return np.asarray((own * _standardized(np.roll(target, -shift)[places])).mean(1))

    as_given, shifted = correlations(0), np.array(list(map(correlations, _SHIFTS)))
    is_suspect = (shifted.max(0) > 0.55) & (shifted.max(0) > as_given + 0.4)
    if not is_suspect.any():
        return None
    first = int(is_suspect.argmax())
    return int(starts[first]) + 1, _SHIFTS[int(shifted[:, first].argmax())]


def _standardized(rows: Array) -> Array:
    return np.asarray((rows - rows.mean(1, keepdims=True)) / (rows.std(1, keepdims=True) + 1e-6))
