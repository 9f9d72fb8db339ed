"""Neural models in the service of the phrase-based decoder."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mtlab.core import store
from mtlab.core.translator import Scorer
from mtlab.decode.decoder import Decoder
from mtlab.experiment import language_models, neural
from mtlab.experiment.model import load as load_model
from mtlab.experiment.settings import NETWORK_SETTINGS, PhraseSettings
from mtlab.experiment.systems import Attempt
from mtlab.experiment.workbench import Workbench
from mtlab.neural.judges import BY_LIKELIHOOD
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.trainer import Course
from mtlab.text.corpus import Split

_MOST_PHRASE_PAIRS = 1_000_000
_HELD_OUT_PAIRS = 2000
_EPOCHS_ON_PHRASE_PAIRS = 2
_SHARE_FOR_A_NETWORK = 0.6  # of the time that is left, since tuning follows


class Member(NamedTuple):
    """A neural model inside another system, which is saved with its kind."""

    kind: str
    model: Scorer

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> list[float]:
        return self.model.score(sources, targets)

    def parts(self) -> store.Parts:
        return {**self.model.parts(), "kind": self.kind}

    @staticmethod
    def from_parts(parts: store.Parts, device: str) -> "Member":
        family = language_models if parts["kind"] in language_models.NETWORKS else neural
        return Member(parts["kind"], family.load(parts["kind"], parts, device))


def pair_model(decoder: Decoder, settings: PhraseSettings, attempt: Attempt) -> Member:
    """Cho et al.'s encoder-decoder. It sees each pair of the table once, however frequent."""
    n_entries = decoder.table.targets.n_rows
    entries = np.random.default_rng(settings.seed).permutation(n_entries)[:_MOST_PHRASE_PAIRS]
    held_out = max(1, min(_HELD_OUT_PAIRS, n_entries // 20))
    dev, train = entries[:held_out], entries[min(held_out, n_entries - 1) :]
    material = neural.Material(
        Split(*decoder.phrase_pairs(train)), Split(*decoder.phrase_pairs(dev))
    )
    course = Course("encdec", neural.architecture_of("encdec"), BY_LIKELIHOOD)
    usual: dict[str, Any] = {"epochs": _EPOCHS_ON_PHRASE_PAIRS}
    return _fitted(course, material, NeuralSettings(**usual | _given(settings)), attempt)


def sentence_model(bench: Workbench, settings: PhraseSettings, attempt: Attempt) -> Member:
    text, course = bench.tokenized(), Course("rnnsearch", neural.architecture_of("rnnsearch"))
    material = neural.Material(text.train, text.dev, not bench.corpus.pretokenized)
    return _fitted(course, material, NeuralSettings(**_given(settings)), attempt)


def saved_model(folder: str, bench: Workbench, device: str) -> Member:
    """A neural translation model or language model."""
    manifest, parts = store.load(Path(folder))
    if manifest.kind in language_models.NETWORKS:
        with store.checking(Path(folder)):
            return Member(manifest.kind, language_models.load(manifest.kind, parts, device))
    model = load_model(folder, device)
    return Member(manifest.kind, neural.network_of(model, "--rescore-with", bench))


def _given(settings: PhraseSettings) -> dict[str, Any]:
    values = {name: getattr(settings, name) for name in (*NETWORK_SETTINGS, "device", "seed")}
    return {name: value for name, value in values.items() if value is not None}


def _fitted(
    course: Course, material: neural.Material, settings: NeuralSettings, attempt: Attempt
) -> Member:
    """An interruption keeps the network's checkpoint, but no model: the system is not whole."""
    now, end = time.perf_counter(), attempt.deadline
    deadline = end and now + _SHARE_FOR_A_NETWORK * (end - now)
    checkpoint = attempt.checkpoint.with_suffix(f".{course.name}")
    own = Attempt(checkpoint, deadline, lambda unfinished: None)
    return Member(course.name, neural.fit(course, material, settings, own).network)
