"""The table of alignment models: the stages that each is trained through."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from mtlab.align.agree import BackedOff, LexicalizedHMM
from mtlab.align.cells import CellIndex
from mtlab.align.diagonal import Diagonal, variational
from mtlab.align.estimates import Estimator, relative_frequency
from mtlab.align.hmm import HMM
from mtlab.align.ibm1 import Model1
from mtlab.align.ibm2 import Model2
from mtlab.align.ibm3 import Model3
from mtlab.align.ibm4 import Model4
from mtlab.align.ibm5 import Model5
from mtlab.align.stage import Side, Stage
from mtlab.core.errors import MtlabError, check_choice

LARGE_CORPUS = 50_000  # pairs


class Step(NamedTuple):
    """One stage of a chain."""

    name: str
    stage: type[Stage]
    iterations: int
    iterations_when_large: int | None = None  # more text needs fewer passes


class Chain(NamedTuple):
    steps: tuple[Step, ...]
    estimator: Callable[[CellIndex, tuple[Side, Side]], Estimator] = relative_frequency
    joint: bool = False  # whether the directions are trained to agree

    def schedule(self, n_pairs: int, wanted: Mapping[str, int]) -> list[int]:
        """The iterations of each stage."""
        names = [step.name for step in self.steps]
        for name, count in wanted.items():
            if name not in names or count < 1:
                raise MtlabError(
                    f"--iterations {name}={count}: give a count from 1 for {' or '.join(names)}."
                )
        is_large = n_pairs >= LARGE_CORPUS
        return [
            wanted.get(step.name, (is_large and step.iterations_when_large) or step.iterations)
            for step in self.steps
        ]


_TO_HMM = (Step("ibm1", Model1, 5), Step("hmm", HMM, 5))
_FERTILE = (Step("ibm3", Model3, 3), Step("ibm4", Model4, 3), Step("ibm5", Model5, 3))

CHAINS = {
    "agree": Chain(
        (Step("ibm1", Model1, 3, 2), Step("hmm", LexicalizedHMM, 5, 3)), BackedOff, joint=True
    ),
    "ibm1": Chain(_TO_HMM[:1]),
    "ibm2": Chain((_TO_HMM[0], Step("ibm2", Model2, 5))),
    "diagonal": Chain((Step("ibm1", Model1, 1), Step("diagonal", Diagonal, 5)), variational),
    "hmm": Chain(_TO_HMM),
    "ibm3": Chain(_TO_HMM + _FERTILE[:1]),
    "ibm4": Chain(_TO_HMM + _FERTILE[:2]),
    "ibm5": Chain(_TO_HMM + _FERTILE),
}


def chain_of(model: str) -> Chain:
    check_choice("alignment model", model, CHAINS)
    return CHAINS[model]
