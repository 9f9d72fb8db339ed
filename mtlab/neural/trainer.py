"""One trainer for every architecture."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import nn

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.ragged import Array
from mtlab.core.store import Parts
from mtlab.core.team import Team
from mtlab.metrics.bleu import corpus_bleu
from mtlab.neural import distributed
from mtlab.neural.batching import epoch_batches, padded
from mtlab.neural.devices import advice_on_memory, refuse_beyond_memory, training_dtype
from mtlab.neural.lessons import Lessons
from mtlab.neural.model import SequenceModel, Sizes
from mtlab.neural.schedule import Check, Schedule
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.translator import ARCHITECTURES, NeuralTranslator
from mtlab.neural.weights import Weights

_SECONDS_BETWEEN_SAVES = 60
_ACTIVATIONS_AT_ONCE = 1 << 26
_BYTES_PER_WEIGHT = 36  # the copies in `Weights`, and the gradient


@dataclass
class _Tally:
    """Since the last check. The loss stays on the device, so that no update waits for it."""

    loss: torch.Tensor
    tokens: int = 0
    seconds: float = 0.0


class Trainer:
    def __init__(
        self, architecture: str, lessons: Lessons, settings: NeuralSettings, device: torch.device
    ) -> None:
        self._architecture, self._lessons, self._device = architecture, lessons, device
        self._seed, self._team, regime = settings.seed, Team.current(), lessons.regime
        self._updates_per_epoch = math.ceil(lessons.source.n_rows / regime.batch_size)
        self._epoch: tuple[int, list[Array]] = -1, []
        self.schedule = Schedule(regime.epochs * self._updates_per_epoch)
        self._tally = _Tally(torch.zeros((), device=device))
        self._mean_tokens = regime.batch_size * (1 + float(lessons.target.lengths.mean()))
        # The papers' first weights are too small for bfloat16 to tell their effects apart.
        is_exact = regime.as_published and settings.precision == "auto"
        dtype = training_dtype("fp32" if is_exact else settings.precision, device)
        with advice_on_memory():
            self._weights = Weights(self._new_network(), regime, dtype)

    def run(self, deadline: float | None, save: Callable[[Parts], None]) -> None:
        """Train until the schedule ends. `save` gets what `restore` needs, now and then."""
        schedule, saved_at = self.schedule, time.perf_counter()
        own = distributed.Objective(self._weights.working, self._lessons.regime.label_smoothing)
        with (
            distributed.shared(own, self._team, self._device) as objective,
            progress.task(f"Training {self._architecture}", None, "updates") as task,
            advice_on_memory(),
            torch.random.fork_rng([]),
        ):
            schedule.start(deadline)
            task.resume(schedule.updates)
            while not schedule.is_over:
                self._update(objective)
                if is_due := schedule.is_check_due():
                    task.sample = self._check()
                if is_due or time.perf_counter() - saved_at > _SECONDS_BETWEEN_SAVES:
                    if not schedule.is_over:
                        save(self._parts())
                    saved_at = time.perf_counter()
                task.total = round(schedule.updates / schedule.share)
                task.advance(1, self._status() if is_due or schedule.updates % 25 == 0 else None)

    def best(self) -> NeuralTranslator:
        """With the weights of the best dev BLEU so far."""
        return self._translator(
            self._weights.best if self.schedule.curve else self._weights.averaged
        )

    def restore(self, parts: Parts) -> None:
        self._weights.restore(parts["weights"])
        curve = [Check(*check) for check in parts["schedule"]["curve"]]
        self.schedule = replace(Schedule(**parts["schedule"]), curve=curve)
        loss, tokens, seconds = parts["tally"]
        self._tally = _Tally(torch.tensor(loss, device=self._device), tokens, seconds)

    def _parts(self) -> Parts:
        """Batches and dropout follow from the seed and the update's number, so need no saving."""
        schedule = {field.name: getattr(self.schedule, field.name) for field in fields(Schedule)}
        tally = float(self._tally.loss), self._tally.tokens, self._tally.seconds
        return {"weights": self._weights.parts(), "schedule": schedule, "tally": tally}

    def _new_network(self) -> SequenceModel:
        lessons, build = self._lessons, ARCHITECTURES[self._architecture]
        regime, vocabularies = lessons.regime, map(len, lessons.units)
        shape = regime.emb_size, regime.hidden_size, regime.dropout, regime.maxout
        sizes = Sizes(next(vocabularies), next(vocabularies), *shape)
        with torch.device("meta"):
            n_weights = sum(parameter.numel() for parameter in build(sizes).parameters())
        refuse_beyond_memory(_BYTES_PER_WEIGHT * n_weights, self._device)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self._seed)
            network = build(sizes)
            network.initialize(regime.as_published)
        return network.to(self._device)

    def _update(self, objective: nn.Module) -> None:
        started, schedule, regime = time.perf_counter(), self.schedule, self._lessons.regime
        entropy = np.random.SeedSequence([self._seed, schedule.updates, self._team.rank])
        torch.default_generator.manual_seed(int(entropy.generate_state(1)[0]))
        for pairs in self._pieces(self._next_batch()):
            self._add_gradient(objective, pairs)
        factor = 1.0 if regime.as_published else schedule.rate_factor()
        self._weights.update(schedule.updates + 1, regime.learning_rate * factor)
        schedule.advance()
        self._tally.seconds += time.perf_counter() - started

    def _pieces(self, batch: Array) -> list[Array]:
        """Attention keeps H numbers for each two positions, so long pairs go a few at a time."""
        lessons = self._lessons
        source, target = (
            s.offsets[batch + 1] - s.offsets[batch] for s in (lessons.source, lessons.target)
        )
        size = len(batch) * int(source.max() * target.max()) * lessons.regime.hidden_size
        most = self._team.size * _ACTIVATIONS_AT_ONCE * (16 if self._device.type == "cuda" else 1)
        return np.array_split(
            batch[source.argsort(kind="stable")], min(size // most + 1, len(batch))
        )

    def _add_gradient(self, objective: nn.Module, pairs: Array) -> None:
        lessons, team, regime = self._lessons, self._team, self._lessons.regime
        own = pairs[team.rank :: team.size]
        # A process that is left without a pair must still join in the gradients' mean.
        own, weight = (own, team.size) if len(own) else (pairs[:1], 0)
        source, target = lessons.source.take(own), lessons.target.take(own)
        loss = objective(padded(source, self._device), padded(target, self._device))
        # A constant divisor, so that a word counts the same in a short and in a long batch.
        divisor = regime.batch_size if regime.as_published else self._mean_tokens
        (loss * (weight / divisor)).backward()
        self._tally.loss += loss.detach()
        self._tally.tokens += len(target.values) + len(own)

    def _next_batch(self) -> Array:
        epoch, position = divmod(self.schedule.updates, self._updates_per_epoch)
        if epoch != self._epoch[0]:
            lessons, random = self._lessons, np.random.default_rng([self._seed, epoch])
            size = lessons.regime.batch_size
            self._epoch = epoch, epoch_batches(lessons.source, lessons.target, size, random)
        return self._epoch[1][position]

    def _check(self) -> str:
        """Judge the averaged weights on the dev set. Returns one of their translations."""
        started, dev, schedule = time.perf_counter(), self._lessons.dev, self.schedule
        loss, rate = self._loss_and_rate()
        translator = self._translator(self._weights.averaged)
        output = [options[0].text for options in translator.search(dev.source, 1, 1)]
        bleu = distributed.leaders(corpus_bleu(output, dev.target))
        seconds = time.perf_counter() - started
        total = (
            self._tally.seconds + seconds + (schedule.curve[-1].seconds if schedule.curve else 0)
        )
        epochs = schedule.updates / self._updates_per_epoch
        schedule.record(Check(schedule.updates, epochs, total, rate, loss, bleu), seconds)
        if schedule.best == len(schedule.curve) - 1:
            self._weights.keep_as_best()
        self._tally = _Tally(torch.zeros_like(self._tally.loss))
        return f"{dev.source[0]} -> {output[0]}"

    def _loss_and_rate(self) -> tuple[float, float]:
        tally = self._tally
        loss = distributed.leaders(float(tally.loss) / tally.tokens)
        # Guessing at random costs log V.
        if not loss < 5 * math.log(len(self._lessons.units[1])):
            raise MtlabError(
                f"Training diverged: the loss is {loss:.3g} at update {self.schedule.updates:,}. "
                f"Try a --learning-rate below {self._lessons.regime.learning_rate:g}."
            )
        return loss, self._team.size * tally.tokens / tally.seconds

    def _status(self) -> str:
        curve = self.schedule.curve
        if self._tally.tokens:
            loss, rate = self._loss_and_rate()
        else:
            loss, rate = curve[-1].loss, curve[-1].tokens_per_second
        bleu = f", dev BLEU {curve[-1].dev_bleu:.1f}" if curve else ""
        return f"{rate:,.0f} tokens/s, loss {loss:.2f}{bleu}"

    def _translator(self, network: SequenceModel) -> NeuralTranslator:
        return NeuralTranslator(self._architecture, [network], *self._lessons.units)
