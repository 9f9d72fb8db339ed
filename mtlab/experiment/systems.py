"""The table of translation systems."""

import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from mtlab.core.errors import check_choice
from mtlab.core.store import Parts
from mtlab.core.translator import Translator
from mtlab.experiment.settings import ExampleSettings, PhraseSettings, WordSettings, configured
from mtlab.experiment.workbench import Workbench
from mtlab.neural.settings import NeuralSettings


class Trained(NamedTuple):
    translator: Translator
    facts: dict[str, Any]
    files: Mapping[str, str] | None = None  # text for people, by file name
    earlier_seconds: float = 0.0  # spent before an interruption


class Attempt(NamedTuple):
    """What a long training run needs, to end in time and to outlive an interruption."""

    checkpoint: Path  # a folder of its own, which the next attempt finds as this one leaves it
    deadline: float | None  # by `time.perf_counter`
    keep: Callable[[Trained], None]  # saves an unfinished model


class Trainer(Protocol):
    """A module that trains and loads systems. It is imported only when one of them is used."""

    def train(self, system: str, bench: Workbench, settings: Any, attempt: Attempt) -> Trained: ...

    def load(self, system: str, parts: Parts, device: str) -> Translator: ...


class Family(NamedTuple):
    module: str
    settings: type


EXAMPLE = Family("mtlab.experiment.example", ExampleSettings)
WORD = Family("mtlab.experiment.statistical", WordSettings)
PHRASE = Family("mtlab.experiment.statistical", PhraseSettings)
NEURAL = Family("mtlab.experiment.neural", NeuralSettings)


class System(NamedTuple):
    year: int
    paper: str
    idea: str
    family: Family
    network: str = ""  # a neural system's `SequenceModel`, as module:class
    preset: Mapping[str, Any] = {}  # the settings that set it apart in its family

    @property
    def trainer(self) -> Trainer:
        return cast(Trainer, importlib.import_module(self.family.module))

    def configured(self, options: Mapping[str, Any]) -> Any:
        return configured(self.family.settings, {**self.preset, **options})

    def trains_a_network(self, options: Mapping[str, Any]) -> bool:
        return self.family == NEURAL or getattr(self.configured(options), "trains_a_network", False)


# fmt: off
SYSTEMS = {
    "example": System(1984, "Nagao", "Adapt the most similar stored translation", EXAMPLE),
    "word": System(1993, "Brown et al.", "Model 4 and a language model as a noisy channel", WORD),
    "joint": System(2002, "Marcu and Wong", "Phrase pairs learnt without word links",
                    PHRASE, preset={"table": "joint"}),
    "maxent": System(2002, "Och and Ney", "Feature weights trained for maximum entropy",
                     PHRASE, preset={"tuner": "gis"}),
    "phrase": System(2003, "Koehn, Och and Marcu", "Phrase pairs cut along word links", PHRASE),
    "rctm1": System(2013, "Kalchbrenner and Blunsom", "A convolved source biases a recurrent LM",
                    NEURAL, "mtlab.neural.rctm:RCTM1"),
    "rctm2": System(2013, "Kalchbrenner and Blunsom", "Source 4-grams unfold along the target",
                    NEURAL, "mtlab.neural.rctm:RCTM2"),
    "hybrid": System(2014, "Cho et al.", "An encoder-decoder scores the phrase pairs",
                     PHRASE, preset={"pair_feature": True}),
    "encdec": System(2014, "Cho et al.", "Two gated RNNs joined by one vector",
                     NEURAL, "mtlab.neural.encdec:EncoderDecoder"),
    "seq2seq": System(2014, "Sutskever, Vinyals and Le", "Deep LSTMs read the source backwards",
                      NEURAL, "mtlab.neural.seq2seq:SequenceToSequence"),
    "rescored": System(2014, "Sutskever, Vinyals and Le", "A network reranks phrase-based output",
                       PHRASE, preset={"rescore": True}),
    "rnnsearch": System(2014, "Bahdanau, Cho and Bengio", "An RNN attends to the source",
                        NEURAL, "mtlab.neural.rnnsearch:RNNSearch"),
    "luong": System(2015, "Luong, Pham and Manning", "Global or local attention for deep LSTMs",
                    NEURAL, "mtlab.neural.luong:Luong"),
    "transformer": System(2017, "Vaswani et al.", "Attention with no recurrence",
                          NEURAL, "mtlab.neural.transformer:Transformer"),
}
# fmt: on
HEADLINE = ("word", "phrase", "encdec", "rnnsearch")  # what `compare` runs unless told


def system_named(name: str) -> System:
    check_choice("system", name, SYSTEMS)
    return SYSTEMS[name]
