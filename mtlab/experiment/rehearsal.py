"""On a machine's first training, a second process compiles the decoder.

While the first compiles the aligner, it trains the same systems on a toy corpus that needs none.
"""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from mtlab.core.links import Links
from mtlab.experiment.systems import PHRASE, SYSTEMS, WORD, Attempt, system_named
from mtlab.experiment.workbench import Workbench
from mtlab.text.corpus import Corpus, Split

_TOY = Split(["a b", "b c"], ["x y", "y z"])


def compiling_ahead(systems: Iterable[str]) -> AbstractContextManager[None]:
    names = [name for name in systems if system_named(name).family in (WORD, PHRASE)]
    if not names:
        return nullcontext()
    from mtlab.core.jit import compiling_beside  # which imports numba

    # Last first, so that the two processes meet in the middle.
    return compiling_beside("mtlab.decode.stacks", [__name__, *reversed(names)])


def rehearse(names: Iterable[str]) -> None:
    bench = _Prealigned(Corpus("toy", "xx", "yy", True, _TOY, _TOY, _TOY))
    for name in names:
        name = "phrase" if SYSTEMS[name].trains_a_network({}) else name
        system, attempt = SYSTEMS[name], Attempt(Path(), None, lambda unfinished: None)
        system.trainer.train(name, bench, system.configured({}), attempt)


class _Prealigned(Workbench):
    def links(self, aligner: str, one_per_source_word: bool = False) -> Links:
        return Links.of([[(0, 0), (1, 1)]] * len(_TOY.source))


if __name__ == "__main__":
    rehearse(sys.argv[1:])
