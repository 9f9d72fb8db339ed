"""The folder of a comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mtlab.core import store
from mtlab.core.checks import checked_words
from mtlab.core.claims import locked, refuse_link
from mtlab.core.errors import MtlabError
from mtlab.experiment.model import Model, load
from mtlab.text.files import PathLike

_WRITTEN = ("report.html", "results.*", "size.*", "seed.*", ".steps/*", "*/test.hyp", "*/test.json")


def is_run(folder: PathLike) -> bool:
    manifest = store.read_manifest(Path(folder))
    return manifest is not None and manifest.kind == store.RUN


def load_run(folder: PathLike, device: str = "auto") -> dict[str, Model]:
    """The models of a finished comparison, by name."""
    manifest = store.read_manifest(Path(folder))
    if manifest is None or not manifest.facts.get("systems"):
        raise MtlabError(f"{folder} holds no finished comparison. Run mtlab compare first.")
    with store.checking(Path(folder)):
        names = checked_words(manifest.facts["systems"])
    return {name: load(Path(folder, Path(name).name), device) for name in names}


@contextmanager
def claimed_run(run: Path) -> Iterator[None]:
    held = [path for path in run.iterdir() if path.name[0] != "."] if run.is_dir() else [run]
    if run.exists() and held and not is_run(run):
        raise MtlabError(f"{run} exists and is not a comparison. Choose another output with -o.")
    for pattern in _WRITTEN:
        for path in run.glob(pattern):
            refuse_link(path)
    with locked(run / ".steps", run):
        if not is_run(run):
            list_systems(run, [])
        yield


def list_systems(run: Path, names: list[str]) -> None:
    """Record which models `load_run` opens."""
    store.write_manifest(run, store.Manifest(store.RUN, "", {"systems": names}))
