"""How much memory a job may plan to use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ASSUMED_BYTES = 8 << 30

_budget: ContextVar[int | None] = ContextVar("memory", default=None)


def memory_budget() -> int:
    """In bytes. By default, half of what the machine, a container or `ulimit -v` allows."""
    return _budget.get() or min(_limits(), default=_ASSUMED_BYTES) // 2


@contextmanager
def using_memory(gigabytes: float | None) -> Iterator[None]:
    token = _budget.set(None if gigabytes is None else max(int(gigabytes * 1e9), 1024))
    try:
        yield
    finally:
        _budget.reset(token)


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
