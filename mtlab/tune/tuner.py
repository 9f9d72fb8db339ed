"""The tuning loop: decode the dev set, add its n-best lists to the pool, optimise, repeat."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mtlab.core import progress
from mtlab.core.ragged import Array, Ragged
from mtlab.core.translator import Translator
from mtlab.decode.loglinear import LogLinear
from mtlab.metrics import bleu
from mtlab.text.corpus import Split
from mtlab.tune import gis, mert, mira
from mtlab.tune.pool import Pool

Optimizer = Callable[[Pool, Array, np.random.Generator], Array]
OPTIMIZERS: dict[str, Optimizer] = {
    "mert": mert.optimize,
    "mira": mira.optimize,
    "gis": gis.optimize,
}
ROUNDS = 10
DISTORTION_LIMITS = (6, 12, 20)
_LIMIT_ROUND = 4  # by now the weights are good enough to compare limits
_NBEST = 100
_BEAM = 80  # narrower than for translating: weights are less sensitive to search errors
_WIDER_LIMIT_MUST_GAIN = 0.2


def tune(
    decoder: LogLinear, dev: Split, optimizer: str, choose_limit: bool, seed: int
) -> tuple[LogLinear, float]:
    """The decoder with the best decoded dev BLEU, the untuned one included, and that BLEU."""
    dev_set = _DevSet(decoder, dev)
    random = np.random.default_rng(seed)
    best, best_bleu, pool = decoder, -1.0, None
    with progress.task("Tuning", ROUNDS, "rounds") as task:
        for round_number in range(1, ROUNDS + 1):
            if choose_limit and round_number == _LIMIT_ROUND:
                decoder = _with_best_limit(decoder, dev_set)
            lists = dev_set.candidates(decoder, _NBEST)
            if lists.first_bleu() > best_bleu:
                best, best_bleu = decoder, lists.first_bleu()
            task.advance(1, f"dev BLEU {best_bleu:.1f}")
            if round_number < ROUNDS:
                pool = lists if pool is None else pool.merged(lists)
                decoder = replace(
                    decoder, weights=OPTIMIZERS[optimizer](pool, decoder.weights, random)
                )
    return best, best_bleu


def dev_bleu(translator: Translator, dev: Split) -> float:
    output = [options[0].text for options in translator.search(dev.source, 1, None)]
    return bleu.corpus_bleu(output, dev.target)


def _with_best_limit(decoder: LogLinear, dev_set: "_DevSet") -> LogLinear:
    decoders = [replace(decoder, distortion_limit=limit) for limit in DISTORTION_LIMITS]
    scores = [dev_set.candidates(candidate, 1).first_bleu() for candidate in decoders]
    return decoders[int(np.argmax(scores - _WIDER_LIMIT_MUST_GAIN * np.arange(len(scores))))]


class _DevSet:
    def __init__(self, decoder: LogLinear, dev: Split) -> None:
        self.source = dev.source
        self.new_words = decoder.new_words([*dev.source, *dev.target])
        self.references = decoder.output_ids(dev.target, self.new_words)

    def candidates(self, decoder: LogLinear, nbest: int) -> Pool:
        lists = list(decoder.decode(self.source, self.new_words, nbest, _BEAM))
        features = [best.features for best in lists]
        fixed = np.concatenate([best.scores - best.features @ decoder.weights for best in lists])
        outputs = Ragged.concatenate([best.words for best in lists])
        return Pool.of(outputs, self.references, features, fixed.round())
