"""The settings that users give for neural training. This module does not import torch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mtlab.core.errors import MtlabError, check_choice

CHOICES = {
    "preset": ("default", "paper"),
    "vocabulary": ("subwords", "words"),
    "precision": ("auto", "fp32", "bf16"),
    "unknown": ("copy", "keep", "dictionary", "position"),
    "attention": ("global", "local-m", "local-p"),
    "score": ("general", "dot", "concat"),
}
_POSITIVE = (
    "epochs max_minutes emb_size hidden_size batch_size vocab_size max_length learning_rate "
    "partition_size"
)
_RANGES = {"layers": range(1, 25), "order": range(2, 21)}
_RANGES |= dict.fromkeys(["window", "candidates"], range(1, 1_000_001))
VARIANT = ("layers", "reverse", "attention", "score", "input_feeding", "window", "order")
FOR_WHOLE_WORDS = ("unknown", "candidates")
_FIXED_BY_A_BASE = (
    "emb_size",
    "hidden_size",
    "vocabulary",
    "vocab_size",
    *FOR_WHOLE_WORDS,
    *VARIANT,
)


@dataclass(frozen=True)
class NeuralSettings:
    """What is left as None comes from the preset, the corpus and the device."""

    preset: str = "default"
    epochs: int | None = None
    max_minutes: float | None = None
    emb_size: int | None = None
    hidden_size: int | None = None
    batch_size: int | None = None
    vocabulary: str | None = None  # subwords for raw text, and words for given tokens
    vocab_size: int | None = None
    max_length: int | None = None  # of the training pairs, in words
    learning_rate: float | None = None
    dropout: float | None = None
    precision: str = "auto"
    device: str = "auto"
    seed: int = 1
    start_from: str | None = None  # a model to fine-tune
    partition_size: int | None = None  # the words of one softmax in training (Jean et al.)
    candidates: int | None = None  # the frequent words on every sentence's list, in search
    unknown: str | None = None
    # The rest belong to some architectures only.
    layers: int | None = None
    reverse: bool | None = None
    attention: str | None = None
    score: str | None = None
    input_feeding: bool | None = None
    window: int | None = None
    order: int | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, choices)
        for name in _POSITIVE.split():
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise MtlabError(f"The setting {name} must be above 0, not {value}.")
        if not 0 <= (self.dropout or 0) < 1:
            raise MtlabError(f"The setting dropout must be from 0 to below 1, not {self.dropout}.")
        for name, span in _RANGES.items():
            if (value := getattr(self, name)) is not None and value not in span:
                raise MtlabError(f"The setting {name} must be from {span[0]} to {span[-1]}.")
        if self.given(FOR_WHOLE_WORDS) and self.vocabulary == "subwords":
            raise MtlabError("--unknown and --candidates need --vocabulary words.")
        if self.start_from:
            for name in self.given(_FIXED_BY_A_BASE):
                raise MtlabError(f"With --start-from, {name} is that model's. Leave it out.")

    def given(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := vars(self).get(name)) is not None}

    @staticmethod
    def check_saved(values: Mapping[str, Any]) -> None:
        kinds = NeuralSettings.__annotations__
        if not all(isinstance(value, kinds[name]) for name, value in values.items()):
            raise ValueError("a setting has the wrong type")
        try:
            NeuralSettings(**values)
        except MtlabError as error:
            raise ValueError(str(error)) from None
