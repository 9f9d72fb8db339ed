"""Compiling on two cores. numba compiles one kernel at a time in each process.

On a machine's first training, while this process compiles the aligner, a second one trains the same
systems on a toy corpus that needs no aligner. The kernels that it caches are ready when needed.
"""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mtlab.core.links import Links
from mtlab.core.threads import thread_count
from mtlab.experiment.systems import PHRASE, SYSTEMS, WORD, Attempt, system_named
from mtlab.experiment.workbench import Workbench
from mtlab.text.corpus import Corpus, Split

_TOY = Split(["a b", "b c"], ["x y", "y z"])


@contextmanager
def compiling_ahead(systems: Iterable[str]) -> Iterator[None]:
    names = [name for name in systems if system_named(name).family in (WORD, PHRASE)]
    if not names or thread_count() == 1 or not _is_first_run():
        yield
        return
    # Last first, so that the two processes meet in the middle. -P leaves out the user's folder.
    command = [sys.executable, "-P", "-m", __name__, *reversed(names)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as second:
        try:
            yield
        finally:
            second.kill()


def rehearse(names: Iterable[str]) -> None:
    bench = _Prealigned(Corpus("toy", "xx", "yy", True, _TOY, _TOY, _TOY))
    for name in names:
        name = "phrase" if SYSTEMS[name].trains_a_network({}) else name
        system, attempt = SYSTEMS[name], Attempt(Path(), None, lambda unfinished: None)
        system.trainer.train(name, bench, system.configured({}), attempt)


def _is_first_run() -> bool:
    from mtlab.core.jit import will_be_cached  # which imports numba

    return will_be_cached("mtlab.decode.stacks")


class _Prealigned(Workbench):
    def links(self, aligner: str, one_per_source_word: bool = False) -> Links:
        return Links.of([[(0, 0), (1, 1)]] * len(_TOY.source))


if __name__ == "__main__":
    rehearse(sys.argv[1:])
