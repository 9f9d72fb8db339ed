"""The `kernel` decorator: numba, without the GIL, compiled once per machine."""

import hashlib
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numba.extending import overload

from mtlab.core import clock, progress
from mtlab.core.threads import thread_count

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (mtlab\.\w+\.\w+) import", re.MULTILINE)
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    folder = _cache_folder(function.__module__)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder or ""
    try:
        return cast(Function, numba.njit(cache=folder is not None, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that neither allocates nor returns arrays.

    It is inlined and cached with its callers. Its arrays are not reference-counted, which in an
    inner loop would cost more than the arithmetic.
    """
    return cast(Function, numba.njit(_nrt=False, **_HELPER_OPTIONS)(function))


def allocating_helper(function: Function) -> Function:
    return cast(Function, numba.njit(_nrt=True, **_HELPER_OPTIONS)(function))


def implements(generic: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """In kernels, run this function for `generic` when the first argument is a `kind` tuple.

    A kernel that took the function as an argument instead could not be cached.
    """

    def register(function: Function) -> Function:
        @wraps(function)
        def choose(first: Any, *_: Any) -> Function | None:
            return function if first.instance_class is kind else None

        overload(generic, jit_options={"_nrt": False, **_OPTIONS}, strict=False)(choose)
        return function

    return register


@contextmanager
def compiling_beside(module: str, rehearsal: Sequence[str]) -> Iterator[None]:
    """Until `module` has cached kernels, run `python -m` on `rehearsal` to compile some of them.

    numba compiles one kernel at a time in each process, so only a second one can use a second core.
    """
    folder = _cache_folder(module)
    if folder is None or any(Path(folder).glob("*/*")) or thread_count() == 1:
        yield
        return
    command = [sys.executable, "-P", "-m", *rehearsal]  # -P leaves out the user's folder
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as second:
        try:
            yield
        finally:
            second.kill()


@cache
def _digest(module: str) -> bytes:
    """Of a module and all it imports: numba alone misses changes in other files."""
    source = (_ROOT / module.replace(".", "/")).with_suffix(".py").read_bytes()
    imported = [_digest(name.decode()) for name in _IMPORT.findall(source)]
    return hashlib.sha256(b"".join([source, *imported])).digest()


@cache
def _cache_folder(module: str) -> str | None:
    """None where nothing can be written; kernels then compile in every process."""
    if not module.startswith("mtlab."):
        return None
    folder = platformdirs.user_cache_path("mtlab") / "kernels" / _digest(module).hex()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


class _CompileWatch(event.Listener):  # type: ignore[misc]
    """Announces the first compilation and keeps all of them off the clock."""

    announced = False
    depth = 0
    started = 0.0

    def on_start(self, compiling: Any) -> None:
        if not self.announced and compiling.data["dispatcher"].__module__.startswith("mtlab."):
            self.announced = True
            progress.note("Compiling kernels for this machine; later runs skip this.")
        if self.depth == 0:
            self.started = time.perf_counter()
        self.depth += 1

    def on_end(self, compiling: Any) -> None:
        self.depth -= 1
        if self.depth == 0:
            clock.exclude(time.perf_counter() - self.started)


event.register("numba:compile", _CompileWatch())
