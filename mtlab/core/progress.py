"""Progress and notes, sent to a callback. Library code never prints."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(eq=False)
class Task:
    """Work under way. The listener gets the same object each time that it changes."""

    title: str
    total: int | None = None
    unit: str = ""
    hidden: bool = False
    done: int = 0
    done_earlier: int = 0  # by a run that was interrupted
    detail: str = ""
    sample: tuple[str, ...] = ()  # lines of the result so far
    finished: bool = False
    started: float = field(default_factory=time.perf_counter)

    def resume(self, done: int) -> None:
        self.done = self.done_earlier = done

    def advance(self, amount: int = 1, detail: str | None = None) -> None:
        self.done += amount
        if detail is not None:
            self.detail = detail
        if not self.hidden:
            _listener.get()(self)


Listener = Callable[[Note | Task], None]
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda event: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the notes and progress of the enclosed calls to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def note(text: str) -> None:
    _listener.get()(Note(text))


@contextmanager
def task(
    title: str, total: int | None = None, unit: str = "", hidden: bool = False
) -> Iterator[Task]:
    current = Task(title, total, unit, hidden)
    current.advance(0)
    try:
        yield current
    finally:
        current.finished = True
        current.advance(0)


def counted(number: int, noun: str) -> str:
    """`1 pair`, `1,200 pairs`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
