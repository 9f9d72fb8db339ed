"""How much memory a job may plan to use, and arrays that go to disk beyond that."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from io import BufferedRandom
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import DTypeLike, NDArray

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ASSUMED_BYTES = 8 << 30
_ARRAYS_AT_ONCE = 40

_budget: ContextVar[int | None] = ContextVar("memory", default=None)


def memory_budget() -> int:
    """In bytes. By default, half of what the machine, a container or `ulimit -v` allows."""
    return _budget.get() or _default_budget()


@contextmanager
def using_memory(gigabytes: float | None) -> Iterator[None]:
    """Give the enclosed calls this budget, past which their work goes to disk."""
    token = _budget.set(None if gigabytes is None else max(int(gigabytes * 1e9), 1024))
    try:
        yield
    finally:
        _budget.reset(token)


def scratch_file() -> BufferedRandom:
    """Not in the system's temporary folder, which may itself be memory."""
    return tempfile.TemporaryFile(dir=platformdirs.user_cache_path("mtlab", ensure_exists=True))


def large_array(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros. Past its share of the budget the array is a mapped file, which can be paged out."""
    n_bytes = size * np.dtype(dtype).itemsize
    if n_bytes <= memory_budget() // _ARRAYS_AT_ONCE:
        return np.zeros(size, dtype)
    with scratch_file() as file:
        if hasattr(os, "posix_fallocate"):  # or a full disk would crash the process later
            os.posix_fallocate(file.fileno(), 0, n_bytes)
        return np.asarray(np.memmap(file, dtype, "w+", shape=size))


class Spool:
    """A `large_array` whose size is not known beforehand."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._values, self._size = np.zeros(0, dtype), 0

    def append(self, values: NDArray[Any]) -> None:
        end = self._size + len(values)
        if end > len(self._values):
            grown = large_array(2 * end, self._values.dtype)
            grown[: self._size] = self.array()
            self._values = grown
        self._values[self._size : end], self._size = values, end

    def array(self) -> NDArray[Any]:
        return self._values[: self._size]


@cache
def _default_budget() -> int:
    return min(_limits(), default=_ASSUMED_BYTES) // 2


def _limits() -> Iterator[int]:
    if os.name != "posix":
        return
    import resource

    yield os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        yield address_space
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            yield int(Path(path).read_text())
