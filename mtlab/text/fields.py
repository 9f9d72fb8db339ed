"""Large tables in text form, such as ARPA files and Moses's tables, read as arrays."""

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.memory import Spool
from mtlab.core.numbering import Column, as_bytes, number_bytes
from mtlab.core.ragged import Array, Ragged
from mtlab.core.threads import parallel_map
from mtlab.text.decimals import PLACEHOLDER, spelling_of, values_of, without_decimals
from mtlab.text.files import PathLike, read_blocks


class Fields:
    """Every field of a file as an id in `vocab`. A decimal has a negative id instead."""

    def __init__(self, path: PathLike, kind: str) -> None:
        self.path, self.kind = path, kind
        column, decimals = Column(), Spool(np.int64)
        for words, block, own in parallel_map(_split, read_blocks(path)):
            column.add(words, block)
            decimals.append(own)
        self.vocab, self.lines = column.finish()
        self._decimals = decimals.array()
        is_decimal = self.lines.values == self.id_of(PLACEHOLDER)
        self.lines.values[is_decimal] = np.arange(-len(self._decimals), 0, dtype=np.int32)

    def id_of(self, word: str) -> int:
        """One that no field has, if the file lacks the word."""
        return self.vocab.ids.get(word, len(self.vocab))

    def fail(self, line: int, reason: str) -> MtlabError:
        """`line` counts from 0."""
        return MtlabError(f"{self.path}, line {line + 1}: not a valid {self.kind} ({reason}).")

    def require(self, holds: Array, lines: Array, reason: str) -> None:
        """`holds` has a row for each of `lines`."""
        if not holds.all():
            raise self.fail(int(lines[np.argwhere(~holds)[0, 0]]), reason)

    def words(self, ids: Array) -> Array:
        """The same fields as words: any decimals among them join the vocabulary."""
        if ids.min(initial=0) >= 0:
            return ids
        distinct, places = np.unique(self._decimals[ids[ids < 0]], return_inverse=True)
        spellings, result = list(map(spelling_of, distinct.tolist())), ids.copy()
        self.vocab = self.vocab.extended(spellings)
        result[ids < 0] = self.vocab.lookup(spellings)[places]
        return result

    def numbers(self, ids: Array, lines: Array) -> Array:
        values, is_decimal = np.empty(ids.shape), ids < 0
        values[is_decimal] = values_of(self._decimals[ids[is_decimal]])
        used = np.flatnonzero(np.bincount(others := ids[~is_decimal]))
        by_word = np.zeros(len(self.vocab))
        by_word[used] = list(map(_number, self.vocab.decode(used)))
        values[~is_decimal] = by_word[others]
        self.require(~np.isnan(values), lines, "expected a number")
        return values


def _split(lines: list[str]) -> tuple[list[str], Ragged, Array]:
    text, decimals = without_decimals(as_bytes(lines))
    return *number_bytes(text, len(lines)), decimals


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        return np.nan
