"""What a network reads and writes in one language: words from a shortlist, or subwords."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtlab.core.checks import checked_words
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.store import Parts
from mtlab.core.threads import chunks
from mtlab.core.vocab import Vocab, split_tokens
from mtlab.neural.model import N_MARKS, UNK
from mtlab.text.subwords import WORD_START, Pieces, learn_pieces

MAX_WORDS = 30_000
MAX_SUBWORDS = 8_000
_LINES_AT_ONCE = 10_000
_USES_WORTH_A_PIECE = 4
_MOST_PIECES_PER_WORD = 200


class Encoded(NamedTuple):
    ids: Ragged  # a row for each line: units after the network's marks, and UNK
    word_at: Ragged  # the position of each unit's word in its line


@dataclass(frozen=True, eq=False)
class Units:
    vocab: Vocab
    pieces: Pieces | None = None

    @staticmethod
    def shortlist(words: Vocab, text: Ragged, size: int | None) -> "Units":
        """The most frequent words. Those seen once teach UNK, unless they are much of the text."""
        singletons = int((np.bincount(text.values) == 1).sum())
        dropped = singletons if singletons < 0.05 * len(text.values) else 0
        return Units(Vocab(words.words[: size or min(len(words) - dropped, MAX_WORDS)]))

    @staticmethod
    def subwords(words: Vocab, text: Ragged, size: int | None) -> "Units":
        """By default, about a piece for each character and for each word that is not rare."""
        counts, characters = np.bincount(text.values), sorted(set("".join(words.words)))
        if size is None:
            frequent = int((counts >= _USES_WORTH_A_PIECE).sum())
            size = min(frequent + len(characters), MAX_SUBWORDS)
        pieces = Pieces(learn_pieces(words.words, counts.tolist(), size))
        used = Vocab([]).extended(piece for own in pieces.split(words.words) for piece in own)
        return Units(used.extended([WORD_START, *characters]), pieces)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Units) and self.vocab.words == other.vocab.words

    def __len__(self) -> int:
        return N_MARKS + len(self.vocab)

    def encode(self, lines: Sequence[str]) -> Encoded:
        words = Vocab([]).extended(word for line in lines for word in split_tokens(line))
        text = words.encode(lines)
        spellings = self._spellings(words)
        positions = np.arange(len(text.values)) - np.repeat(text.offsets[:-1], text.lengths)
        ids = _spelt(text, spellings)
        return Encoded(ids, Ragged(positions.repeat(spellings.lengths[text.values]), ids.offsets))

    def encode_numbered(self, words: Vocab, text: Ragged) -> Ragged:
        """A block of lines at a time, since spelling needs several large indices."""
        spellings, blocks = self._spellings(words), chunks(text.n_rows, _LINES_AT_ONCE)
        return Ragged.concatenate([_spelt(text.slice(*block), spellings) for block in blocks])

    def words_of(self, ids: Sequence[int]) -> list[tuple[str | None, int]]:
        """Each word, or None for UNK, with the position of its first unit."""
        words: list[tuple[str | None, int]] = []
        for position, number in enumerate(ids):
            unit = None if number == UNK else self.vocab.words[number - N_MARKS]
            if self.pieces is None or unit is None:
                words.append((unit, position))
            elif unit.startswith(WORD_START) or not words or words[-1][0] is None:
                words.append((unit.removeprefix(WORD_START), position))
            else:
                words[-1] = (words[-1][0] + unit, words[-1][1])
        return [(word, position) for word, position in words if word != ""]

    def parts(self, side: str) -> Parts:
        parts: dict[str, list[str] | Array] = {f"{side}_words": self.vocab.words}
        if self.pieces:
            parts[f"{side}_pieces"] = np.frombuffer(self.pieces.model, np.uint8)
        return parts

    @staticmethod
    def from_parts(parts: Parts, side: str) -> "Units":
        model = parts.get(f"{side}_pieces")
        vocab = Vocab(checked_words(parts[f"{side}_words"]))
        return Units(vocab, None if model is None else Pieces(model.tobytes()))

    def _spellings(self, words: Vocab) -> Ragged:
        """Each word's units."""
        rows = self.pieces.split(words.words) if self.pieces else [[w] for w in words.words]
        if self.pieces:  # a piece that no training word used is spelt out
            known = self.vocab.ids
            rows = [[c for p in row for c in ([p] if p in known else p)] for row in rows]
            rows = [row if len(row) <= _MOST_PIECES_PER_WORD else [" "] for row in rows]  # UNK
        ids = self.vocab.lookup((unit for row in rows for unit in row), UNK - N_MARKS)
        return Ragged(ids + N_MARKS, offsets_of([len(row) for row in rows]))


def _spelt(text: Ragged, spellings: Ragged) -> Ragged:
    units = spellings.take(text.values)
    return Ragged(units.values, units.offsets[text.offsets])
