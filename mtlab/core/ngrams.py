"""Exact integer names for the n-grams of a text, found by sorting."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtlab.core.grouping import sort_keys
from mtlab.core.jit import kernel
from mtlab.core.memory import large_array
from mtlab.core.ragged import Array, Ragged
from mtlab.core.threads import parallel_map

_TOKENS_PER_JOB = 1 << 17


class Ngrams(NamedTuple):
    """The distinct n-grams of one order, numbered in lexicographic order of their word ids."""

    at: Array  # [tokens] the n-gram that starts at each token where its row is long enough
    start: Array  # [n-grams] a token where it starts
    frequency: Array


def number_ngrams(text: Ragged, max_order: int) -> Iterator[Ngrams]:
    """Orders 1 to `max_order`.

    The tokens are kept sorted by the n-gram that starts at them. Each further order only has to
    sort every run of equal n-grams by one more word, which splits into small, separate jobs.
    """
    n_tokens, width = len(text.values), int(text.values.max(initial=0)) + 1
    is_last, tokens = large_array(n_tokens, np.bool_), large_array(n_tokens, np.int32)
    is_last[text.offsets[1:][text.lengths > 0] - 1] = True
    starts_run = large_array(n_tokens, np.bool_)
    _sort_by_word(text.values, width, tokens, starts_run)

    def refine(job: tuple[slice, int]) -> tuple[Array, Array]:
        span, last = job
        kept, keys = _extended(tokens[span], starts_run[span], (text.values, is_last), last, width)
        order, is_first = sort_keys(keys)
        return kept[order], is_first

    for order in range(1, max_order + 1):
        if order > 1:
            size = 0  # results only ever overwrite the tokens of jobs that have finished
            for own, is_first in parallel_map(refine, [(s, order - 1) for s in _jobs(starts_run)]):
                tokens[size : size + len(own)], starts_run[size : size + len(own)] = own, is_first
                size += len(own)
            tokens, starts_run = tokens[:size], starts_run[:size]
        count = int(np.count_nonzero(starts_run))
        ngrams = Ngrams(*(large_array(size, np.int32) for size in (n_tokens, count, count)))
        _number_runs(tokens, starts_run, ngrams)
        yield ngrams


def _jobs(starts_run: Array) -> Iterator[slice]:
    start = 0
    while start < len(starts_run):
        end = start + _TOKENS_PER_JOB
        rest = starts_run[end:]
        end += int(rest.argmax()) if len(rest) and rest[rest.argmax()] else len(rest)
        yield slice(start, end)
        start = end


@kernel
def _sort_by_word(words: Array, width: int, tokens: Array, starts_run: Array) -> None:
    free = np.zeros(width + 1, np.int64)
    for word in words:
        free[word + 1] += 1
    for word in range(width):
        if free[word + 1]:
            starts_run[free[word]] = True
        free[word + 1] += free[word]
    for token, word in enumerate(words):
        tokens[free[word]] = token
        free[word] += 1


@kernel
def _extended(
    tokens: Array, starts_run: Array, text: tuple[Array, Array], last: int, width: int
) -> tuple[Array, Array]:
    """The tokens whose row goes on for `last` more words, keyed by their run and that word."""
    words, is_last = text
    kept, keys = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.int64)
    run = count = 0
    for at, token in enumerate(tokens):
        run += starts_run[at]
        kept[count], keys[count] = token, run * width + words[min(token + last, len(words) - 1)]
        count += not is_last[token + last - 1]
    return kept[:count], keys[:count]


@kernel
def _number_runs(tokens: Array, starts_run: Array, ngrams: Ngrams) -> None:
    number = -1
    for at, token in enumerate(tokens):
        number += starts_run[at]
        ngrams.at[token], ngrams.start[number] = number, token
        ngrams.frequency[number] += 1
