"""Large tables in text form, such as ARPA files and Moses's tables, read as arrays."""

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.numbering import number_blocks
from mtlab.core.ragged import Array
from mtlab.text.files import PathLike, read_blocks


class Fields:
    """Every field of a file, words and numbers alike, as an id in one vocabulary."""

    def __init__(self, path: PathLike, kind: str) -> None:
        self.path, self.kind = path, kind
        self.vocab, self.lines = number_blocks(read_blocks(path))

    def fail(self, line: int, reason: str) -> MtlabError:
        """`line` counts from 0."""
        return MtlabError(f"{self.path}, line {line + 1}: not a valid {self.kind} ({reason}).")

    def require(self, holds: Array, lines: Array, reason: str) -> None:
        """`holds` has a row for each of `lines`."""
        if not holds.all():
            raise self.fail(int(lines[np.argwhere(~holds)[0, 0]]), reason)

    def numbers(self, ids: Array, lines: Array) -> Array:
        """Each distinct field is parsed once."""
        is_used = np.zeros(len(self.vocab), np.bool_)
        is_used[ids] = True
        values = np.zeros(len(self.vocab))
        values[is_used] = list(map(_number, self.vocab.decode(np.flatnonzero(is_used))))
        self.require(~np.isnan(result := values[ids]), lines, "expected a number")
        return np.asarray(result)


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        return np.nan
