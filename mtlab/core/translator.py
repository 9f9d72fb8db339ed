"""What every translation system offers, whatever is inside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from mtlab.core.links import Link
from mtlab.core.ragged import Array
from mtlab.core.store import Parts


class Phrase(NamedTuple):
    start: int  # in the source tokens
    end: int
    source: str
    target: str


class Example(NamedTuple):
    """A stored pair, as tokens."""

    source: str
    target: str


@dataclass(frozen=True)
class Hypothesis:
    """One translation. `links` join source tokens to the tokens of `text` as it was decoded."""

    text: str
    score: float = 0.0
    features: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    links: tuple[Link, ...] = ()
    phrases: tuple[Phrase, ...] = ()  # in the order of the translation
    examples: tuple[Example, ...] = ()  # the one that was adapted, then those that gave phrases


class Translator(Protocol):
    def search(
        self, sentences: Sequence[str], nbest: int, beam: int | None
    ) -> list[list[Hypothesis]]:
        """Up to `nbest` distinct translations of each tokenised, non-empty line, best first."""

    def parts(self) -> Parts:
        """Everything that a model folder must hold."""


@runtime_checkable
class Weighted(Protocol):
    """A translator whose score is a weighted sum of its hypotheses' features."""

    @property
    def named_weights(self) -> Mapping[str, Sequence[float]]: ...


class Scorer(Protocol):
    """A model that judges tokenised translations that it is given."""

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> list[float]:
        """The natural logarithm of each target's probability."""

    def parts(self) -> Parts: ...


@runtime_checkable
class PairScorer(Scorer, Protocol):
    """A translator that can also score, and say where it looks."""

    def attention(self, sources: Sequence[str], targets: Sequence[str]) -> list[Array | None]:
        """[target words, source words] for each pair, or None for a model without attention."""
