"""How far a training run has come, and what follows from that."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from mtlab.neural.distributed import leaders

CHECKS = 20
_PATIENCE = 6
_WARM_UP_SHARE = 0.04
_WARM_UP_UPDATES = 200
_SECONDS_TO_FINISH = 1.0  # saving and leaving


class Check(NamedTuple):
    updates: int
    epochs: float
    seconds: float  # of training and checking
    tokens_per_second: float  # target units, since the last check and without it
    loss: float  # per target unit, label smoothing included
    dev_score: float


@dataclass
class Schedule:
    """Counted in updates. A deadline, on `time.perf_counter`, speeds it up to end in time."""

    total_updates: int
    updates: int = 0
    share: float = 0.0
    curve: list[Check] = field(default_factory=list)
    checked_share: float = 0.0

    def start(self, deadline: float | None) -> None:
        self._deadline, self._first_share = deadline, self.share
        self._started = self._checked_at = time.perf_counter()
        self._check_seconds = 0.0

    def advance(self) -> None:
        self.updates += 1
        self.share = max(self.share, self.updates / self.total_updates)
        if self._deadline is not None:
            reserve = _SECONDS_TO_FINISH + 1.5 * self._check_seconds
            available = max(self._deadline - reserve - self._started, 1e-9)
            used = (time.perf_counter() - self._started) / available
            by_clock = self._first_share + (1 - self._first_share) * used
            self.share = leaders(min(1.0, max(self.share, by_clock)))

    def rate_factor(self) -> float:
        """A quick rise, a plateau, and a straight fall over the last two thirds."""
        by_share = (self.share + 1 / self.total_updates) / _WARM_UP_SHARE
        rise = max(by_share, (self.updates + 1) / _WARM_UP_UPDATES)
        return min(1.0, rise, 1.5 * (1 - self.share))

    def is_check_due(self) -> bool:
        if int(CHECKS * self.share) <= int(CHECKS * self.checked_share):
            return False
        if self.share == 1 or self._deadline is None:
            return True
        # Under a deadline, checks may take a tenth of the time.
        return bool(leaders(time.perf_counter() - self._checked_at > 10 * self._check_seconds))

    def record(self, check: Check, check_seconds: float) -> None:
        self.curve.append(check)
        self.checked_share, self._checked_at = self.share, time.perf_counter()
        self._check_seconds = check_seconds

    @property
    def seconds(self) -> float:
        """Up to the last check."""
        return self.curve[-1].seconds if self.curve else 0.0

    @property
    def best(self) -> int:
        """The latest of the checks with the highest score."""
        return max(reversed(range(len(self.curve))), key=lambda n: self.curve[n].dev_score)

    @property
    def is_over(self) -> bool:
        if not self.curve:
            return False
        # Early BLEU is too noisy to stop on, and the falling rate brings late gains.
        waited = len(self.curve) - 1 - max(self.best, CHECKS // 2)
        return self.checked_share == 1 or waited >= _PATIENCE
