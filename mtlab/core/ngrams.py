"""Exact integer names for the n-grams of a text, found by sorting."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtlab.core.ragged import Array, Ragged


class Ngrams(NamedTuple):
    """The distinct n-grams of one order, numbered in lexicographic order of their word ids."""

    at: Array  # [tokens] the n-gram that starts at each token; -1 where the row ends too soon
    start: Array  # [n-grams] a token where it starts
    frequency: Array  # [n-grams]


def number_ngrams(text: Ragged, max_order: int) -> Iterator[Ngrams]:
    """Orders 1 to `max_order`. Each n-gram is keyed by its prefix's number and its last word."""
    words = text.values
    width = int(words.max(initial=0)) + 1
    room = np.repeat(text.offsets[1:], text.lengths) - np.arange(len(words))
    at = np.zeros(len(words), np.int32)
    for order in range(1, max_order + 1):
        starts = np.flatnonzero(room >= order)
        keys = at[starts].astype(np.int64) * width + words[starts + order - 1]
        numbers, members, frequency = group(keys)
        at = np.full(len(words), -1, np.int32)
        at[starts] = numbers
        yield Ngrams(at, starts[members], frequency)


def group(keys: Array) -> tuple[Array, Array, Array]:
    """Number the distinct keys in rising order.

    Returns each key's number, and each number's first member and count. Where key and position
    fit one word together they are sorted as one, which is several times as fast as `np.unique`.
    """
    position_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + position_bits < 64:
        packed = keys.astype(np.int64) << position_bits | np.arange(len(keys))
        packed.sort()
        order, ordered = packed & ((1 << position_bits) - 1), packed >> position_bits
    else:
        order = np.argsort(keys, kind="stable")
        ordered = keys[order]
    is_first = np.diff(ordered, prepend=-1) != 0
    numbers = np.empty(len(keys), np.int32)
    numbers[order] = np.cumsum(is_first, dtype=np.int32) - 1
    firsts = np.flatnonzero(is_first)
    return numbers, order[firsts], np.diff(firsts, append=len(keys))
