"""Parallel text as word ids."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mtlab.core.links import Links
from mtlab.core.numbering import number_words
from mtlab.core.ragged import Array, Ragged
from mtlab.core.vocab import Vocab


class Bitext(NamedTuple):
    source: Ragged
    target: Ragged
    source_vocab: Vocab
    target_vocab: Vocab

    @staticmethod
    def of(source_lines: Sequence[str], target_lines: Sequence[str]) -> "Bitext":
        """From tokenised lines."""
        source_vocab, source = number_words(source_lines)
        target_vocab, target = number_words(target_lines)
        return Bitext(source, target, source_vocab, target_vocab)

    @property
    def n_pairs(self) -> int:
        return self.source.n_rows

    def words(self, pair: int) -> tuple[list[str], list[str]]:
        source, target = self.source.row(pair), self.target.row(pair)
        return self.source_vocab.decode(source), self.target_vocab.decode(target)

    def take(self, pairs: Array) -> "Bitext":
        return self._replace(source=self.source.take(pairs), target=self.target.take(pairs))

    def linked_tokens(self, links: Links) -> tuple[Array, Array]:
        """Each link's source and target token, as places in the whole text."""
        pairs = links.pair_numbers()
        return (
            self.source.offsets[pairs] + links.positions[:, 0],
            self.target.offsets[pairs] + links.positions[:, 1],
        )

    def first_stray_link(self, links: Links) -> int | None:
        """The first pair with a link outside its sentences."""
        pairs = links.pair_numbers()
        lengths = np.column_stack([self.source.lengths, self.target.lengths])[pairs]
        stray = pairs[((links.positions < 0) | (links.positions >= lengths)).any(axis=1)]
        return int(stray[0]) if len(stray) else None

    def merged(self, form: Callable[[str], str]) -> "Bitext":
        """The same text with each word replaced by its form, such as its lower case."""
        source_vocab, source_ids = self.source_vocab.merged(form)
        target_vocab, target_ids = self.target_vocab.merged(form)
        return Bitext(
            self.source.mapped(source_ids),
            self.target.mapped(target_ids),
            source_vocab,
            target_vocab,
        )
