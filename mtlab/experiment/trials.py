"""Systems trained and tested on one corpus, in one folder."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mtlab import __version__
from mtlab.core import clock, progress, store
from mtlab.core.claims import refuse_link
from mtlab.core.errors import MtlabError, is_interrupt
from mtlab.experiment.model import load
from mtlab.experiment.rehearsal import compiling_ahead
from mtlab.experiment.runs import claimed_run, list_systems
from mtlab.experiment.systems import SYSTEMS
from mtlab.experiment.training import Order, ensure_trained
from mtlab.experiment.workbench import Workbench
from mtlab.report.comparison import Costs, Record
from mtlab.report.traces import MOST_BROWSED
from mtlab.text.corpus import Corpus
from mtlab.text.files import read_text
from mtlab.text.writing import write_lines

_SECONDS_FOR_THE_REPORT = 4
_SHARE_FOR_TESTING = 0.05


class Plan(NamedTuple):
    system: str
    options: dict[str, Any]

    @property
    def is_neural(self) -> bool:
        return SYSTEMS[self.system].trains_a_network(self.options)


class Budget:
    """Each neural training gets an equal share of the time that is left when it starts."""

    def __init__(self, minutes: float | None, n_trainings: int) -> None:
        self._end = minutes and time.perf_counter() + 60 * minutes - _SECONDS_FOR_THE_REPORT
        self._n_left = n_trainings

    def next_deadline(self) -> float | None:
        now, shares = time.perf_counter(), max(self._n_left, 1)
        self._n_left -= 1
        return now + (1 - _SHARE_FOR_TESTING) * (self._end - now) / shares if self._end else None


class Trial(NamedTuple):
    n_pairs: int
    outputs: dict[str, list[str]]
    records: dict[str, Record]
    failures: dict[str, str]


def run_trial(corpus: Corpus, plans: Mapping[str, Plan], folder: Path, budget: Budget) -> Trial:
    """A system that fails is listed, and the others go on."""
    bench, tested, failures = Workbench(corpus, folder / ".steps"), {}, {}
    with claimed_run(folder), compiling_ahead(plan.system for plan in plans.values()):
        # Those that cannot be cut short go first.
        for name, plan in sorted(plans.items(), key=lambda item: item[1].is_neural):
            try:
                refuse_link(folder / name)
                deadline = budget.next_deadline() if plan.is_neural else None
                ensure_trained(Order(*plan, folder / name, replace=True, deadline=deadline), bench)
                tested[name] = _tested(folder / name, corpus, plan.options.get("device", "auto"))
            except Exception as error:
                if is_interrupt(error):
                    raise
                failures[name] = str(error) if isinstance(error, MtlabError) else repr(error)
                progress.note(f"{name} failed: {failures[name]}")
        names = [name for name in plans if name in tested]
        list_systems(folder, names)
    outputs, records = {n: tested[n][0] for n in names}, {n: tested[n][1] for n in names}
    return Trial(len(corpus.train.source), outputs, records, failures)


def _tested(folder: Path, corpus: Corpus, device: str) -> tuple[list[str], Record]:
    """The system's translation of the test set, made now unless it is on record."""
    manifest, source = store.read_manifest(folder), corpus.test.source
    assert manifest is not None
    hypotheses, notes, facts = folder / "test.hyp", folder / "test.json", manifest.facts

    def recipe() -> str:
        return store.digest(__version__, vars(manifest), source, hypotheses.read_text("utf-8"))

    known: dict[str, Any] = {}
    with suppress(OSError, ValueError, LookupError):
        if (recorded := json.loads(notes.read_bytes()))["recipe"] == recipe():
            known = recorded
    if not known:
        with progress.task(f"Translating with {folder.name}", len(source), "lines") as task:
            model = load(folder, device)
            model.translate(source[:1])  # so that loading kernels is not timed
            started = clock.now()
            lines = model.translate(source)
            seconds = clock.now() - started
            traces = [trace.packed() for trace in model.trace(source[:MOST_BROWSED])]
            task.advance(len(source))
        write_lines(hypotheses, lines)
        known = {"recipe": recipe(), "seconds": seconds, "traces": traces}
        write_lines(notes, [json.dumps(known, ensure_ascii=False)])
    costs = Costs(facts["training_seconds"], len(source) / known["seconds"], store.size_of(folder))
    settings = facts["settings"] | facts.get("regime", {})
    system, curve = SYSTEMS[manifest.kind], facts.get("curve", [])
    idea = f"{system.idea} ({system.paper} {system.year})"
    record = Record(idea, system.year, costs, settings, curve, known["traces"])
    return read_text(hypotheses).lines, record
