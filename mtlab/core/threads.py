"""The thread pool. Kernels release the GIL, so plain threads use every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    if limit := _limit.get():
        return limit
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Run the enclosed calls on `count` threads; None means every core this process may use."""
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


def parallel_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in the order of the items, so that sums do not depend on the thread count.

    Only a few items are under way at once, which bounds memory and lets Ctrl-C through.
    """
    threads = thread_count()
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def together(*jobs: Callable[[], Any]) -> list[Any]:
    """The results of unlike jobs, run side by side."""
    return list(parallel_map(lambda job: job(), jobs))


def chunks(total: int, size: int) -> list[tuple[int, int]]:
    """`range(total)` as (start, end) pieces of at most `size`."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]
