"""From tokenised lines to word ids, at the speed of reading them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, cycle

import numpy as np

from mtlab.core.jit import helper, kernel
from mtlab.core.memory import Spool
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import chunks, parallel_map
from mtlab.core.vocab import Vocab

_LINES_PER_JOB = 20_000
_TOKENS_AT_ONCE = 1 << 20
_SPACE, _TAB, _LINE_END = b" \t\n"


def number_words(lines: Sequence[str]) -> tuple[Vocab, Ragged]:
    """Split as `split_tokens` does, and number the words, the most frequent first."""
    return number_blocks(lines[start:end] for start, end in chunks(len(lines), _LINES_PER_JOB))


def number_blocks(blocks: Iterable[Sequence[str]]) -> tuple[Vocab, Ragged]:
    """The same for a stream of lists of lines. Past the memory budget, the ids go to disk."""
    return number_columns(([block] for block in blocks), 1)[0]


def number_columns(
    blocks: Iterable[Sequence[Sequence[str]]], width: int
) -> list[tuple[Vocab, Ragged]]:
    """The same for `width` texts that arrive together, each with a vocabulary of its own."""
    columns = [Column() for _ in range(width)]
    for column, (words, block) in zip(
        cycle(columns), parallel_map(_number_block, chain.from_iterable(blocks))
    ):
        column.add(words, block)
    return list(parallel_map(Column.finish, columns))


class Column:
    """One text, from blocks that are each numbered on their own."""

    def __init__(self) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__)
        self.tokens, self.lengths = Spool(np.int32), Spool(np.int32)

    def add(self, words: list[str], block: Ragged) -> None:
        ids = np.fromiter(map(self.ids.__getitem__, words), np.int32, len(words))
        self.tokens.append(ids.take(block.values))
        self.lengths.append(block.lengths)

    def finish(self) -> tuple[Vocab, Ragged]:
        tokens, n_words = self.tokens.array(), len(self.ids)
        pieces = [tokens[start:end] for start, end in chunks(len(tokens), _TOKENS_AT_ONCE)]
        frequency = np.zeros(n_words, np.int64)
        for piece in pieces:
            frequency += np.bincount(piece, minlength=n_words)
        by_frequency, rank = np.argsort(-frequency, kind="stable"), np.empty(n_words, np.int32)
        rank[by_frequency] = np.arange(n_words)
        for piece in pieces:
            piece[:] = rank.take(piece)
        vocab = Vocab(np.array(list(self.ids), object)[by_frequency].tolist())
        return vocab, Ragged(tokens, offsets_of(self.lengths.array()))


def _number_block(lines: Sequence[str]) -> tuple[list[str], Ragged]:
    return number_bytes(as_bytes(lines), len(lines))


def as_bytes(lines: Sequence[str]) -> Array:
    return np.frombuffer("\n".join([*lines, ""]).encode(errors="surrogatepass"), np.uint8)


def number_bytes(text: Array, n_lines: int) -> tuple[list[str], Ragged]:
    most = len(text) // 2 + 1
    block = Ragged(np.empty(most, np.int32), np.zeros(n_lines + 1, np.int64))
    spellings = Ragged(np.empty(len(text), np.uint8), np.zeros(most + 1, np.int32))
    table_size = 1 << 16
    while (n_words := _scan(text, np.zeros(table_size, np.int32), block, spellings)) < 0:
        table_size *= 8
    words = spellings.values[: spellings.offsets[n_words]].tobytes().decode(errors="surrogatepass")
    return words.split("\n")[:-1], block.slice(0, n_lines)


@kernel
def _scan(text: Array, table: Array, block: Ragged, spellings: Ragged) -> int:
    """Number the words in order of appearance. Returns how many, or -1 if `table` is too small."""
    mask = np.uint64(len(table) - 1)
    n_words = n_tokens = n_lines = start = 0
    code = np.uint64(0)
    for at in range(len(text)):
        byte = text[at]
        if byte > _SPACE or byte not in (_SPACE, _TAB, _LINE_END):
            code = (code + np.uint64(byte + 1)) * np.uint64(0x9E3779B97F4A7C15)
            continue
        if at > start:
            slot = code >> np.uint64(32) & mask
            while table[slot] and not _spells(spellings, table[slot] - 1, text, start, at):
                slot = slot + np.uint64(1) & mask
            if not table[slot]:
                end = spellings.offsets[n_words]
                for k in range(at - start):
                    spellings.values[end + k] = text[start + k]
                spellings.values[end + at - start] = _LINE_END
                n_words += 1
                spellings.offsets[n_words], table[slot] = end + at - start + 1, n_words
                if 2 * n_words > len(table):
                    return -1
            block.values[n_tokens] = table[slot] - 1
            n_tokens += 1
        if byte == _LINE_END:
            n_lines += 1
            block.offsets[n_lines] = n_tokens
        start, code = at + 1, np.uint64(0)
    return n_words


@helper
def _spells(spellings: Ragged, word: int, text: Array, start: int, end: int) -> bool:
    own = spellings.offsets[word]
    if spellings.offsets[word + 1] - own != end - start + 1:
        return False
    difference = 0
    for k in range(end - start):
        difference |= spellings.values[np.uint64(own + k)] ^ text[np.uint64(start + k)]
    return difference == 0
