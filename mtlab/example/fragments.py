"""The stored pairs, and the translations of short runs of words that they hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mtlab.core.bitext import Bitext
from mtlab.core.links import Links
from mtlab.core.ragged import Array
from mtlab.core.translator import Example
from mtlab.core.vocab import UNKNOWN
from mtlab.example.friction import Friction
from mtlab.example.matching import Index, occurrences

_LONGEST_FRAGMENT = 4
_VOTERS = 15


class Fragment(NamedTuple):
    start: int  # in the input
    end: int
    words: tuple[str, ...]
    example: int | None  # None for a word that is copied


class Memory:
    def __init__(self, bitext: Bitext, links: Links, vectors: Array) -> None:
        self.bitext, self.links, self.index = bitext, links, Index.of(bitext.source, vectors)
        self.friction = Friction(bitext.target, len(bitext.target_vocab))
        self._translation = lru_cache(1 << 16)(self._commonest_translation)

    def example(self, number: int) -> Example:
        return Example(*map(" ".join, self.bitext.words(number)))

    def fragments(self, words: Sequence[str], start: int, end: int) -> Iterator[Fragment]:
        """Cover `words[start:end]` from the left, with the longest runs that have a translation."""
        known = self.bitext.source_vocab.ids
        ids = {at: known.get(words[at], UNKNOWN) for at in range(start, end)}
        while start < end:
            fragment = Fragment(start, start + 1, (words[start],), None)
            for stop in range(min(start + _LONGEST_FRAGMENT, end), start, -1):
                if found := self._translation(tuple(ids[at] for at in range(start, stop))):
                    fragment = Fragment(start, stop, *found)
                    break
            yield fragment
            start = fragment.end

    def _commonest_translation(self, ids: tuple[int, ...]) -> tuple[tuple[str, ...], int] | None:
        """With an example that has it. It is empty for words that are mostly left unlinked."""
        if UNKNOWN in ids:
            return None
        votes: Counter[tuple[int, ...]] = Counter()
        witnesses: dict[tuple[int, ...], int] = {}
        for token in occurrences(self.index, np.array(ids), _VOTERS).tolist():
            example = int(self.index.sentence_at[token])
            first = token - self.bitext.source.offsets[example]
            places = self._counterpart(example, range(first, first + len(ids)))
            if places is not None:
                words = tuple(self.bitext.target.row(example)[places].tolist())
                votes[words] += 1
                witnesses.setdefault(words, example)
        if not votes:
            return None
        words = max(votes, key=lambda own: (votes[own], bool(own)))
        return tuple(self.bitext.target_vocab.decode(np.array(words))), witnesses[words]

    def _counterpart(self, example: int, span: range) -> list[int] | None:
        """The target positions of a span. A longer span has none if other words' links cut in."""
        links = self.links.pair(example)
        own = sorted({i for j, i in links if j in span})
        if len(span) == 1 or not own:
            return own
        is_cut = any(j not in span and own[0] <= i <= own[-1] for j, i in links)
        return None if is_cut else list(range(own[0], own[-1] + 1))
