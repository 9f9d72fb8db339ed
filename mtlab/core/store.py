"""Model folders: a JSON manifest and `.npy` arrays. Nothing is pickled."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.core.claims import claimed, work_folder
from mtlab.core.errors import MtlabError
from mtlab.core.ragged import Array

FORMAT = 3
RUN = "run"  # the kind of a comparison's folder
CORPUS = "corpus"
MANIFEST = "mtlab.json"
_CONTENTS = "contents.json"
_ARRAY = "$array"
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError),
    *(EOFError, OSError),
)

Parts = Mapping[str, Any]
"""Nested dictionaries whose leaves are arrays or JSON values."""


@dataclass(frozen=True)
class Manifest:
    kind: str
    recipe: str  # a digest of the inputs and settings
    facts: dict[str, Any]

    @property
    def is_unfinished(self) -> bool:
        """The best model that an interrupted run had reached."""
        return bool(self.facts.get("unfinished"))


def digest(*inputs: object) -> str:
    """A name for some JSON values and arrays that changes whenever they do."""

    def of_array(array: Array) -> str:
        return hashlib.sha256(array.tobytes()).hexdigest()

    text = json.dumps(inputs, sort_keys=True, default=of_array)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def read_manifest(folder: Path) -> Manifest | None:
    """None if mtlab did not make the folder."""
    if not (folder / MANIFEST).is_file():
        return None
    with checking(folder):
        fields = json.loads((folder / MANIFEST).read_bytes())
        if fields["format"] > FORMAT:
            raise MtlabError(f"{folder} was saved by a later mtlab. Upgrade mtlab to open it.")
        return Manifest(str(fields["kind"]), str(fields["recipe"]), dict(fields["facts"]))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    partial = folder / f".{MANIFEST}"
    partial.unlink(missing_ok=True)
    _write_json(partial, {"format": FORMAT, **vars(manifest)}, indent=2)
    partial.replace(folder / MANIFEST)


def is_current(folder: Path, recipe: str, replace: bool) -> bool:
    """Whether `folder` holds this recipe's result already. Raises if it must not be written."""
    manifest = read_manifest(folder)
    if manifest is None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise MtlabError(f"{folder} exists and mtlab did not make it. Choose another output.")
        return False
    if manifest.kind == RUN:
        raise MtlabError(f"{folder} holds a comparison. Choose another output.")
    if manifest.recipe != recipe and not replace:
        what = "corpus" if manifest.kind == CORPUS else "model"
        raise MtlabError(
            f"{folder} holds a {what} made from other data or settings. "
            "Choose another output, or replace it with --force."
        )
    return manifest.recipe == recipe and not manifest.is_unfinished


def save(
    folder: Path, manifest: Manifest, parts: Parts, files: Mapping[str, str] | None = None
) -> None:
    """Write aside and rename, so that no half-written model ever loads. `files` are for people."""
    is_current(folder, manifest.recipe, replace=True)
    if files:
        manifest = Manifest(manifest.kind, manifest.recipe, manifest.facts | {"files": list(files)})
    with claimed(folder) as work:
        folder, new, old = folder.resolve(), work / "new", work / "old"
        if old.exists() and not folder.exists():  # a kill fell between the two renames below
            old.rename(folder)
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            new.mkdir()
            if folder.exists():
                _keep_other_files(folder, new)
            if parts:
                _write_json(new / _CONTENTS, _write_arrays(parts, new, ()))
            for name, text in (files or {}).items():
                (new / name).unlink(missing_ok=True)  # it might be a link to somewhere else
                (new / name).write_bytes(text.encode())
            write_manifest(new, manifest)
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
            shutil.rmtree(old, ignore_errors=True)
        finally:
            shutil.rmtree(new, ignore_errors=True)


def load(folder: Path) -> tuple[Manifest, Parts]:
    manifest = read_manifest(folder)
    if manifest is None and work_folder(folder).exists():
        raise MtlabError(f"{folder} is not finished. If its command has ended, run it again.")
    if manifest is None:
        raise MtlabError(f"{folder} is not a model folder: it has no {MANIFEST}.")

    def read_array(node: dict[str, Any]) -> Any:
        if _ARRAY not in node:
            return node
        # Copy-on-write, because numba would compile every kernel again for read-only arrays.
        return np.asarray(np.load(folder / Path(node[_ARRAY]).name, mmap_mode="c"))

    with checking(folder):
        return manifest, json.loads((folder / _CONTENTS).read_bytes(), object_hook=read_array)


def files_of(folder: Path) -> list[Path]:
    """Those that mtlab wrote: of a model, a corpus, or all the models of a comparison."""
    manifests = [*folder.glob(MANIFEST), *folder.glob(f"*/{MANIFEST}")]
    return [file for own in manifests for file in _own_files(own.parent)]


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in files_of(folder))


@contextmanager
def checking(folder: Path) -> Iterator[None]:
    """Report whatever goes wrong while a folder's contents are read as damage to that folder."""
    try:
        yield
    except _DAMAGE as error:
        raise MtlabError(f"{folder} is damaged ({error}). Copy or train it again.") from error


def _write_json(path: Path, value: object, indent: int | None = None) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=indent), encoding="utf-8")


def _write_arrays(node: Any, folder: Path, names: tuple[str, ...]) -> Any:
    if isinstance(node, np.ndarray):
        file = ".".join([*names, "npy"])
        np.save(folder / file, np.ascontiguousarray(node), allow_pickle=False)
        return {_ARRAY: file}
    if isinstance(node, Mapping):
        return {name: _write_arrays(part, folder, (*names, name)) for name, part in node.items()}
    return node


def _own_files(folder: Path) -> list[Path]:
    manifest = read_manifest(folder)
    with checking(folder):
        names = {MANIFEST, _CONTENTS, *(manifest.facts.get("files", ()) if manifest else ())}
    return [file for file in folder.iterdir() if file.suffix == ".npy" or file.name in names]


def _keep_other_files(old: Path, new: Path) -> None:
    """Replacing a model must not lose what the user put beside it."""
    shutil.copytree(
        old,
        new,
        ignore=lambda at, names: [file.name for file in _own_files(old)] if Path(at) == old else [],
        symlinks=True,
        dirs_exist_ok=True,
    )
