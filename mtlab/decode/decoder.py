"""A table, a language model and weights, as a `Translator`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mtlab.core.errors import MtlabError
from mtlab.core.links import Link
from mtlab.core.ragged import Array
from mtlab.core.store import Parts, checked_numbers
from mtlab.core.threads import chunks, parallel_map
from mtlab.core.translator import Hypothesis
from mtlab.core.vocab import Vocab, split_tokens
from mtlab.decode.features import Model, layout, starting_weights
from mtlab.decode.nbest import NBest, best_paths
from mtlab.decode.options import COPY, collect_options
from mtlab.decode.stacks import MAX_DISTORTION_LIMIT, Limits, search
from mtlab.lm.model import NgramModel
from mtlab.phrase.table import PhraseTable

DEFAULT_BEAM = 100
_POPS_PER_HYPOTHESIS = 4
_OPTIONS_PER_SPAN = 20
_SENTENCES_PER_JOB = 8


@dataclass(frozen=True)
class Decoder:
    source_vocab: Vocab
    target_vocab: Vocab
    table: PhraseTable
    lm: NgramModel
    weights: Array
    distortion_limit: int

    def __post_init__(self) -> None:
        if not 0 <= self.distortion_limit <= MAX_DISTORTION_LIMIT:
            raise MtlabError(f"The distortion limit must be from 0 to {MAX_DISTORTION_LIMIT}.")

    def search(
        self, sentences: Sequence[str], nbest: int, beam: int | None
    ) -> list[list[Hypothesis]]:
        vocab = self.output_vocab(sentences)
        places = layout(self.table)
        return [
            [
                Hypothesis(
                    " ".join(vocab.decode(best.words.row(rank))),
                    float(best.scores[rank]),
                    {name: tuple(vector[place]) for name, (place, _) in places.items()},
                    self._links(options[best.options.row(rank)]),
                )
                for rank, vector in enumerate(best.features.tolist())
            ]
            for best, options in self.decode(sentences, vocab, nbest, beam)
        ]

    def output_vocab(self, lines: Sequence[str]) -> Vocab:
        """The target vocabulary, then the other words of `lines`, which may be copied."""
        words = (word for line in lines for word in split_tokens(line))
        return self.target_vocab.extended(words)

    def decode(
        self, sentences: Sequence[str], vocab: Vocab, nbest: int, beam: int | None = None
    ) -> Iterator[tuple[NBest, Array]]:
        """Each sentence's translations as ids in an `output_vocab`, and the options they name."""
        model = Model(self.table, self.lm.lookup, self._lm_word, self.weights)
        beam = beam or DEFAULT_BEAM
        limits = Limits(self.distortion_limit, beam, _POPS_PER_HYPOTHESIS * beam)
        source, copies = self.source_vocab.encode(sentences), vocab.encode(sentences)

        def translate(number: int) -> tuple[NBest, Array]:
            options = collect_options(
                model, source.row(number), copies.row(number), _OPTIONS_PER_SPAN
            )
            nodes, goal = search(model, options, limits)
            return best_paths(model, options.all, nodes, goal, nbest), options.all

        jobs = chunks(len(sentences), _SENTENCES_PER_JOB)
        for results in parallel_map(lambda span: list(map(translate, range(*span))), jobs):
            yield from results

    def parts(self) -> Parts:
        return {
            "source_words": self.source_vocab.words,
            "target_words": self.target_vocab.words,
            "table": self.table.parts(),
            "lm": self.lm.parts(),
            "weights": {n: self.weights[at].tolist() for n, (at, _) in layout(self.table).items()},
            "distortion_limit": self.distortion_limit,
        }

    @staticmethod
    def from_parts(parts: Parts) -> "Decoder":
        source_vocab, target_vocab = Vocab(parts["source_words"]), Vocab(parts["target_words"])
        table = PhraseTable.from_parts(parts["table"], len(source_vocab), len(target_vocab))
        weights = starting_weights(table)
        for name, (place, _) in layout(table).items():
            weights[place] = parts["weights"][name]
        lm, limit = NgramModel.from_parts(parts["lm"]), int(parts["distortion_limit"])
        return Decoder(
            source_vocab, target_vocab, table, lm, checked_numbers(weights, len(weights)), limit
        )

    @cached_property
    def _lm_word(self) -> Array:
        return self.lm.word_ids(self.target_vocab)

    def _links(self, chosen: Array) -> tuple[Link, ...]:
        links, written = [], 0
        for start, entry, length in chosen[["start", "entry", "length"]].tolist():
            inner = [(0, 0)] if entry == COPY else self.table.entry_links(entry)
            links += [(start + source, written + target) for source, target in inner]
            written += length
        return tuple(sorted(links))
