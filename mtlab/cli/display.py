"""Progress and notes on stderr: live bars on a terminal, plain lines anywhere else."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mtlab.core.progress import Listener, Note, Task
from mtlab.report.units import duration, printable

if TYPE_CHECKING:
    from rich.console import RenderableType

_SECONDS_BETWEEN_LINES = 10
_SECONDS_WORTH_A_LINE = 0.5


@contextmanager
def display(quiet: bool) -> Iterator[Listener]:
    if quiet:
        yield lambda event: None
        return
    listener = _Bars() if sys.stderr.isatty() else _Lines()
    try:
        yield listener
    finally:
        listener.close()


def _status(task: Task) -> str:
    elapsed = max(time.perf_counter() - task.started, 1e-9)
    rate = (task.done - task.done_earlier) / elapsed
    if task.finished:
        parts = [duration(elapsed)]
    elif rate:
        parts = [f"{rate:,.{int(rate < 10)}f} {task.unit}/s"]
        parts += [f"{duration(max(task.total - task.done, 0) / rate)} left"] if task.total else []
    else:
        parts = []
    return ", ".join(filter(None, [*parts, task.detail]))


class _Lines:
    def __init__(self) -> None:
        self._last_line = time.perf_counter()
        self._last_sample: tuple[str, ...] = ()
        self._lock = threading.Lock()

    def __call__(self, event: Note | Task) -> None:
        with self._lock:
            if isinstance(event, Note):
                self._print(event.text)
            elif not event.finished:
                self._update(event)
            else:
                self._finish(event)
                if time.perf_counter() - event.started > _SECONDS_WORTH_A_LINE:
                    self._print(f"{event.title}: {_status(event)}")

    def close(self) -> None:
        pass

    def _update(self, task: Task) -> None:
        if time.perf_counter() - self._last_line > _SECONDS_BETWEEN_LINES:
            count = f"{task.done:,}" + (f" of {task.total:,}" if task.total else "")
            self._print(f"{task.title}: " + ", ".join(filter(None, [count, _status(task)])))
            if task.sample not in ((), self._last_sample):
                self._last_sample = task.sample
                self._print(f"  {' -> '.join(task.sample)}")

    def _finish(self, task: Task) -> None:
        pass

    def _print(self, line: str) -> None:
        print(printable(line), file=sys.stderr, flush=True)
        self._last_line = time.perf_counter()


class _Bars(_Lines):
    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        super().__init__()
        self._tasks: list[Task] = []
        self._live = Live(
            console=Console(stderr=True),
            get_renderable=self._draw,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )

    def close(self) -> None:
        self._live.stop()

    def _update(self, task: Task) -> None:
        if task not in self._tasks:
            self._tasks.append(task)
            self._live.start()

    def _finish(self, task: Task) -> None:
        self._tasks.remove(task)
        if not self._tasks:
            self._live.stop()

    def _draw(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 1))
        for task in list(self._tasks):
            bar = ProgressBar(task.total if task.done else None, task.done, width=14)
            table.add_row(Text(task.title, no_wrap=True), bar, Text(_status(task), "dim"))
        lines = (f"  {printable(line)}" for task in list(self._tasks) for line in task.sample)
        return Group(
            table, *(Text(line, "dim", no_wrap=True, overflow="ellipsis") for line in lines)
        )
