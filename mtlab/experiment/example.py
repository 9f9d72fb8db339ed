"""The example-based system, from shared steps to a store of examples."""

from mtlab.core.store import Parts
from mtlab.example.analogy import Analogist
from mtlab.example.fragments import Memory
from mtlab.example.thesaurus import word_vectors
from mtlab.experiment.settings import ExampleSettings
from mtlab.experiment.systems import Attempt, Trained
from mtlab.experiment.workbench import Workbench
from mtlab.tune.tuner import dev_bleu


def train(system: str, bench: Workbench, settings: ExampleSettings, attempt: Attempt) -> Trained:
    bitext, dev = bench.bitext(), bench.tokenized().dev
    vectors = word_vectors(bitext.source, len(bitext.source_vocab))
    analogist = Analogist(Memory(bitext, bench.links(settings.aligner), vectors), settings.analogy)
    return Trained(analogist, {"dev_bleu": dev_bleu(analogist, dev)})


def load(system: str, parts: Parts, device: str) -> Analogist:
    return Analogist.from_parts(parts)
