"""From tokenised lines to word ids, at the speed of reading them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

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
    ids: defaultdict[str, int] = defaultdict(count().__next__)
    values, lengths = Spool(np.int32), Spool(np.int32)
    for words, block in parallel_map(_number_block, blocks):
        values.append(np.fromiter(map(ids.__getitem__, words), np.int32, len(words))[block.values])
        lengths.append(block.lengths)
    tokens, frequency = values.array(), np.zeros(len(ids), np.int64)
    pieces = [tokens[start:end] for start, end in chunks(len(tokens), _TOKENS_AT_ONCE)]
    for piece in pieces:
        frequency += np.bincount(piece, minlength=len(ids))
    by_frequency = np.argsort(-frequency, kind="stable")
    rank = np.empty(len(ids), np.int32)
    rank[by_frequency] = np.arange(len(ids))
    for piece in pieces:
        piece[:] = rank[piece]
    vocab = Vocab(np.array(list(ids), object)[by_frequency].tolist())
    return vocab, Ragged(tokens, offsets_of(lengths.array()))


def _number_block(lines: Sequence[str]) -> tuple[list[str], Ragged]:
    text = np.frombuffer("\n".join([*lines, ""]).encode(errors="surrogatepass"), np.uint8)
    most = len(text) // 2 + 1
    block = Ragged(np.empty(most, np.int32), np.zeros(len(lines) + 1, np.int64))
    spellings = Ragged(np.empty(len(text), np.uint8), np.zeros(most + 1, np.int32))
    table_size = 1 << 16
    while (n_words := _scan(text, np.zeros(table_size, np.int32), block, spellings)) < 0:
        table_size *= 8
    words = spellings.values[: spellings.offsets[n_words]].tobytes().decode(errors="surrogatepass")
    return words.split("\n")[:-1], block.slice(0, len(lines))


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
