"""One writer at a time for each output folder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mtlab.core.errors import MtlabError

_LOCK = "lock"


def work_folder(output: Path) -> Path:
    """Where unfinished work on `output` lies: hidden, and beside it."""
    output = output.resolve()
    return output.parent / f".{output.name}.work"


def refuse_link(path: Path) -> None:
    """For names that mtlab chose itself: a stranger's folder could point them anywhere."""
    if path.is_symlink():
        raise MtlabError(f"{path} is a symbolic link, and mtlab would write through it. Remove it.")


@contextmanager
def claimed(output: Path) -> Iterator[Path]:
    """Yields the work folder, which is deleted on success and otherwise left for the next try."""
    work = work_folder(output)
    with locked(work, output) as is_outermost:
        try:
            yield work
        except BaseException:
            if is_outermost and not any(path.name != _LOCK for path in work.iterdir()):
                shutil.rmtree(work, ignore_errors=True)
            raise
        if is_outermost:
            shutil.rmtree(work, ignore_errors=True)


@contextmanager
def locked(place: Path, output: Path) -> Iterator[bool]:
    """Hold a lock that the system frees even after a kill. Yields whether it is newly taken."""
    import filelock  # slow to import, and only writers need it

    refuse_link(place)
    place.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(place / _LOCK, blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise MtlabError(
            f"Another mtlab command is writing to {output}. Wait for it, or choose another output."
        ) from None
    try:
        yield lock.lock_counter == 1
    finally:
        lock.release()
