"""Training an aligner: run its chain of models, each starting from the one before."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from mtlab.align.aligner import Aligner, Linker, new_stages
from mtlab.align.cells import CellIndex
from mtlab.align.chains import chain_of
from mtlab.align.classes import classes_with_unknown
from mtlab.align.em import Stages, iterate
from mtlab.align.lexicon import FLOOR, Lexicon
from mtlab.align.rehearsal import compiling_ahead
from mtlab.align.stage import Side
from mtlab.core import progress
from mtlab.core.bitext import Bitext
from mtlab.core.ragged import Ragged
from mtlab.core.threads import parallel_map


@dataclass(frozen=True)
class AlignSettings:
    model: str = "agree"
    keep_case: bool = False
    iterations: Mapping[str, int] = field(default_factory=dict)  # by stage; others keep theirs


@dataclass(frozen=True)
class Iteration:
    stage: str
    number: int
    perplexities: tuple[float, float]  # forward and reverse, under the parameters before it
    bitext: Bitext
    lexicon: Lexicon

    def __str__(self) -> str:
        both = "{:.1f} forward, {:.1f} reverse".format(*self.perplexities)
        return f"{self.stage}, iteration {self.number}: perplexity {both}"


def train_aligner(
    bitext: Bitext, settings: AlignSettings, watch: Callable[[Iteration], None] | None = None
) -> Linker:
    """`watch` is called after every iteration."""
    with compiling_ahead(settings.model):
        return _train(bitext, settings, watch)


def _train(
    bitext: Bitext, settings: AlignSettings, watch: Callable[[Iteration], None] | None
) -> Linker:
    chain = chain_of(settings.model)
    schedule = chain.schedule(bitext.n_pairs, settings.iterations)
    index = CellIndex(bitext if settings.keep_case else bitext.merged(str.lower))
    bitext = index.bitext
    vocabs = bitext.source_vocab, bitext.target_vocab
    needs_classes = any(step.stage.needs_classes for step in chain.steps)
    source_side, target_side = parallel_map(
        lambda side: _describe(side[0], len(side[1]), needs_classes),
        zip((bitext.source, bitext.target), vocabs, strict=True),
    )
    sides = source_side, target_side
    estimate = chain.estimator(index, sides)
    lexicon = Lexicon.empty(len(vocabs[0]), len(vocabs[1]))
    stages: list[Stages] = []
    for step, count in zip(chain.steps, schedule, strict=True):
        stages.append(new_stages(step.stage, sides, stages))
        forward, reverse = (stage.transfer() for stage in stages[-1])
        passes = [(forward, reverse)] if forward and reverse else []
        passes += [stages[-1]] * count
        with progress.task(f"Training {step.name}", len(passes) * bitext.n_pairs, "pairs") as task:
            for number, current in enumerate(passes, count + 1 - len(passes)):
                probabilities = estimate(lexicon)
                del lexicon  # the largest arrays: hold one generation at a time
                lexicon, perplexities = iterate(
                    index, probabilities, current, chain.joint, task.advance
                )
                del probabilities
                if watch and number:
                    watch(Iteration(step.name, number, perplexities, bitext, lexicon))
    lexicon = lexicon.pruned(FLOOR)
    aligner = Aligner(settings.model, settings.keep_case, *vocabs, sides, lexicon, stages)
    return Linker(aligner, index, estimate(lexicon))


def _describe(text: Ragged, n_words: int, needs_classes: bool) -> Side:
    frequency = np.bincount(text.values, minlength=n_words + 1)
    if not needs_classes:
        return Side(frequency, np.zeros(n_words + 1, np.int32))
    return Side(frequency, classes_with_unknown(text, n_words))
