"""The neural systems, from tokenised text to a trained network."""

from mtlab.core.store import Parts
from mtlab.experiment.systems import Trained
from mtlab.experiment.workbench import Workbench
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.trainer import train_network
from mtlab.neural.translator import NeuralTranslator


def train(system: str, bench: Workbench, settings: NeuralSettings) -> Trained:
    text = bench.tokenized()
    translator, curve = train_network(system, text.train, text.dev, settings)
    dev_bleu = max(checkpoint.dev_bleu for checkpoint in curve)
    return Trained(translator, {"dev_bleu": dev_bleu, "curve": list(map(vars, curve))})


def load(parts: Parts, device: str) -> NeuralTranslator:
    return NeuralTranslator.from_parts(parts, device)
