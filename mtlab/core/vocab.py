"""Words as integers."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain, count, pairwise, repeat

import numpy as np

from mtlab.core.ragged import Array, Ragged, offsets_of

UNKNOWN = -1


def split_tokens(line: str) -> list[str]:
    """Split on ASCII space and tab only, so that published links keep their positions."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


class Vocab:
    """A numbered list of words.

    No spelling is reserved: models number their marks (NULL, sentence ends) outside the list.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    def __len__(self) -> int:
        return len(self.words)

    def lookup(self, words: Iterable[str], unknown: int = UNKNOWN) -> Array:
        return np.fromiter(map(self.ids.get, words, repeat(unknown)), np.int32)

    def encode(self, lines: Sequence[str], unknown: int = UNKNOWN) -> Ragged:
        rows = list(map(split_tokens, lines))
        return Ragged(
            self.lookup(chain.from_iterable(rows), unknown), offsets_of(list(map(len, rows)))
        )

    def decode(self, ids: Array) -> list[str]:
        return [self.words[number] for number in ids.tolist()]

    def lines(self, text: Ragged) -> list[str]:
        words = self.decode(text.values)
        return [" ".join(words[start:end]) for start, end in pairwise(text.offsets.tolist())]

    def extended(self, words: Iterable[str]) -> "Vocab":
        """The same numbering, with new words at the end."""
        return Vocab([*self.words, *dict.fromkeys(word for word in words if word not in self.ids)])

    def merged(self, form: Callable[[str], str]) -> tuple["Vocab", Array]:
        """The vocabulary of the words' forms, and each word's id in it."""
        forms = list(map(form, self.words))
        vocab = Vocab(dict.fromkeys(forms))
        return vocab, vocab.lookup(forms)
