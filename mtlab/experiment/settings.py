"""The settings of the systems that are not neural, or not only."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar, cast, get_origin

from mtlab.core.errors import MtlabError, check_choice

TUNERS = ("mert", "mira", "gis")
SEARCHES = ("stack", "greedy")
TABLES = ("extracted", "joint")
FILE_SETTINGS = ("links", "mono", "lm", "start_from", "rescore_with")
NETWORK_SETTINGS = ("epochs", "max_minutes", "emb_size", "hidden_size", "batch_size")

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class ExampleSettings:
    aligner: str = "agree"
    analogy: bool = True  # or the nearest example's translation, unchanged
    seed: int = 1


@dataclass(frozen=True)
class DecoderSettings:
    aligner: str = "agree"
    order: int = 5
    distortion_limit: int | None = None  # None: chosen on the dev set
    tuner: str = "mira"
    mono: str | None = None  # a file of more target text, for the language model
    lm: str | None = None  # an ARPA file, in place of estimating one
    seed: int = 1

    def __post_init__(self) -> None:
        check_choice("tuner", self.tuner, TUNERS)
        if self.lm and self.mono:
            raise MtlabError("Give --lm or --mono, not both.")


@dataclass(frozen=True)
class WordSettings(DecoderSettings):
    search: str = "stack"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("search", self.search, SEARCHES)


@dataclass(frozen=True)
class PhraseSettings(DecoderSettings):
    links: str | None = None  # a file of links for the training text, in place of the aligner
    table: str = "extracted"
    pair_feature: bool = False  # from an encoder-decoder, trained on the table's pairs
    rescore: bool = False  # n-best lists, with an RNNsearch trained on the corpus
    rescore_with: tuple[str, ...] = ()  # or with these saved models
    # For the networks that are trained along the way:
    epochs: int | None = None
    max_minutes: float | None = None
    emb_size: int | None = None
    hidden_size: int | None = None
    batch_size: int | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("table", self.table, TABLES)
        if self.table == "joint" and self.links:
            raise MtlabError("The joint model uses no word links. Leave out --links.")
        for name in NETWORK_SETTINGS:
            if getattr(self, name) is not None and not self.trains_a_network:
                raise MtlabError(f"The setting {name} needs --pair-feature or --rescore.")

    @property
    def trains_a_network(self) -> bool:
        return self.pair_feature or self.rescore


def configured(kind: type[Settings], options: Mapping[str, Any]) -> Settings:
    """A dataclass of settings, from values that may be of any name and type."""
    kinds: dict[str, Any] = {own.name: own.type for own in fields(cast(Any, kind))}
    kinds = {name: tuple if get_origin(own) is tuple else own for name, own in kinds.items()}
    values = {name: _plain(value) for name, value in options.items()}
    for name, value in values.items():
        if name not in kinds:
            raise MtlabError(f"Unknown setting {name}. This system has {', '.join(kinds)}.")
        is_whole_float = isinstance(value, int) and isinstance(0.0, kinds[name])
        if not (isinstance(value, kinds[name]) or is_whole_float):
            raise MtlabError(f"The setting {name} cannot be {value!r}.")
    return kind(**values)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(str, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
