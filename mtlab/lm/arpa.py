"""ARPA files, in and out.

Words that would be misread there (a literal `<s>`, `</s>` or `<unk>`, or a carriage return) are
written with numeric character references. All other words are written as they are.
"""

import math
import re
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.ragged import offsets_of
from mtlab.core.threads import chunks
from mtlab.core.vocab import Vocab, split_tokens
from mtlab.lm.model import N_MARKS, NO_CONTEXT, NgramModel
from mtlab.text.files import PathLike, read_blocks, write_lines

_MARKS = ["<unk>", "<s>", "</s>"]
_TO_ESCAPE = re.compile(r"^<(?=(?:unk|/?s)>$)|\r|&(?=#(?:60|13|38);)")
_ESCAPED = re.compile(r"&#(60|13|38);")
_COUNT = re.compile(r"ngram\s+\d+\s*=\s*(\d{1,12})")
_MISSING = -100.0
_LINES_AT_ONCE = 100_000


def escape(word: str) -> str:
    return _TO_ESCAPE.sub(lambda match: f"&#{ord(match[0])};", word)


def write_arpa(model: NgramModel, path: PathLike) -> None:
    with progress.task("Writing the ARPA file", len(model.word), "n-grams") as task:
        write_lines(path, _arpa_text(model, task))


def read_arpa(path: PathLike, encoding: str = "utf-8") -> NgramModel:
    reader = _Reader()
    number = 0
    try:
        for line in chain.from_iterable(read_blocks(path, encoding)):
            number += 1
            reader.read(line.strip(" \t"))
        return reader.model()
    except ValueError as error:
        raise MtlabError(f"{path}, line {number}: not a valid ARPA file ({error}).") from None


def _arpa_text(model: NgramModel, task: progress.Task) -> Iterator[str]:
    yield "\\data\\"
    yield from (f"ngram {n}={size}" for n, size in enumerate(model.sizes, 1))
    words = np.array([*_MARKS, *map(escape, model.vocab.words)], object)
    for n, (first, last) in enumerate(pairwise(offsets_of(model.sizes).tolist()), 1):
        yield f"\n\\{n}-grams:"
        has_backoff = n < len(model.sizes)
        template = "%.7g\t" + " ".join(["%s"] * n) + "\t%.7g" * has_backoff
        for start, end in chunks(last - first, _LINES_AT_ONCE):
            ngrams = np.arange(first + start, first + end)
            fields = np.empty((end - start, n + 1 + has_backoff), object)
            fields[:, -1], fields[:, 0] = model.backoff[ngrams], model.log_prob[ngrams]
            for column in range(n, 0, -1):
                fields[:, column], ngrams = words[model.word[ngrams]], model.context[ngrams]
            yield "\n".join([template] * len(fields)) % tuple(fields.ravel().tolist())
            task.advance(len(fields))
    yield "\n\\end\\"


class _Reader:
    def __init__(self) -> None:
        self.promised: list[int] = []
        self.found: list[int] = []
        self.section = "preamble"
        self.numbers = {mark: number for number, mark in enumerate(_MARKS)}  # by n-gram text
        self.rows = [(NO_CONTEXT, mark, _MISSING, 0.0) for mark in range(N_MARKS)]
        self.words: list[str] = []

    def read(self, line: str) -> None:
        if self.section == "preamble":
            self.section = "counts" if line == "\\data\\" else self.section
        elif not line or self.section == "end":
            return
        elif line == "\\end\\":
            self.section = "end"
        elif line == f"\\{len(self.found) + 1}-grams:":
            self.section = "n-grams"
            self.found.append(0)
        elif self.section == "n-grams":
            self._add(split_tokens(line))
        elif match := _COUNT.fullmatch(line):
            self.promised.append(int(match[1]))
        else:
            raise ValueError("expected a count such as 'ngram 1=100'")

    def model(self) -> NgramModel:
        if self.section != "end":
            raise ValueError(
                "it has no " + ("\\data\\" if self.section == "preamble" else "\\end\\")
            )
        if self.found != self.promised or not self.found:
            raise ValueError(f"it promises {self.promised} n-grams and has {self.found}")
        words = [_ESCAPED.sub(lambda match: chr(int(match[1])), word) for word in self.words]
        context, word, log_prob, backoff = zip(*self.rows, strict=True)
        return NgramModel(
            Vocab(words),
            [len(words) + N_MARKS, *self.found[1:]],
            *(np.array(ids, np.int32) for ids in (context, word)),
            *(np.array(values, np.float32) for values in (log_prob, backoff)),
        )

    def _add(self, fields: list[str]) -> None:
        n = len(self.found)
        if len(fields) not in (n + 1, n + 2):
            raise ValueError(f"expected a probability and {progress.counted(n, 'word')}")
        log_prob = _logarithm(fields[0])
        backoff = _logarithm(fields[-1]) if len(fields) == n + 2 else 0.0
        text, number = " ".join(fields[1 : n + 1]), len(self.rows)
        self.found[-1] += 1
        if text in _MARKS:
            self.rows[self.numbers[text]] = (NO_CONTEXT, self.numbers[text], log_prob, backoff)
            return
        if self.numbers.setdefault(text, number) != number:
            raise ValueError(f"'{text}' is listed twice")
        if n == 1:
            self.words.append(text)
            self.rows.append((NO_CONTEXT, number, log_prob, backoff))
            return
        context, _, word = text.rpartition(" ")
        if context not in self.numbers or word not in self.numbers:
            raise ValueError(f"'{text}' needs entries for '{context}' and '{word}'")
        self.rows.append((self.numbers[context], self.numbers[word], log_prob, backoff))


def _logarithm(text: str) -> float:
    value = max(float(text), _MISSING)
    if math.isnan(value) or value > -_MISSING:
        raise ValueError(f"{text} is not a logarithm of a probability")
    return value
