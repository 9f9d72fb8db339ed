"""One trainer for every architecture: updates, dev checks and checkpoints."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import torch

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.store import Parts
from mtlab.core.team import Team
from mtlab.neural.devices import advice_on_memory
from mtlab.neural.distributed import leaders
from mtlab.neural.judges import BY_BLEU, Judge
from mtlab.neural.learner import Learner
from mtlab.neural.lessons import Lessons
from mtlab.neural.model import SequenceModel
from mtlab.neural.rare_words import RareWords
from mtlab.neural.schedule import Check, Schedule
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.translator import NeuralTranslator

_SECONDS_BETWEEN_SAVES = 60
_UPDATES_BETWEEN_REPORTS = 25  # reading the loss waits for a GPU


@dataclass
class _Tally:
    """Since the last check. The loss stays on the device, so that no update waits for it."""

    loss: torch.Tensor
    tokens: int = 0
    seconds: float = 0.0

    def read_loss(self) -> float:
        """A GPU first finishes the updates in its queue, and that is training time too."""
        started, loss = time.perf_counter(), float(self.loss)
        self.seconds += time.perf_counter() - started
        return loss


class Course(NamedTuple):
    """What is to be trained, and to what end."""

    name: str
    start: type[SequenceModel] | SequenceModel  # an architecture, or a network to go on from
    judge: Judge = BY_BLEU
    rare: RareWords = RareWords()


class Trainer:
    def __init__(
        self, course: Course, lessons: Lessons, settings: NeuralSettings, device: torch.device
    ) -> None:
        self._course, self._lessons = course, lessons
        with advice_on_memory():
            self._learner = Learner(course.start, lessons, settings, device)
        self._weights = self._learner.weights
        self._tally = _Tally(torch.zeros((), device=device))
        # A GPU trains from one check to the next in less time than a save takes.
        self._saves_at_checks = device.type == "cpu"
        self.schedule = Schedule(lessons.regime.epochs * self._learner.updates_per_epoch)

    def run(self, deadline: float | None, save: Callable[[Parts], None]) -> None:
        """Train until the schedule ends. `save` gets what `restore` needs, now and then."""
        schedule, saved_at = self.schedule, time.perf_counter()
        with (
            advice_on_memory(),
            self._learner.at_work(),
            progress.task(f"Training {self._course.name}", None, "updates") as task,
        ):
            schedule.start(deadline)
            task.resume(schedule.updates)
            while not schedule.is_over:
                self._update()
                if is_due := schedule.is_check_due():
                    task.sample = self._check()
                is_stale = time.perf_counter() - saved_at > _SECONDS_BETWEEN_SAVES
                if (is_stale or (is_due and self._saves_at_checks)) and not schedule.is_over:
                    save(self._parts())
                    saved_at = time.perf_counter()
                if is_due or schedule.updates % _UPDATES_BETWEEN_REPORTS == 0:
                    task.detail = self._status()
                task.total = round(schedule.updates / schedule.share)
                task.advance()

    def best(self) -> NeuralTranslator:
        """With the weights of the best dev score so far."""
        weights = self._weights
        return self._translator(weights.best if self.schedule.curve else weights.averaged)

    def restore(self, parts: Parts) -> None:
        self._weights.restore(parts["weights"])
        curve = [Check(*check) for check in parts["schedule"]["curve"]]
        self.schedule = replace(Schedule(**parts["schedule"]), curve=curve)
        loss, tokens, seconds = parts["tally"]
        self._tally = _Tally(self._tally.loss.new_tensor(loss), tokens, seconds)

    def _parts(self) -> Parts:
        tally = self._tally.read_loss(), self._tally.tokens, self._tally.seconds
        return {"weights": self._weights.parts(), "schedule": asdict(self.schedule), "tally": tally}

    def _update(self) -> None:
        started, schedule, regime = time.perf_counter(), self.schedule, self._lessons.regime
        factor = 1.0 if regime.as_published else schedule.rate_factor()
        loss, tokens = self._learner.update(schedule.updates, regime.learning_rate * factor)
        schedule.advance()
        self._tally.loss += loss
        self._tally.tokens += tokens
        self._tally.seconds += time.perf_counter() - started

    def _check(self) -> tuple[str, ...]:
        """Judge the averaged weights on the dev set. Returns lines to show."""
        loss, rate = self._loss_and_rate()
        started, dev, schedule = time.perf_counter(), self._lessons.dev, self.schedule
        score, sample = self._course.judge.verdict(self._translator(self._weights.averaged), dev)
        score = leaders(score)
        seconds = time.perf_counter() - started
        total = schedule.seconds + self._tally.seconds + seconds
        epochs = schedule.updates / self._learner.updates_per_epoch
        schedule.record(Check(schedule.updates, epochs, total, rate, loss, score), seconds)
        if schedule.best == len(schedule.curve) - 1:
            self._weights.keep_as_best()
        self._tally = _Tally(torch.zeros_like(self._tally.loss))
        return sample

    def _loss_and_rate(self) -> tuple[float, float]:
        tally = self._tally
        loss = leaders(tally.read_loss() / tally.tokens)
        # Guessing at random costs log V.
        if not loss < 5 * math.log(len(self._lessons.units[1])):
            raise MtlabError(
                f"Training diverged: the loss is {loss:.3g} at update {self.schedule.updates:,}. "
                f"Try a --learning-rate below {self._lessons.regime.learning_rate:g}."
            )
        return loss, Team.current().size * tally.tokens / tally.seconds

    def _status(self) -> str:
        curve = self.schedule.curve
        if self._tally.tokens:
            loss, rate = self._loss_and_rate()
        else:
            loss, rate = curve[-1].loss, curve[-1].tokens_per_second
        score = f", {self._course.judge.label} {curve[-1].dev_score:.1f}" if curve else ""
        return f"{rate:,.0f} tokens/s, loss {loss:.2f}{score}"

    def _translator(self, network: SequenceModel) -> NeuralTranslator:
        return NeuralTranslator([network], *self._lessons.units, self._course.rare)
