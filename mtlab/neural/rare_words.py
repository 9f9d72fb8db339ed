"""Ways around a small target vocabulary (Jean et al. 2015; Luong et al. 2015)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mtlab.align.dictionary import Dictionary
from mtlab.core.links import Links
from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts
from mtlab.core.vocab import split_tokens
from mtlab.neural.model import N_MARKS, UNK
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.units import Units

_REACH = 7
POINTERS = {f"unkpos {d}": d for d in range(-_REACH, _REACH + 1)}
"""PosUnk's words, with the offset d = j - i of each. No real token holds a space."""


class RareWords(NamedTuple):
    unknown: str = "copy"  # what becomes of UNK in the output
    candidates: int | None = None  # so many frequent words are listed for every sentence
    dictionary: Dictionary | None = None

    def translated(self, word: str) -> str:
        """A word with a capital is taken for a name, and copied like one that has no entry."""
        is_name = self.unknown == "dictionary" and word[0].isupper()
        options = self.dictionary.translations(word) if self.dictionary and not is_name else []
        return options[0] if options else word

    def candidate_lists(self, sentences: Sequence[str], units: Units) -> Array | None:
        """[B, V]: the most frequent words, and the translations of each sentence's own."""
        if self.candidates is None or self.dictionary is None:
            return None
        is_listed = np.zeros((len(sentences), len(units)), np.bool_)
        is_listed[:, : N_MARKS + self.candidates] = True
        for row, sentence in zip(is_listed, sentences, strict=True):
            own = (t for word in split_tokens(sentence) for t in self.dictionary.translations(word))
            row[units.vocab.lookup([*own, *POINTERS], UNK - N_MARKS) + N_MARKS] = True
        return is_listed

    def parts(self) -> Parts:
        return self._asdict() | {"dictionary": self.dictionary and self.dictionary.parts()}

    @staticmethod
    def from_parts(parts: Parts) -> "RareWords":
        NeuralSettings.check_saved({name: parts[name] for name in ("unknown", "candidates")})
        dictionary = parts["dictionary"] and Dictionary.from_parts(parts["dictionary"])
        return RareWords(parts["unknown"], parts["candidates"], dictionary)


def with_pointers(units: Units, target: Ragged, links: Links) -> tuple[Units, Ragged]:
    """PosUnk: each UNK that is linked to a near enough source word says where that word is."""
    units = Units(units.vocab.extended(POINTERS))
    i, j = links.positions.T
    tokens = target.offsets[links.pair_numbers()] + j
    points = (target.values[tokens] == UNK) & (abs(j - i) <= _REACH)
    values = target.values.copy()
    values[tokens[points]] = N_MARKS + units.vocab.lookup(POINTERS)[(j - i)[points] + _REACH]
    return units, Ragged(values, target.offsets)


def partitions(target: Ragged, batches: Sequence[Array], size: int) -> list[Array]:
    """Each batch's softmax vocabulary: that of a run of batches with at most `size` words.

    The marks come first. A batch that has more words by itself is a partition of its own.
    """
    marks = np.arange(N_MARKS)
    vocabularies: list[Array] = []
    words, n_batches = marks, 0
    for batch in batches:
        own = np.union1d(marks, target.take(batch).values)
        if n_batches and len(np.union1d(words, own)) > N_MARKS + size:
            vocabularies += [words] * n_batches
            words, n_batches = marks, 0
        words, n_batches = np.union1d(words, own), n_batches + 1
    return vocabularies + [words] * n_batches
