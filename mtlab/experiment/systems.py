"""The table of translation systems."""

import importlib
import os
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from mtlab.core.errors import MtlabError
from mtlab.core.store import Parts
from mtlab.core.translator import Translator
from mtlab.experiment.settings import PhraseSettings, WordSettings
from mtlab.experiment.workbench import Workbench
from mtlab.neural.settings import NeuralSettings


class Trained(NamedTuple):
    translator: Translator
    facts: dict[str, Any]
    files: Mapping[str, str] | None = None  # text for people, by file name
    earlier_seconds: float = 0.0  # spent before an interruption


class Attempt(NamedTuple):
    """What a long training run needs, to end in time and to outlive an interruption."""

    checkpoint: Path  # a folder of its own, which the next attempt finds as this one leaves it
    deadline: float | None  # by `time.perf_counter`
    keep: Callable[[Trained], None]  # saves an unfinished model


class Family(Protocol):
    """A module that trains and loads systems. It is imported only when one of them is used."""

    def train(self, system: str, bench: Workbench, settings: Any, attempt: Attempt) -> Trained: ...

    def load(self, parts: Parts, device: str) -> Translator: ...


class System(NamedTuple):
    idea: str
    module: str
    settings: type

    @property
    def family(self) -> Family:
        return cast(Family, importlib.import_module(f"mtlab.experiment.{self.module}"))

    def configured(self, options: Mapping[str, Any]) -> Any:
        kinds = {field.name: cast(type, field.type) for field in fields(self.settings)}
        values = {n: os.fspath(v) if isinstance(v, os.PathLike) else v for n, v in options.items()}
        for name, value in values.items():
            if name not in kinds:
                raise MtlabError(f"Unknown setting {name}. This system has {', '.join(kinds)}.")
            is_whole_float = isinstance(value, int) and isinstance(0.0, kinds[name])
            if not (isinstance(value, kinds[name]) or is_whole_float):
                raise MtlabError(f"The setting {name} cannot be {value!r}.")
        return self.settings(**values)


SYSTEMS = {
    "word": System("Word-based noisy channel (Brown et al. 1990)", "statistical", WordSettings),
    "phrase": System("Phrase-based, log-linear (Koehn et al. 2003)", "statistical", PhraseSettings),
    "encdec": System("RNN encoder-decoder (Cho et al. 2014)", "neural", NeuralSettings),
    "rnnsearch": System("RNN with attention (Bahdanau et al. 2014)", "neural", NeuralSettings),
}


def system_named(name: str) -> System:
    if name not in SYSTEMS:
        raise MtlabError(f"Unknown system {name}. Choose from {', '.join(SYSTEMS)}.")
    return SYSTEMS[name]
