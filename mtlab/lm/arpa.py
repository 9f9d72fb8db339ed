"""ARPA files, in and out.

Words that would be misread there (a literal `<s>`, `</s>` or `<unk>`, or a carriage return) are
written with numeric character references. All other words are written as they are.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mtlab.core import progress
from mtlab.core.grouping import sort_keys
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import chunks, parallel_map
from mtlab.core.vocab import Vocab
from mtlab.lm.model import LOWEST, N_MARKS, NO_CONTEXT, NgramModel
from mtlab.text.fields import Fields
from mtlab.text.files import PathLike
from mtlab.text.writing import write_bytes

_MARKS = ["<unk>", "<s>", "</s>"]
_TO_ESCAPE = re.compile(r"^<(?=(?:unk|/?s)>$)|\r|&(?=#(?:60|13|38);)")
_ESCAPED = re.compile(r"&#(60|13|38);")
_COUNT = re.compile(r"ngram ?\d+ ?= ?(\d{1,12})")
_BYTES_PER_JOB = 1 << 24
_NUMBER_BYTES = 16
_TAB, _SPACE, _LINE_END, _MINUS, _POINT, _ZERO = b"\t \n-.0"


def escape(word: str) -> str:
    return _TO_ESCAPE.sub(lambda match: f"&#{ord(match[0])};", word)


def write_arpa(model: NgramModel, path: PathLike) -> None:
    with progress.task("Writing the ARPA file", len(model.word), "n-grams") as task:
        write_bytes(path, _arpa_text(model, task))


def read_arpa(path: PathLike) -> NgramModel:
    fields = Fields(path, "ARPA file")
    sections = _sections(fields)
    offsets, unigram_lines = fields.lines.offsets, sections[0]
    fields.require(fields.lines.lengths[unigram_lines] > 1, unigram_lines, "expected a word")
    listed = fields.words(fields.lines.values[offsets[unigram_lines] + 1])
    spellings = Vocab(_MARKS).extended(fields.vocab.decode(listed))
    n_words = len(spellings)
    keys: list[Array] = []  # by order, sorted: the context's number in its order, and the word
    columns = []
    for n, lines in enumerate(sections, 1):
        ids, log_prob, backoff = _rows(fields, lines, n)
        words = spellings.lookup(fields.vocab.words).astype(np.int64)[ids]
        fields.require(words >= 0, lines, "a word is not among the 1-grams")
        key = words[:, 0]
        for known, word in zip(keys, words.T[1:], strict=True):
            context, order = np.empty_like(key), sort_keys(key)[0]  # sorted, they stay in the cache
            context[order] = np.searchsorted(known, key[order])
            fields.require(np.append(known, -1)[context] == key, lines, "its context is missing")
            key = context * n_words + word
        order, is_first = sort_keys(key)
        fields.require(is_first, lines[order], "this n-gram is listed twice")
        key, numbers = key[order], np.array([log_prob[order], backoff[order]], np.float32)
        if n == 1:  # marks that the file lacks are impossible words
            complete = np.repeat(np.array([[LOWEST], [0]], np.float32), n_words, axis=1)
            complete[:, key] = numbers
            key, numbers = np.arange(n_words), complete
        first = sum(map(len, keys[:-1])) if keys else NO_CONTEXT
        columns.append((*np.array([key // n_words + first, key % n_words], np.int32), *numbers))
        keys.append(key)
    vocab = Vocab(_ESCAPED.sub(lambda m: chr(int(m[1])), w) for w in spellings.words[N_MARKS:])
    return NgramModel(vocab, list(map(len, keys)), *map(np.concatenate, zip(*columns, strict=True)))


def _sections(fields: Fields) -> list[Array]:
    """The lines of each order's n-grams."""
    lines = fields.lines
    filled, single = np.flatnonzero(lines.lengths), np.flatnonzero(lines.lengths == 1)

    def find(heading: str, after: int) -> int:
        """As a place in `filled`."""
        is_heading = lines.values[lines.offsets[single]] == fields.id_of(heading)
        places = np.searchsorted(filled, single[is_heading])
        if not (places > after).any():
            raise fields.fail(max(lines.n_rows - 1, 0), f"the file ends without {heading}")
        return int(places[places > after][0])

    data = find("\\data\\", -1)
    headings, promised = [find("\\1-grams:", data)], []
    for line in filled[data + 1 : max(headings[0], data + 2)]:
        words = fields.words(lines.row(line))
        if not (match := _COUNT.fullmatch(" ".join(fields.vocab.decode(words)))):
            raise fields.fail(line, "expected a count such as 'ngram 1=100'")
        promised.append(int(match[1]))
    for n, count in enumerate(promised, 1):
        headings.append(
            find("\\end\\" if n == len(promised) else f"\\{n + 1}-grams:", headings[-1])
        )
        if (found := headings[-1] - headings[-2] - 1) != count:
            raise fields.fail(filled[headings[-1]], f"{count} {n}-grams promised, {found} found")
    return [filled[start + 1 : end] for start, end in pairwise(headings)]


def _rows(fields: Fields, lines: Array, n: int) -> tuple[Array, Array, Array]:
    values, starts, lengths = (
        fields.lines.values,
        fields.lines.offsets[lines],
        fields.lines.lengths[lines],
    )
    expected = f"expected a probability and {progress.counted(n, 'word')}"
    fields.require((lengths == n + 1) | (lengths == n + 2), lines, expected)
    has_backoff = lengths == n + 2
    numbers = fields.numbers(
        values[np.column_stack([starts, starts + has_backoff * (n + 1)])], lines
    )
    fields.require(numbers < -LOWEST, lines, "expected logarithms of probabilities")
    log_prob, backoff = np.maximum(numbers, LOWEST).T
    words = fields.words(values[starts[:, None] + np.arange(1, n + 1)])
    return words, log_prob, backoff * has_backoff


def _arpa_text(model: NgramModel, task: progress.Task) -> Iterator[bytes | memoryview]:
    encoded = [word.encode() for word in (*_MARKS, *map(escape, model.vocab.words))]
    spellings = Ragged(
        np.frombuffer(b"".join(encoded), np.uint8), offsets_of(list(map(len, encoded)))
    )
    order = len(model.sizes)
    line_bytes = 2 * _NUMBER_BYTES + order * (int(spellings.lengths.max()) + 1)
    arrays = model.context, model.word, model.log_prob, model.backoff

    def format_lines(job: tuple[int, int, int]) -> Array:
        text = np.empty((job[1] - job[0]) * line_bytes, np.uint8)
        return text[: _format(arrays, spellings, job, job[2] < order, text)]

    yield b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % row for row in enumerate(model.sizes, 1))
    for n, (first, last) in enumerate(pairwise(offsets_of(model.sizes).tolist()), 1):
        yield b"\n\\%d-grams:\n" % n
        spans = chunks(last - first, _BYTES_PER_JOB // line_bytes + 1)
        jobs = [(first + start, first + end, n) for start, end in spans]
        for (start, end), text in zip(spans, parallel_map(format_lines, jobs), strict=True):
            yield text.data
            task.advance(end - start)
    yield b"\n\\end\\\n"


@kernel
def _format(
    model: tuple[Array, Array, Array, Array],
    spellings: Ragged,
    job: tuple[int, int, int],
    has_backoff: bool,
    text: Array,
) -> int:
    (context, word, log_prob, backoff), (first, last, n) = model, job
    words, size = np.empty(n, np.int64), 0
    for ngram in range(first, last):
        size, part = _put_number(text, size, log_prob[ngram]), ngram
        for k in range(n - 1, -1, -1):
            words[k], part = word[part], context[part]
        for k in range(n):
            text[size] = _SPACE if k else _TAB
            for at in range(spellings.offsets[words[k]], spellings.offsets[words[k] + 1]):
                size += 1
                text[np.uint64(size)] = spellings.values[np.uint64(at)]
            size += 1
        if has_backoff:
            text[size] = _TAB
            size = _put_number(text, size + 1, backoff[ngram])
        text[size] = _LINE_END
        size += 1
    return size


@helper
def _put_number(text: Array, size: int, value: float) -> int:
    """With six decimals. Returns the new size."""
    millionths = np.uint64(min(999.0, abs(value)) * 1e6 + 0.5)
    text[size] = _MINUS if value < 0 and millionths else _ZERO
    if not millionths:
        return size + 1
    width = 8 if millionths < 10**7 else 9 if millionths < 10**8 else 10
    size += (value < 0) + width
    for place in range(1, width + 1):
        if place == 7:
            text[size - place] = _POINT
        else:
            text[size - place] = _ZERO + np.int64(millionths % np.uint64(10))
            millionths //= np.uint64(10)
    return size
