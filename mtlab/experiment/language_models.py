"""Training and using the neural language models."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtlab import __version__
from mtlab.core import progress, store
from mtlab.core.claims import claimed
from mtlab.core.errors import MtlabError, check_choice
from mtlab.experiment import neural
from mtlab.experiment.settings import configured
from mtlab.experiment.systems import Attempt
from mtlab.lm.api import sentences_of
from mtlab.neural.judges import BY_LIKELIHOOD
from mtlab.neural.language_model import NeuralLM
from mtlab.neural.lms import FeedForwardLM, RecurrentLM
from mtlab.neural.model import SequenceModel
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.trainer import Course
from mtlab.text.corpus import Split, held_out_sources
from mtlab.text.files import PathLike, TextSource, read_text

NETWORKS: dict[str, type[SequenceModel]] = {"feedforward": FeedForwardLM, "recurrent": RecurrentLM}


def train_neural_lm(
    text: TextSource,
    output: PathLike,
    *,
    model: str = "recurrent",
    dev: TextSource | None = None,
    force: bool = False,
    encoding: str = "utf-8",
    **settings: Any,
) -> NeuralLM:
    """Train on tokenised text and save the model, unless `output` holds it already.

    Without `dev`, some lines are held out to tell which weights are the best.
    """
    check_choice("neural model", model, NETWORKS)
    own, folder = configured(NeuralSettings, settings | {"vocabulary": "words"}), Path(output)
    deadline = own.max_minutes and time.perf_counter() + 60 * own.max_minutes
    lines = sentences_of(read_text(text, encoding))
    if dev is None:
        held = set(held_out := held_out_sources(list(dict.fromkeys(lines)), own.seed))
        train = [line for line in lines if line not in held] or lines
    else:
        train, held_out = lines, sentences_of(read_text(dev, encoding))
    recipe = store.digest(__version__, model, lines, held_out, asdict(own) | {"device": None})
    if store.is_current(folder, recipe, force):
        progress.note(f"{output} already holds this model.")
        return load_neural_lm(folder, own.device)
    material = neural.Material(_without_source(train), _without_source(held_out))
    with claimed(folder) as work:
        attempt = Attempt(work / recipe, deadline, lambda unfinished: None)
        fitted = neural.fit(Course(model, NETWORKS[model], BY_LIKELIHOOD), material, own, attempt)
        result = NeuralLM.of(fitted.network, lines)
        manifest = store.Manifest(model, recipe, fitted.facts)
        store.save(folder, manifest, result.parts(), fitted.files)
    return result


def load_neural_lm(folder: PathLike, device: str = "auto") -> NeuralLM:
    """Open what `train_neural_lm` wrote, to give to `score_lm`."""
    manifest, parts = store.load(Path(folder))
    if manifest.kind not in NETWORKS:
        raise MtlabError(f"{folder} is not a language model: its kind is {manifest.kind}.")
    with store.checking(Path(folder)):
        return load(manifest.kind, parts, device)


def _without_source(lines: list[str]) -> Split:
    return Split([""] * len(lines), lines)


def load(kind: str, parts: store.Parts, device: str) -> NeuralLM:
    return NeuralLM.from_parts(NETWORKS[kind], parts, device)
