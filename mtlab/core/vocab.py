"""Words as integers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, repeat

import numpy as np

from mtlab.core.ragged import Array, Ragged, offsets_of

UNKNOWN = -1
_LINES_AT_ONCE = 2000


def split_tokens(line: str) -> list[str]:
    """Split on ASCII space and tab only, so that published links keep their positions."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


class Vocab:
    """A numbered list of words.

    No spelling is reserved: models number their marks (NULL, sentence ends) outside the list.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self.ids = dict(zip(self.words, count()))

    def __len__(self) -> int:
        return len(self.words)

    @staticmethod
    def build(lines: Sequence[str]) -> tuple["Vocab", Ragged]:
        """Number the tokens of some lines, the most frequent first."""
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        line_end, empty = ids["\n"], ids[""]
        parts = [Ragged.of([])]
        for start in range(0, len(lines), _LINES_AT_ONCE):
            # One split for many lines is about twice as fast as one for each.
            text = " \n ".join([*lines[start : start + _LINES_AT_ONCE], ""])
            tokens = text.replace("\t", " ").split(" ")
            values = np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens))
            values = values[values != empty]
            lengths = np.diff(np.flatnonzero(values == line_end), prepend=-1) - 1
            parts.append(Ragged(values[values != line_end] - 2, offsets_of(lengths)))
        words, sentences = list(ids)[2:], Ragged.concatenate(parts)
        by_frequency = np.argsort(-np.bincount(sentences.values), kind="stable")
        vocab = Vocab(words[number] for number in by_frequency.tolist())
        return vocab, sentences.mapped(np.argsort(by_frequency).astype(np.int32))

    def lookup(self, words: Iterable[str], unknown: int = UNKNOWN) -> Array:
        return np.fromiter(map(self.ids.get, words, repeat(unknown)), np.int32)

    def encode(self, lines: Sequence[str], unknown: int = UNKNOWN) -> Ragged:
        own, sentences = Vocab.build(lines)
        return sentences.mapped(self.lookup(own.words, unknown))

    def decode(self, ids: Array) -> list[str]:
        return [self.words[number] for number in ids.tolist()]

    def extended(self, words: Iterable[str]) -> "Vocab":
        """The same numbering, with new words at the end."""
        return Vocab(dict.fromkeys([*self.words, *words]))

    def merged(self, form: Callable[[str], str]) -> tuple["Vocab", Array]:
        """The vocabulary of the words' forms, and each word's id in it."""
        forms = [form(word) for word in self.words]
        vocab = Vocab(dict.fromkeys(forms))
        return vocab, vocab.lookup(forms)
