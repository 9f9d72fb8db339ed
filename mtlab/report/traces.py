"""How a system came to one translation."""

from dataclasses import dataclass
from typing import Any

from mtlab.core.drawing import grid_html, link_weights
from mtlab.core.links import Link
from mtlab.core.ragged import Array
from mtlab.core.translator import Example, Phrase

MOST_BROWSED = 5000  # sentences in a report
_MOST_CELLS = 20_000


@dataclass(frozen=True)
class Trace:
    """A translation with its workings, from `Model.trace`."""

    text: str
    score: float
    source: list[str]  # the tokens that the model read
    target: list[str]  # and those that it wrote, before casing and joining
    links: tuple[Link, ...]
    phrases: tuple[Phrase, ...]
    attention: Array | None  # [target, source]. What a row lacks of 1 went to the sentence's end
    examples: tuple[Example, ...] = ()

    def as_json(self) -> dict[str, Any]:
        weights = None if self.attention is None else self.attention.astype(float).round(4).tolist()
        lists = {
            name: [own._asdict() for own in vars(self)[name]] for name in ("phrases", "examples")
        }
        return vars(self) | lists | {"attention": weights}

    def packed(self) -> list[Any] | None:
        """For the report's script, with each weight as one digit. None if too large to draw."""
        if len(self.source) * len(self.target) > _MOST_CELLS:
            return None
        digits = None if self.attention is None else (9 * self.attention).round().astype(int)
        rows = None if digits is None else ["".join(map(str, row)) for row in digits.tolist()]
        phrases = [(phrase.source, phrase.target) for phrase in self.phrases]
        phrases = [*self.examples[:1], *phrases]
        return [self.source, self.target, self.links, phrases, rows]

    def _repr_html_(self) -> str:
        links = link_weights(self.source, self.target, self.links)
        weights = links if self.attention is None else self.attention
        return grid_html(self.source, self.target, weights, self.text)
