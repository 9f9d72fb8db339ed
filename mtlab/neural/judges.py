"""How the trainer tells on the dev set which weights are the best."""

from collections.abc import Callable
from typing import NamedTuple

from mtlab.metrics.bleu import corpus_bleu
from mtlab.neural.translator import NeuralTranslator
from mtlab.text.corpus import Split

Verdict = tuple[float, tuple[str, ...]]
"""A score, of which more is better, and some lines to show."""


class Judge(NamedTuple):
    key: str  # in logs
    label: str  # for people
    verdict: Callable[[NeuralTranslator, Split], Verdict]


def _bleu(translator: NeuralTranslator, dev: Split) -> Verdict:
    output = [options[0].text for options in translator.search(dev.source, 1, 1)]
    return corpus_bleu(output, dev.target), (dev.source[0], output[0])


def _likelihood(translator: NeuralTranslator, dev: Split) -> Verdict:
    return sum(translator.score(*dev)) / len(dev.target), ()


BY_BLEU = Judge("dev_bleu", "dev BLEU", _bleu)
BY_LIKELIHOOD = Judge("dev_log_probability", "dev log probability", _likelihood)
