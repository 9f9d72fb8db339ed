"""TinySegmenter's model (Kudo 2008), applied to many texts at once.

It cuts between two characters if a sum of weights is positive. The weights are the `tinysegmenter`
package's. Its own loop looks up 42 of them for each character, which takes several times as long.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from tinysegmenter import TinySegmenter

from mtlab.core.ragged import Array, offsets_of

# What each table of weights looks at. The cut would fall between the characters w3 and w4. c1 to c6
# are the characters' types, and p1 to p3 the last three decisions.
_TEMPLATES = {
    **{
        f"{name}{kind.upper()}{n}": [f"{kind}{n + shift + k}" for k in range(width)]
        for kind in "wc"
        for name, count, shift, width in (("U", 6, 0, 1), ("B", 3, 1, 2), ("T", 4, 0, 3))
        for n in range(1, count + 1)
    },
    **{f"UP{n}": [f"p{n}"] for n in (1, 2, 3)},
    **{f"BP{n}": [f"p{n}", f"p{n + 1}"] for n in (1, 2)},
    **{f"UQ{n}": [f"p{n}", f"c{n}"] for n in (1, 2, 3)},
    **{
        f"{name}Q{n}": [decision, *(f"c{first + shift + k}" for k in range(width))]
        for name, first, width in (("B", 2, 2), ("T", 1, 3))
        for n, (decision, shift) in enumerate([("p2", 0), ("p2", 1), ("p3", 0), ("p3", 1)], 1)
    },
}
_CHARACTERS_AT_ONCE = 1 << 17
_DECISIONS = "UOB"  # none yet, no cut, a cut
_BEFORE, _AFTER = ["B2", "B1"], ["E1", "E2"]
_SYMBOL = re.compile(r"[BE]\d|.")


class Segmenter:
    def __init__(self) -> None:
        self._model = TinySegmenter()
        self._weights = {name: self._table(name) for name in _TEMPLATES}

    def __call__(self, texts: Sequence[str]) -> list[set[int]]:
        """For each text, the positions before which it is cut."""
        if not texts:
            return []
        if len(texts) > 1 and sum(map(len, texts)) > _CHARACTERS_AT_ONCE:
            return self(texts[: len(texts) // 2]) + self(texts[len(texts) // 2 :])
        verdicts, results = self._verdicts(texts).tobytes(), []
        for start, end in pairwise(offsets_of([len(text) + 4 for text in texts]).tolist()):
            cuts, history = set(), 0
            for position, row in enumerate(range(27 * start, 27 * (end - 5), 27), 1):
                is_cut = verdicts[row + history]
                history = history % 9 * 3 + 1 + is_cut
                if is_cut:
                    cuts.add(position)
            results.append(cuts)
        return results

    def _verdicts(self, texts: Sequence[str]) -> Array:
        """[window of six characters, p1, p2, p3]: whether to cut, after any three decisions."""
        # Two lone surrogates on either side of a text stand for its edges.
        framed = "".join(f"\ud800\ud801{text}\ud802\ud803" for text in texts)
        codes = np.frombuffer(f"{framed} ".encode("utf-32-le", "surrogatepass"), np.uint32)
        distinct, numbers = np.unique(codes, return_inverse=True)
        edges = dict(zip(range(0xD800, 0xD804), _BEFORE + _AFTER, strict=True))
        symbols = {
            "w": [edges.get(code) or chr(code) for code in distinct.tolist()],
            "c": [self._model._ctype(chr(code)) for code in distinct.tolist()],
            "p": list(_DECISIONS),
        }
        size = len(codes) - 5
        values = {f"p{n + 1}": own[None] for n, own in enumerate(np.ix_(*[range(3)] * 3))}
        for n in range(6):
            values[f"w{n + 1}"] = values[f"c{n + 1}"] = numbers[n : n + size, None, None, None]
        sums: dict[tuple[int, ...], Array] = {}  # by shape, since most need no history
        for name, (alphabets, table) in self._weights.items():
            places = (
                np.array([alphabet.get(s, 0) for s in symbols[slot[0]]])[values[slot]]
                for slot, alphabet in zip(_TEMPLATES[name], alphabets, strict=True)
            )
            weights = table[tuple(places)]
            sums[weights.shape] = sums.get(weights.shape, 0) + weights
        return np.asarray(sum(sums.values()) + self._model._BIAS > 0)

    def _table(self, name: str) -> tuple[list[dict[str, int]], Array]:
        """Each slot numbers its own symbols from 1. At 0, for any other symbol, weights are 0."""
        width = len(_TEMPLATES[name])
        entries = [(_SYMBOL.findall(key), w) for key, w in getattr(self._model, f"_{name}").items()]
        entries = [(key, weight) for key, weight in entries if len(key) == width]
        alphabets = [
            {symbol: n for n, symbol in enumerate({key[slot] for key, _ in entries}, 1)}
            for slot in range(width)
        ]
        table = np.zeros([len(alphabet) + 1 for alphabet in alphabets], np.int32)
        for key, weight in entries:
            table[tuple(map(dict.get, alphabets, key))] = weight
        return alphabets, table
