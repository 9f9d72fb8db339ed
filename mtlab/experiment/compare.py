"""Train, translate and score several systems on one corpus."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mtlab.core import store
from mtlab.core.claims import locked
from mtlab.core.errors import MtlabError
from mtlab.core.threads import thread_count
from mtlab.corpora.opening import open_corpus
from mtlab.experiment.model import is_run
from mtlab.experiment.systems import SYSTEMS, system_named
from mtlab.experiment.trials import Budget, Plan, Trial, run_trial
from mtlab.metrics.evaluate import Evaluation, evaluate
from mtlab.report.comparison import Comparison, Findings
from mtlab.text.corpus import Corpus
from mtlab.text.files import PathLike, Text, TextSource, read_parallel, stream, write_lines


def compare(
    corpus: Corpus | PathLike | None = None,
    output: PathLike | None = None,
    *,
    systems: Sequence[str] | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    outside: Mapping[str, TextSource] | None = None,
    sizes: Sequence[int] = (),
    seeds: Sequence[int] = (1,),
    max_minutes: float | None = None,
    device: str = "auto",
    command: str | None = None,
) -> Comparison:
    """Write each system's model and output, `results.json` and `report.html` under `output`.

    `settings` are by name; a name of your own says what it is with the setting `system`. `outside`
    has other systems' translations of the test set. The trainings are repeated on samples of
    `sizes` pairs, and with each further seed. `command` is shown in the report.

    What is there already for the same inputs and settings is reused. A system that fails is listed
    in the result, and the others go on.
    """
    corpus = corpus if isinstance(corpus, Corpus) else open_corpus(corpus)
    run, seeds = (
        Path(output or Path("runs", f"{corpus.name}.{corpus.pair}")),
        list(dict.fromkeys(seeds)),
    )
    own = {
        name: (settings or {}).get(name, {}) for name in (SYSTEMS if systems is None else systems)
    }
    given = _outside(outside or {}, corpus, list(own))
    neural = {"device": device, "max_minutes": max_minutes}
    plans = {
        seed: {n: _plan(n, options, seed, neural) for n, options in own.items()} for seed in seeds
    }
    variants = {f"size.{size}": (corpus.sample(size, seeds[0]), seeds[0]) for size in sorted(sizes)}
    variants |= {f"seed.{seed}": (corpus, seed) for seed in seeds[1:]}
    n_neural = sum(plan.is_neural for plan in plans[seeds[0]].values())
    budget = Budget(max_minutes, n_neural * (1 + len(variants)))

    with claimed_run(run):
        # Smaller samples go first: time that they leave over passes to the larger ones.
        others = {
            name: _trial(sample, run / name, plans[seed], budget)
            for name, (sample, seed) in variants.items()
        }
        main = _trial(corpus, run, plans[seeds[0]], budget)
        outputs = {name: main.outputs[name] for name in own if name in main.outputs} | given
        if not outputs:
            raise MtlabError("No system finished.")
        scores = {name: _scores(trial, corpus) for name, trial in others.items()}
        full = _scores(main, corpus)
        failures = main.failures | {
            f"{system} at {name}": why
            for name, t in others.items()
            for system, why in t.failures.items()
        }
        findings = Findings(
            _evaluated(outputs, corpus, seeds[0]),
            f"{corpus.name}, {corpus.pair}",
            corpus.test.source,
            corpus.train,
            (corpus.source_language, corpus.target_language),
            [
                *filter(None, [corpus.caveat]),
                *(f"{n} failed: {why}" for n, why in failures.items()),
            ],
            {name: main.records[name] for name in outputs if name in main.records},
            {size: scores[f"size.{size}"] for size in sorted(sizes)}
            | {len(corpus.train.source): full},
            {seed: scores.get(f"seed.{seed}", full) for seed in seeds},
            {"command": command or "mtlab.compare", "seeds": seeds, "threads": thread_count()},
        )
        return _written(Comparison(corpus, findings, failures, run / "report.html"), run)


@contextmanager
def claimed_run(run: Path) -> Iterator[None]:
    held = [path for path in run.iterdir() if path.name[0] != "."] if run.is_dir() else [run]
    if run.exists() and held and not is_run(run):
        raise MtlabError(f"{run} exists and is not a comparison. Choose another output with -o.")
    with locked(run / ".steps", run):
        if not is_run(run):
            store.write_manifest(run, store.Manifest(store.RUN, "", {"systems": []}))
        yield


def _plan(name: str, options: Mapping[str, Any], seed: int, neural: Mapping[str, Any]) -> Plan:
    """The system that a name stands for, and its settings, checked before any work starts."""
    if not re.fullmatch(r"[\w-]+", name):
        raise MtlabError(f"The name {name!r} is also a folder's: use letters, digits, - and _.")
    own = {"seed": seed, **options}
    system = str(own.pop("system", name))
    own = {**neural, **own} if system_named(system).module == "neural" else own
    system_named(system).configured(own)
    return Plan(system, own)


def _outside(
    texts: Mapping[str, TextSource], corpus: Corpus, taken: list[str]
) -> dict[str, list[str]]:
    for name in texts.keys() & taken:
        raise MtlabError(f"Two systems are named {name}. Give the outside one another name.")
    test = Text("the test set", corpus.test.target)
    return {
        name: read_parallel(stream(text, corpus.encoding, name), stream(test))[0].lines
        for name, text in texts.items()
    }


def _trial(corpus: Corpus, folder: Path, plans: Mapping[str, Plan], budget: Budget) -> Trial:
    with claimed_run(folder):
        trial = run_trial(corpus, folder, plans, budget)
        names = [name for name in plans if name in trial.outputs]
        store.write_manifest(folder, store.Manifest(store.RUN, "", {"systems": names}))
    return trial


def _evaluated(outputs: Mapping[str, list[str]], corpus: Corpus, seed: int) -> Evaluation:
    tokenize, references = "none" if corpus.pretokenized else None, [corpus.test.target]
    return evaluate(
        outputs, references, tokenize=tokenize, language=corpus.target_language, seed=seed
    )


def _scores(trial: Trial, corpus: Corpus) -> dict[str, float]:
    return {n: _evaluated({n: o}, corpus, 0).systems[0].bleu for n, o in trial.outputs.items()}


def _written(result: Comparison, run: Path) -> Comparison:
    from mtlab.report.html import render_report  # matplotlib is slow to import

    write_lines(run / "results.json", [json.dumps(result.as_json(), indent=2, ensure_ascii=False)])
    write_lines(result.report_path, [render_report(result.findings)])
    return result
