"""Train, translate and score several systems on one corpus."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mtlab import __version__
from mtlab.core import clock, progress, store
from mtlab.core.errors import MtlabError
from mtlab.core.threads import thread_count
from mtlab.experiment.model import is_run, load
from mtlab.experiment.systems import SYSTEMS, system_named
from mtlab.experiment.training import ensure_trained
from mtlab.experiment.workbench import Workbench
from mtlab.metrics.evaluate import evaluate
from mtlab.report.comparison import Comparison, Costs
from mtlab.report.html import render_report
from mtlab.text.corpus import Corpus, open_corpus
from mtlab.text.files import PathLike, read_text, write_lines


def compare(
    corpus: Corpus | None = None,
    output: PathLike | None = None,
    *,
    systems: Sequence[str] = tuple(SYSTEMS),
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    sizes: Sequence[int] = (),
    seed: int = 1,
) -> Comparison:
    """Write each system's model and output, `results.json` and `report.html` under `output`.

    `settings` are by name; a name of your own says what it is with the setting `system`. `sizes`
    repeats the comparison on samples of the training text. What is there already for the same
    inputs and settings is reused. A system that fails is listed in the result; the others go on.
    """
    corpus = corpus or open_corpus()
    run = Path(output or Path("runs", f"{corpus.name}.{corpus.pair}"))
    plans = {
        name: _plan(name, {"seed": seed, **(settings or {}).get(name, {})}) for name in systems
    }
    samples = {size: corpus.sample(size, seed) for size in sorted(sizes)}
    _claim(run)
    bench = Workbench(corpus, run / ".steps")
    outputs, costs, failures = {}, {}, {}
    for name, (system, own) in plans.items():
        try:
            ensure_trained(system, bench, run / name, own, replace=True)
            outputs[name], costs[name] = _tested(
                name, run / name, corpus, own.get("device", "auto")
            )
        except Exception as error:
            failures[name] = str(error) if isinstance(error, MtlabError) else repr(error)
            progress.note(f"{name} failed: {failures[name]}")
    if not outputs:
        raise MtlabError("No system finished.")
    evaluation = evaluate(
        outputs,
        [corpus.test.target],
        tokenize="none" if corpus.pretokenized else None,
        language=corpus.target_language,
        seed=seed,
    )
    setup = {"mtlab": __version__, "seed": seed, "threads": thread_count()}
    smaller = {
        size: compare(
            sample, run / f"size.{size}", systems=list(outputs), settings=settings, seed=seed
        )
        for size, sample in samples.items()
    }
    failures |= {
        f"{name} at {size}": why
        for size, own in smaller.items()
        for name, why in own.failures.items()
    }
    result = Comparison(
        corpus, evaluation, outputs, costs, failures, setup, run / "report.html", smaller
    )
    write_lines(run / "results.json", [json.dumps(result.as_json(), indent=2, ensure_ascii=False)])
    write_lines(result.report_path, [render_report(result)])
    store.write_manifest(run, store.Manifest(store.RUN, "", {"systems": list(outputs)}))
    return result


def _plan(name: str, options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The system that a name stands for, and its settings, checked before any work starts."""
    if not re.fullmatch(r"[\w-]+", name):
        raise MtlabError(f"The name {name!r} is also a folder's: use letters, digits, - and _.")
    system = str(options.pop("system", name))
    system_named(system).configured(options)
    return system, options


def _claim(run: Path) -> None:
    if run.exists() and not is_run(run) and (not run.is_dir() or any(run.iterdir())):
        raise MtlabError(f"{run} exists and is not a comparison. Choose another output with -o.")
    run.mkdir(parents=True, exist_ok=True)
    store.write_manifest(run, store.Manifest(store.RUN, "", {"systems": []}))


def _tested(name: str, folder: Path, corpus: Corpus, device: str) -> tuple[list[str], Costs]:
    """The system's translation of the test set, made now unless it is on record."""
    manifest, source = store.read_manifest(folder), corpus.test.source
    assert manifest is not None
    hypotheses, record = folder / "test.hyp", folder / "test.json"

    def recipe() -> str:
        return store.digest(manifest.recipe, source, hypotheses.read_text("utf-8"))

    known = json.loads(record.read_bytes()) if record.exists() and hypotheses.exists() else {}
    if not known or known["recipe"] != recipe():
        with progress.task(f"Translating with {name}", len(source), "lines") as task:
            model = load(folder, device)
            model.translate(source[:1])  # so that loading kernels is not timed
            started = clock.now()
            lines = model.translate(source)
            seconds = clock.now() - started
            task.advance(len(source))
        write_lines(hypotheses, lines)
        known = {"recipe": recipe(), "seconds": seconds}
        write_lines(record, [json.dumps(known)])
    speed, size = len(source) / known["seconds"], store.size_of(folder)
    costs = Costs(SYSTEMS[manifest.kind].idea, manifest.facts["training_seconds"], speed, size)
    return read_text(hypotheses).lines, costs
