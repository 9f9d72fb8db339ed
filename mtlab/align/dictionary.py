"""Each source word's likeliest translations, counted from links."""

from dataclasses import dataclass

import numpy as np

from mtlab.core.bitext import Bitext
from mtlab.core.checks import checked_ragged, checked_words
from mtlab.core.grouping import commonest
from mtlab.core.links import Links
from mtlab.core.ragged import Ragged, offsets_of
from mtlab.core.store import Parts
from mtlab.core.vocab import Vocab

TRANSLATIONS = 10


@dataclass(frozen=True)
class Dictionary:
    source_vocab: Vocab
    target_vocab: Vocab
    entries: Ragged  # by source word, the commonest first

    @staticmethod
    def of(bitext: Bitext, links: Links) -> "Dictionary":
        source_tokens, target_tokens = bitext.linked_tokens(links)
        f, e = bitext.source.values[source_tokens], bitext.target.values[target_tokens]
        kept = commonest(f, e, TRANSLATIONS)
        offsets = offsets_of(np.bincount(f[kept], minlength=len(bitext.source_vocab)))
        return Dictionary(bitext.source_vocab, bitext.target_vocab, Ragged(e[kept], offsets))

    def translations(self, word: str) -> list[str]:
        number = self.source_vocab.ids.get(word)
        return [] if number is None else self.target_vocab.decode(self.entries.row(number))

    def parts(self) -> Parts:
        words = {"source_words": self.source_vocab.words, "target_words": self.target_vocab.words}
        return words | {"entries": self.entries._asdict()}

    @staticmethod
    def from_parts(parts: Parts) -> "Dictionary":
        source, target = (Vocab(checked_words(parts[f"{s}_words"])) for s in ("source", "target"))
        entries = checked_ragged(parts["entries"], len(target), TRANSLATIONS)
        if entries.n_rows != len(source):
            raise ValueError("the dictionary does not fit its words")
        return Dictionary(source, target, entries)
