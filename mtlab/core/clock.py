"""A clock that stands still while kernels compile, so that first runs are timed fairly."""

import time

_excluded = 0.0


def now() -> float:
    return time.perf_counter() - _excluded


def exclude(seconds: float) -> None:
    global _excluded
    _excluded += seconds
