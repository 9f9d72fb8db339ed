"""Training one system into a model folder."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtlab import __version__
from mtlab.core import progress, store
from mtlab.core.errors import MtlabError
from mtlab.experiment.model import Model, load
from mtlab.experiment.settings import FILE_SETTINGS
from mtlab.experiment.systems import system_named
from mtlab.experiment.workbench import Workbench
from mtlab.text.corpus import Corpus
from mtlab.text.files import PathLike


def train(
    system: str, corpus: Corpus, output: PathLike, *, force: bool = False, **settings: Any
) -> Model:
    """Train and save a system, unless `output` already holds it for this corpus and settings."""
    if not ensure_trained(system, Workbench(corpus), Path(output), settings, force):
        progress.note(f"{output} already holds this model.")
    return load(output, settings.get("device", "auto"))


def ensure_trained(
    name: str, bench: Workbench, folder: Path, options: Mapping[str, Any], replace: bool
) -> bool:
    """Returns whether there was anything to do."""
    system = system_named(name)
    settings = system.configured(options)
    recipe = store.digest(__version__, name, bench.corpus.training_digest, _contents(settings))
    if store.is_current(folder, recipe, replace):
        return False
    folder.parent.mkdir(parents=True, exist_ok=True)  # fail now rather than after training
    family, seconds = system.family, bench.stopwatch()
    translator, facts = family.train(name, bench, settings)
    facts |= {
        "version": __version__,
        "pair": bench.corpus.pair,
        "settings": asdict(settings),
        "training_seconds": seconds(),
    }
    text = bench.tokenized()
    model = Model(translator, text.source_style, text.target_style, facts)
    store.save(folder, store.Manifest(name, recipe, facts), model.parts())
    return True


def _contents(settings: Any) -> dict[str, Any]:
    """What the settings mean for the model: files by their content, and the device not at all."""
    values = asdict(settings)
    values.pop("device", None)
    for name in filter(values.get, FILE_SETTINGS):
        if not Path(values[name]).is_file():
            raise MtlabError(f"--{name} {values[name]}: no such file. It cannot be a pipe.")
        with Path(values[name]).open("rb") as file:
            values[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return values
