"""Lines into files."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from xopen import xopen

from mtlab.core import store
from mtlab.core.errors import MtlabError
from mtlab.text.files import STANDARD_STREAM, PathLike

_LINES_AT_ONCE = 10_000


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    remaining = iter(lines)
    batches = iter(lambda: list(islice(remaining, _LINES_AT_ONCE)), [])
    write_bytes(path, ("\n".join([*batch, ""]).encode() for batch in batches))


def write_bytes(path: PathLike, blocks: Iterable[bytes | memoryview]) -> None:
    """Compressed if the name says so. A file appears whole or not at all."""
    path = Path("/dev/stdout" if path == STANDARD_STREAM else path)
    if path.exists() and (not path.is_file() or path.parent == Path("/dev")):  # a pipe or a device
        with path.open("ab") as file:
            file.writelines(blocks)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        with xopen(partial, "wb", threads=0) as output:
            for block in blocks:
                output.write(block)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def refuse_overwriting(output: PathLike | None, *inputs: PathLike | None) -> None:
    """An input may be a file or a model folder."""
    if output is None or not Path(output).is_file():
        return
    for path in map(Path, filter(None, inputs)):
        if any(file.exists() and file.samefile(output) for file in (path, *store.files_of(path))):
            raise MtlabError(f"{output} is also an input. Choose another output.")
