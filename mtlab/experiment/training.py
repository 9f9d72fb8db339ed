"""Training one system into a model folder."""

import hashlib
import math
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from mtlab import __version__
from mtlab.core import progress, store
from mtlab.core.claims import claimed, work_folder
from mtlab.core.errors import MtlabError
from mtlab.core.team import Team
from mtlab.corpora.opening import open_corpus
from mtlab.experiment.model import Model, load
from mtlab.experiment.rehearsal import compiling_ahead
from mtlab.experiment.settings import FILE_SETTINGS
from mtlab.experiment.systems import Attempt, Trained, system_named
from mtlab.experiment.workbench import Workbench
from mtlab.text.corpus import Corpus
from mtlab.text.files import PathLike


class Order(NamedTuple):
    system: str
    options: Mapping[str, Any]
    folder: Path
    replace: bool  # a model made from other inputs
    deadline: float | None = None  # by `time.perf_counter`, beside any time limit of its own


def train(
    system: str,
    corpus: Corpus | PathLike,
    output: PathLike,
    *,
    force: bool = False,
    **settings: Any,
) -> Model:
    """Train and save a system, unless `output` already holds it for this corpus and settings.

    After an interruption, the same call goes on from the last finished step or checkpoint.
    """
    corpus, folder = corpus if isinstance(corpus, Corpus) else open_corpus(corpus), Path(output)
    minutes, deadline = settings.get("max_minutes"), None
    if isinstance(minutes, int | float):
        deadline = time.perf_counter() - corpus.seconds_to_open + 60 * minutes
    steps = work_folder(folder) / "steps" if Team.current().leads else None
    with compiling_ahead([system]):
        order = Order(system, settings, folder, force, deadline)
        model = ensure_trained(order, Workbench(corpus, steps))
    if model is None:
        progress.note(f"{output} already holds this model.")
    return model or load(output, settings.get("device", "auto"))


def ensure_trained(order: Order, bench: Workbench) -> Model | None:
    """None if the folder held the model already."""
    name, options, folder, replace, deadline = order
    system, leads = system_named(name), Team.current().leads
    settings = system.configured(options)
    recipe = store.digest(__version__, name, bench.corpus.training_digest, _contents(settings))
    if store.is_current(folder, recipe, replace):
        return None
    if minutes := options.get("max_minutes"):
        deadline = min(deadline or math.inf, time.perf_counter() + 60 * minutes)

    def saved(trained: Trained, **more: bool) -> Model:
        facts = trained.facts | more
        facts |= {"version": __version__, "pair": bench.corpus.pair, "settings": asdict(settings)}
        facts["training_seconds"] = seconds() + trained.earlier_seconds
        text = bench.tokenized()
        model = Model(trained.translator, text.source_style, text.target_style, facts)
        if leads:
            store.save(folder, store.Manifest(name, recipe, facts), model.parts(), trained.files)
        return model

    def keep(trained: Trained) -> None:
        old = store.read_manifest(folder)
        if old is None or old.is_unfinished:  # a finished model gives way only to another
            saved(trained, unfinished=True)
            progress.note(f"{folder} holds the best model so far.")
        progress.note("Run the same command to go on.")

    with claimed(folder) if leads else nullcontext(work_folder(folder)) as work:
        if store.is_current(folder, recipe, replace):  # another command was just ending
            return None
        trainer, seconds = system.trainer, bench.stopwatch()
        return saved(trainer.train(name, bench, settings, Attempt(work / recipe, deadline, keep)))


def _contents(settings: Any) -> dict[str, Any]:
    """What the settings mean for the model: files by their content, and the device not at all."""
    values = asdict(settings)
    values.pop("device", None)
    for name in filter(values.get, FILE_SETTINGS):
        paths = values[name] if isinstance(values[name], tuple) else [values[name]]
        values[name] = [_digest_of(Path(path), name) for path in paths]
    return values


def _digest_of(path: Path, setting: str) -> str:
    if manifest := store.read_manifest(path):
        return store.digest(vars(manifest))
    if not path.is_file():
        flag = f"--{setting.replace('_', '-')}"
        raise MtlabError(f"{flag} {path}: no such file or model. It cannot be a pipe.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
