"""What the word-based and the phrase-based decoder share: a weighted sum of features."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mtlab.core.checks import checked_numbers, checked_words
from mtlab.core.errors import MtlabError
from mtlab.core.links import Link
from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts
from mtlab.core.threads import chunks, parallel_map
from mtlab.core.translator import Hypothesis, Phrase
from mtlab.core.vocab import UNKNOWN, Vocab, split_tokens
from mtlab.decode.nbest import NBest
from mtlab.decode.stacks import MAX_DISTORTION_LIMIT, Limits
from mtlab.lm.target import TargetModel

DEFAULT_BEAM = 300
_POPS_PER_HYPOTHESIS = 8
_SENTENCES_PER_JOB = 8


@dataclass(frozen=True, kw_only=True)
class LogLinear(ABC):
    source_vocab: Vocab
    target_vocab: Vocab
    lm: TargetModel
    weights: Array
    distortion_limit: int

    def __post_init__(self) -> None:
        if not 0 <= self.distortion_limit <= MAX_DISTORTION_LIMIT:
            raise MtlabError(f"The distortion limit must be from 0 to {MAX_DISTORTION_LIMIT}.")

    @property
    @abstractmethod
    def places(self) -> dict[str, slice]:
        """Of each feature in a vector."""

    @property
    @abstractmethod
    def score_names(self) -> list[str]:
        """Of the scores that `look_up` gives."""

    @abstractmethod
    def look_up(self, tokens: Sequence[str]) -> list[tuple[str, list[float]]]:
        """A phrase's translations with their scores, the best first."""

    @abstractmethod
    def _translate(self, source: Array, copies: Array, nbest: int, limits: Limits) -> NBest:
        """`copies` holds the output id that would copy each source word."""

    @abstractmethod
    def _derivation(
        self, source: list[str], words: list[str], steps: Array
    ) -> tuple[list[Link], list[Phrase]]: ...

    def search(
        self, sentences: Sequence[str], nbest: int, beam: int | None
    ) -> list[list[Hypothesis]]:
        copied = self.new_words(sentences)
        spellings = self.target_vocab.words + copied.words
        lists = self.decode(sentences, copied, nbest, beam)
        return [
            list(self._hypotheses(split_tokens(line), best, spellings))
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
        beam = beam or DEFAULT_BEAM
        limits = Limits(self.distortion_limit, beam, _POPS_PER_HYPOTHESIS * beam)
        source, copies = self.source_vocab.encode(sentences), self.output_ids(sentences, new_words)

        def translate(number: int) -> NBest:
            return self._translate(source.row(number), copies.row(number), nbest, limits)

        jobs = chunks(len(sentences), _SENTENCES_PER_JOB)
        for results in parallel_map(lambda span: list(map(translate, range(*span))), jobs):
            yield from results

    @property
    def named_weights(self) -> dict[str, list[float]]:
        return {name: self.weights[place].tolist() for name, place in self.places.items()}

    def parts(self) -> Parts:
        return {
            "source_words": self.source_vocab.words,
            "target_words": self.target_vocab.words,
            "lm": self.lm.parts(),
            "weights": self.named_weights,
            "distortion_limit": self.distortion_limit,
        }

    @staticmethod
    def shared_from_parts(parts: Parts) -> dict[str, Any]:
        """The fields above, but for the weights."""
        target_vocab = Vocab(checked_words(parts["target_words"]))
        return {
            "source_vocab": Vocab(checked_words(parts["source_words"])),
            "target_vocab": target_vocab,
            "lm": TargetModel.from_parts(parts["lm"], target_vocab),
            "distortion_limit": int(parts["distortion_limit"]),
        }

    def with_saved_weights(self, parts: Parts) -> Self:
        weights = self.weights.copy()
        for name, place in self.places.items():
            weights[place] = checked_numbers(np.array(parts["weights"][name]), len(weights[place]))
        return replace(self, weights=weights)

    def _hypotheses(
        self, source: list[str], best: NBest, spellings: list[str]
    ) -> Iterator[Hypothesis]:
        places = self.places
        for rank, vector in enumerate(best.features.tolist()):
            words = [spellings[word] for word in best.words.row(rank).tolist()]
            links, phrases = self._derivation(source, words, best.steps.row(rank))
            features = {name: tuple(vector[place]) for name, place in places.items()}
            score = float(best.scores[rank])
            yield Hypothesis(" ".join(words), score, features, tuple(sorted(links)), tuple(phrases))
