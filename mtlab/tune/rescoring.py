"""A decoder's n-best lists, ranked again with the scores of other models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from mtlab.core import progress
from mtlab.core.ragged import Array
from mtlab.core.store import Parts
from mtlab.core.translator import Hypothesis, Scorer
from mtlab.decode.loglinear import LogLinear
from mtlab.text.corpus import Split
from mtlab.tune.pool import Pool
from mtlab.tune.tuner import OPTIMIZERS

LIST_SIZE = 50
_PASSES = 4  # of the optimiser


@dataclass(frozen=True)
class Rescorer:
    decoder: LogLinear  # which keeps its own weights for making the lists
    scorers: Sequence[Scorer]
    weights: Array  # of the decoder's features, then of the scorers

    def search(
        self, sentences: Sequence[str], nbest: int, beam: int | None
    ) -> list[list[Hypothesis]]:
        ranked = []
        for options, features, fixed in self._lists(sentences, max(nbest, LIST_SIZE), beam):
            scores = features @ self.weights + fixed
            order = np.argsort(-scores, kind="stable")[:nbest]
            ranked.append([replace(options[n], score=float(scores[n])) for n in order])
        return ranked

    def tuned(self, dev: Split, optimizer: str, seed: int) -> tuple["Rescorer", float]:
        """With the weights that rank the dev set's lists best, and the BLEU that they reach."""
        decoder, random = self.decoder, np.random.default_rng(seed)
        with progress.task("Tuning the rescoring", _PASSES, "passes") as task:
            options, features, fixed = zip(*self._lists(dev.source, LIST_SIZE, None), strict=True)
            texts = [option.text for own in options for option in own], dev.target
            new_words = decoder.new_words([*dev.source, *dev.target])
            outputs, references = (decoder.output_ids(lines, new_words) for lines in texts)
            pool = Pool.of(outputs, references, features, np.concatenate(fixed))
            tried = [self.weights]
            for _ in range(_PASSES):
                tried.append(OPTIMIZERS[optimizer](pool, tried[-1], random))
                task.advance()
        best = max(tried, key=pool.bleu_under)
        return replace(self, weights=best), pool.bleu_under(best)

    @property
    def named_weights(self) -> dict[str, list[float]]:
        return {name: self.weights[place].tolist() for name, place in self._places.items()}

    def parts(self) -> Parts:
        scorers = {str(number): scorer.parts() for number, scorer in enumerate(self.scorers)}
        return {**self.decoder.parts(), "rescorers": scorers, "rescoring_weights": self.weights}

    @property
    def _places(self) -> dict[str, slice]:
        return self.decoder.places | {"Neural0": slice(len(self.decoder.weights), None)}

    def _lists(
        self, sentences: Sequence[str], size: int, beam: int | None
    ) -> list[tuple[list[Hypothesis], Array, Array]]:
        """Each sentence's candidates, their features, and their scores' fixed parts."""
        lists, places = self.decoder.search(sentences, size, beam), self._places
        sources = [line for line, options in zip(sentences, lists, strict=True) for _ in options]
        targets = [option.text for options in lists for option in options]
        scores = zip(*(scorer.score(sources, targets) for scorer in self.scorers), strict=True)
        results = []
        for own in lists:
            options = [
                replace(option, features={**option.features, "Neural0": more})
                for option, more in zip(own, islice(scores, len(own)), strict=True)
            ]
            features = np.zeros((len(options), len(self.weights)))
            for name, place in places.items():
                features[:, place] = [option.features[name] for option in options]
            weighted = features[:, : len(self.decoder.weights)] @ self.decoder.weights
            results.append((options, features, np.round([o.score for o in options] - weighted)))
        return results
