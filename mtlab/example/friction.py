"""Boundary friction: how badly the pieces of a recombined translation fit together."""

from collections.abc import Iterator

import numpy as np

from mtlab.core.ragged import Array, Ragged

_EDGE = -2  # beside the vocabulary's unknown word, which is -1


class Friction:
    def __init__(self, stored: Ragged, n_words: int) -> None:
        self._base = n_words - _EDGE
        self._seen = [np.sort(keys) for keys, _ in self._ngrams(stored)]

    def of(self, outputs: Ragged) -> Array:
        """For each output, how many of its 2-grams and 3-grams no stored translation has."""
        counts = np.zeros(outputs.n_rows)
        for seen, (keys, rows) in zip(self._seen, self._ngrams(outputs), strict=True):
            is_new = seen.take(np.searchsorted(seen, keys), mode="clip") != keys
            counts += np.bincount(rows, is_new, outputs.n_rows)
        return counts

    def _ngrams(self, text: Ragged) -> Iterator[tuple[Array, Array]]:
        """Each order's keys, and the row of each. The ends of a sentence count as words."""
        framed = text.framed(_EDGE, _EDGE)
        words, rows = framed.values.astype(np.int64) - _EDGE, framed.row_numbers()
        keys = words
        for more in (1, 2):
            keys = keys[:-1] * self._base + words[more:]
            is_inside = rows[more:] == rows[:-more]
            yield keys[is_inside], rows[more:][is_inside]
