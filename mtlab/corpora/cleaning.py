"""Pairs that would do a model more harm than good."""

from collections.abc import Iterator, Sequence

import regex

from mtlab.corpora.pairs import Pair
from mtlab.text.scripts import UNSPACED

MAX_WORDS = 100
MAX_RATIO = 4.0
_UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]+")
_UNSPACED_CHARACTERS_PER_WORD = 1.7
_MOST_CHARACTERS_PER_WORD = 10  # for Thai and the like, which also write no spaces


def estimated_words(text: str) -> float:
    """Without a tokeniser, which would take longer than all the rest of an import."""
    rest = text if text.isascii() else _UNSPACED_RUN.sub("", text)
    spaced = max(len(rest.split()), len(rest.replace(" ", "")) / _MOST_CHARACTERS_PER_WORD)
    return float(spaced + (len(text) - len(rest)) / _UNSPACED_CHARACTERS_PER_WORD)


def faults(pairs: Sequence[Pair], max_length: int, max_ratio: float) -> Iterator[str | None]:
    """For each pair, the reason to leave it out, or None."""
    seen: set[tuple[str, str]] = set()
    for source, target, _, _ in pairs:
        shorter, longer = sorted(map(estimated_words, (source, target)))
        if not (source.strip() and target.strip()):
            yield "empty"
        elif (source, target) in seen:
            yield "duplicate"
        elif longer > max_length:
            yield "too long"
        elif longer > max_ratio * (shorter + 1):  # the 1 spares "Yes." against a short phrase
            yield "length ratio"
        else:
            seen.add((source, target))
            yield None
