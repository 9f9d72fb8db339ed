"""A phrase table, a language model and weights, as a `Translator`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from mtlab.core.links import Link
from mtlab.core.ragged import Array
from mtlab.core.store import Parts
from mtlab.core.threads import together
from mtlab.core.translator import Phrase
from mtlab.decode.cepts import NO_CEPTS
from mtlab.decode.features import Model, layout, starting_weights
from mtlab.decode.loglinear import LogLinear
from mtlab.decode.nbest import NBest, best_paths
from mtlab.decode.options import COPY, collect_options
from mtlab.decode.stacks import Limits, search
from mtlab.phrase.scoring import MAX_TRANSLATIONS
from mtlab.phrase.table import MAX_PHRASE_LENGTH, PhraseTable


@dataclass(frozen=True, kw_only=True)
class Decoder(LogLinear):
    table: PhraseTable
    table_limit: int = 20  # translations tried for each source phrase

    @property
    def places(self) -> dict[str, slice]:
        return {name: place for name, (place, _) in layout(self.table).items()}

    @property
    def score_names(self) -> list[str]:
        count = self.table.scores.shape[1]
        names = ["p(f|e)", "lex(f|e)", "p(e|f)", "lex(e|f)"]
        known = names if count >= 4 else names[::2] if count == 2 else []
        return [*known, *(f"score {n + 1}" for n in range(len(known), count))]

    def look_up(self, tokens: Sequence[str]) -> list[tuple[str, list[float]]]:
        if not 0 < len(tokens) <= MAX_PHRASE_LENGTH:
            return []
        ids = self.source_vocab.lookup(tokens)
        options = collect_options(self._model, ids, np.zeros_like(ids), MAX_TRANSLATIONS)
        entries = options.all["entry"][slice(*options.spans[0, len(tokens)])]
        return [
            (
                " ".join(self.target_vocab.decode(self.table.targets.row(entry))),
                np.exp(self.table.scores[entry]).tolist(),
            )
            for entry in entries[entries != COPY]
        ]

    def phrase_pairs(self, entries: Array) -> tuple[list[str], list[str]]:
        """The source and the target phrase of each entry."""
        sources = self.table.sources.take(
            np.searchsorted(self.table.first_entry, entries, "right") - 1
        )
        targets = self.table.targets.take(entries)
        return self.source_vocab.lines(sources), self.target_vocab.lines(targets)

    def parts(self) -> Parts:
        return {**super().parts(), "table": self.table.parts()}

    @staticmethod
    def from_parts(parts: Parts) -> "Decoder":
        sizes = len(parts["source_words"]), len(parts["target_words"])
        # Checking a large model is bound by memory speed, so its parts are checked side by side.
        table, shared = together(
            partial(PhraseTable.from_parts, parts["table"], *sizes),
            partial(LogLinear.shared_from_parts, parts),
        )
        decoder = Decoder(**shared, table=table, weights=starting_weights(table))
        return decoder.with_saved_weights(parts)

    @cached_property
    def _model(self) -> Model:
        return Model(self.table, self.lm.lookup, self.lm.ids, self.weights, NO_CEPTS)

    def _translate(self, source: Array, copies: Array, nbest: int, limits: Limits) -> NBest:
        options = collect_options(self._model, source, copies, self.table_limit)
        return best_paths(self._model, options.all, *search(self._model, options, limits), nbest)

    def _derivation(
        self, source: list[str], words: list[str], steps: Array
    ) -> tuple[list[Link], list[Phrase]]:
        links, phrases, written = [], [], 0
        for start, end, entry in steps.tolist():
            length = 1 if entry == COPY else len(self.table.targets.row(entry))
            inner = ((0, 0),) if entry == COPY else self.table.entry_links(entry)
            links += [(start + i, written + j) for i, j in inner]
            sides = " ".join(source[start:end]), " ".join(words[written : written + length])
            phrases.append(Phrase(start, end, *sides))
            written += length
        return links, phrases
