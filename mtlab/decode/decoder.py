"""A table, a language model and weights, as a `Translator`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts, checked_numbers, checked_words
from mtlab.core.threads import chunks, parallel_map, together
from mtlab.core.translator import Hypothesis, Phrase
from mtlab.core.vocab import UNKNOWN, Vocab, split_tokens
from mtlab.decode.features import Model, layout, starting_weights
from mtlab.decode.nbest import NBest, best_paths
from mtlab.decode.options import COPY, collect_options
from mtlab.decode.stacks import MAX_DISTORTION_LIMIT, Limits, search
from mtlab.lm.target import TargetModel
from mtlab.phrase.scoring import MAX_TRANSLATIONS
from mtlab.phrase.table import MAX_PHRASE_LENGTH, PhraseTable

DEFAULT_BEAM = 300
_POPS_PER_HYPOTHESIS = 8
_SENTENCES_PER_JOB = 8


@dataclass(frozen=True)
class Decoder:
    source_vocab: Vocab
    target_vocab: Vocab
    table: PhraseTable
    lm: TargetModel
    weights: Array
    distortion_limit: int
    table_limit: int = 20  # translations tried for each source phrase

    def __post_init__(self) -> None:
        if not 0 <= self.distortion_limit <= MAX_DISTORTION_LIMIT:
            raise MtlabError(f"The distortion limit must be from 0 to {MAX_DISTORTION_LIMIT}.")

    @cached_property
    def places(self) -> dict[str, slice]:
        """Of each feature in a vector."""
        return {name: place for name, (place, _) in layout(self.table).items()}

    def search(
        self, sentences: Sequence[str], nbest: int, beam: int | None
    ) -> list[list[Hypothesis]]:
        copied = self.new_words(sentences)
        lists = self.decode(sentences, copied, nbest, beam)
        return [
            [self._hypothesis(split_tokens(line), best, rank) for rank in range(len(best.scores))]
            for line, best in zip(sentences, lists, strict=True)
        ]

    def new_words(self, lines: Sequence[str]) -> Vocab:
        """The words that the target vocabulary lacks. As output, they are numbered after it."""
        words = (word for line in lines for word in split_tokens(line))
        return Vocab(dict.fromkeys(word for word in words if word not in self.target_vocab.ids))

    def output_ids(self, lines: Sequence[str], new_words: Vocab) -> Ragged:
        known, new = self.target_vocab.encode(lines), new_words.encode(lines)
        ids = np.where(known.values == UNKNOWN, new.values + len(self.target_vocab), known.values)
        return Ragged(ids, known.offsets)

    def decode(
        self, sentences: Sequence[str], new_words: Vocab, nbest: int, beam: int | None = None
    ) -> Iterator[NBest]:
        """Each sentence's translations, as `output_ids`."""
        beam, model = beam or DEFAULT_BEAM, self._model
        limits = Limits(self.distortion_limit, beam, _POPS_PER_HYPOTHESIS * beam)
        source, copies = self.source_vocab.encode(sentences), self.output_ids(sentences, new_words)

        def translate(number: int) -> NBest:
            options = collect_options(
                model, source.row(number), copies.row(number), self.table_limit
            )
            nodes, goal = search(model, options, limits)
            return best_paths(model, options.all, nodes, goal, nbest)

        jobs = chunks(len(sentences), _SENTENCES_PER_JOB)
        for results in parallel_map(lambda span: list(map(translate, range(*span))), jobs):
            yield from results

    def look_up(self, tokens: Sequence[str]) -> list[tuple[str, list[float]]]:
        """A phrase's translations with their table scores, in the order that search tries them."""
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

    def shares(self, hypothesis: Hypothesis) -> dict[str, float]:
        """What each feature adds to the score."""
        shares = {
            n: float(self.weights[at] @ hypothesis.features[n]) for n, at in self.places.items()
        }
        copies = round(hypothesis.score - sum(shares.values()))
        return shares | ({"UnknownWordPenalty0": copies} if copies else {})

    def parts(self) -> Parts:
        return {
            "source_words": self.source_vocab.words,
            "target_words": self.target_vocab.words,
            "table": self.table.parts(),
            "lm": self.lm.parts(),
            "weights": {name: self.weights[place].tolist() for name, place in self.places.items()},
            "distortion_limit": self.distortion_limit,
        }

    @staticmethod
    def from_parts(parts: Parts) -> "Decoder":
        source_vocab, target_vocab = (
            Vocab(checked_words(parts["source_words"])),
            Vocab(checked_words(parts["target_words"])),
        )
        # Checking a large model is bound by memory speed, so its parts are checked side by side.
        table, lm = together(
            partial(PhraseTable.from_parts, parts["table"], len(source_vocab), len(target_vocab)),
            partial(TargetModel.from_parts, parts["lm"], target_vocab),
        )
        weights = starting_weights(table)
        for name, (place, _) in layout(table).items():
            weights[place] = checked_numbers(np.array(parts["weights"][name]), len(weights[place]))
        limit = int(parts["distortion_limit"])
        return Decoder(source_vocab, target_vocab, table, lm, weights, limit)

    @cached_property
    def _model(self) -> Model:
        return Model(self.table, self.lm.lookup, self.lm.ids, self.weights)

    def _hypothesis(self, source: list[str], best: NBest, rank: int) -> Hypothesis:
        words: list[str] = []
        links, phrases = [], []
        for start, end, entry in best.steps.row(rank).tolist():
            is_copy = entry == COPY
            own = (
                source[start:end]
                if is_copy
                else self.target_vocab.decode(self.table.targets.row(entry))
            )
            inner = ((0, 0),) if is_copy else self.table.entry_links(entry)
            links += [(start + i, len(words) + j) for i, j in inner]
            phrases.append(Phrase(start, end, " ".join(source[start:end]), " ".join(own)))
            words += own
        vector = best.features[rank].tolist()
        features = {name: tuple(vector[place]) for name, place in self.places.items()}
        score = float(best.scores[rank])
        return Hypothesis(" ".join(words), score, features, tuple(sorted(links)), tuple(phrases))
