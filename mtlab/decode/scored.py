"""A further score for every phrase pair, from a model that judges pairs (Cho et al. 2014).

Most of a table is never used, so an entry is scored when a sentence first needs it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from mtlab.core.jit import kernel
from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts
from mtlab.core.translator import Scorer
from mtlab.core.vocab import Vocab
from mtlab.decode.decoder import Decoder
from mtlab.decode.features import starting_weights
from mtlab.decode.nbest import NBest
from mtlab.phrase.table import MAX_PHRASE_LENGTH, PhraseTable, find_entries


@dataclass(frozen=True, kw_only=True)
class ScoredDecoder(Decoder):
    """The table's last score is the scorer's, or NaN while it has not been asked."""

    scorer: Scorer

    @staticmethod
    def around(decoder: Decoder, scorer: Scorer) -> "ScoredDecoder":
        """`decoder` has the last score's column already."""
        own = {field.name: getattr(decoder, field.name) for field in fields(decoder)}
        return ScoredDecoder(**own, scorer=scorer)

    @staticmethod
    def adding(decoder: Decoder, scorer: Scorer) -> "ScoredDecoder":
        scores = np.pad(decoder.table.scores, ((0, 0), (0, 1)), constant_values=np.nan)
        table = decoder.table._replace(scores=scores)
        wider = replace(decoder, table=table, weights=starting_weights(table))
        return ScoredDecoder.around(wider, scorer)

    def decode(
        self, sentences: Sequence[str], new_words: Vocab, nbest: int, beam: int | None = None
    ) -> Iterator[NBest]:
        self._score_entries_for(sentences)
        return super().decode(sentences, new_words, nbest, beam)

    def look_up(self, tokens: Sequence[str]) -> list[tuple[str, list[float]]]:
        self._score_entries_for([" ".join(tokens)])
        return super().look_up(tokens)

    def parts(self) -> Parts:
        return {**super().parts(), "scorer": self.scorer.parts()}

    def _score_entries_for(self, sentences: Sequence[str]) -> None:
        entries = np.unique(_unscored(self.table, self.source_vocab.encode(sentences)))
        if len(entries):
            self.table.scores[entries, -1] = self.scorer.score(*self.phrase_pairs(entries))


@kernel
def _unscored(table: PhraseTable, text: Ragged) -> Array:
    entries = []
    for number in range(len(text.offsets) - 1):
        sentence = text.values[text.offsets[number] : text.offsets[number + 1]]
        for start in range(len(sentence)):
            for end in range(start + 1, min(start + MAX_PHRASE_LENGTH, len(sentence)) + 1):
                first, last = find_entries(table, sentence, start, end)
                for entry in range(first, last):
                    if np.isnan(table.scores[entry, -1]):
                        entries.append(entry)
    return np.array(entries)
