"""Train, translate and score several systems on one corpus."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mtlab.core.errors import MtlabError
from mtlab.core.threads import thread_count
from mtlab.corpora.opening import open_corpus
from mtlab.experiment.runs import claimed_run
from mtlab.experiment.systems import HEADLINE, SYSTEMS, system_named
from mtlab.experiment.trials import Budget, Plan, Trial, run_trial
from mtlab.metrics.evaluate import Evaluation, evaluate
from mtlab.report.comparison import Comparison, Findings
from mtlab.text.corpus import Corpus
from mtlab.text.files import PathLike, Text, TextSource, read_parallel, stream
from mtlab.text.writing import refuse_overwriting, write_lines

_MAIN = "."  # the folder of the trial on the whole corpus with the first seed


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
    run = Path(output or Path("runs", f"{corpus.name}.{corpus.pair}"))
    names = list(HEADLINE if systems is None else systems)
    names = list(dict.fromkeys(own for n in names for own in (SYSTEMS if n == "all" else [n])))
    seeds = list(dict.fromkeys(seeds))
    if not seeds or not all(0 <= seed < 1 << 32 for seed in seeds):
        raise MtlabError("Give one or more seeds, each from 0 to 4294967295.")
    given = _outside(outside or {}, corpus, [run / name for name in names])
    neural = {"device": device, "max_minutes": max_minutes}

    def plans(seed: int) -> dict[str, Plan]:
        return {name: _plan(name, (settings or {}).get(name, {}), seed, neural) for name in names}

    # Smaller samples go first: the time that they leave over passes to the larger ones.
    first = seeds[0]
    jobs = {f"size.{size}": (corpus.sample(size, first), plans(first)) for size in sorted(sizes)}
    jobs |= {f"seed.{seed}": (corpus, plans(seed)) for seed in seeds[1:]}
    jobs[_MAIN] = corpus, plans(first)
    n_neural = sum(plan.is_neural for _, own in jobs.values() for plan in own.values())
    budget = Budget(max_minutes, n_neural)
    with claimed_run(run):
        trials = {name: run_trial(*job, run / name, budget) for name, job in jobs.items()}
        setup = {"command": command or "mtlab.compare", "seeds": seeds, "threads": thread_count()}
        findings = _findings(corpus, trials, given, setup)
        return _written(Comparison(corpus, findings, _failures(trials), run / "report.html"), run)


def _findings(
    corpus: Corpus, trials: dict[str, Trial], outside: dict[str, list[str]], setup: dict[str, Any]
) -> Findings:
    main, seeds = trials[_MAIN], setup["seeds"]
    if not (main.outputs or outside):
        raise MtlabError("No system finished.")
    evaluation = _evaluated(main.outputs | outside, corpus, seeds[0])
    scores = {name: _scores(trial, corpus) for name, trial in trials.items() if name != _MAIN}
    scores[_MAIN] = {own.name: own.bleu for own in evaluation.systems if own.name in main.outputs}
    failed = [f"{name} failed: {why}" for name, why in _failures(trials).items()]
    sized = (name for name in trials if not name.startswith("seed."))
    return Findings(
        evaluation,
        title=f"{corpus.name}, {corpus.pair}",
        source=corpus.test.source,
        training=corpus.train,
        languages=(corpus.source_language, corpus.target_language),
        notes=list(filter(None, [corpus.caveat, *failed])),
        records=main.records,
        bleu_by_size={trials[name].n_pairs: scores[name] for name in sized},
        bleu_by_seed={seed: scores.get(f"seed.{seed}", scores[_MAIN]) for seed in seeds},
        setup=setup,
    )


def _failures(trials: dict[str, Trial]) -> dict[str, str]:
    return {
        system if name == _MAIN else f"{system} at {name}": why
        for name, trial in trials.items()
        for system, why in trial.failures.items()
    }


def _plan(name: str, options: Mapping[str, Any], seed: int, neural: Mapping[str, Any]) -> Plan:
    """The system that a name stands for, and its settings, checked before any work starts."""
    if not re.fullmatch(r"[\w-]+", name):
        raise MtlabError(f"The name {name!r} is also a folder's: use letters, digits, - and _.")
    own = {"seed": seed, **options}
    system = str(own.pop("system", name))
    own = {**neural, **own} if system_named(system).trains_a_network(own) else own
    system_named(system).configured(own)
    return Plan(system, own)


def _outside(
    texts: Mapping[str, TextSource], corpus: Corpus, taken: list[Path]
) -> dict[str, list[str]]:
    """`taken` are the folders of the systems to train."""
    for folder in taken:
        if folder.name in texts:
            raise MtlabError(f"Two systems are named {folder.name}. Rename the outside one.")
        files = (text for text in texts.values() if isinstance(text, str | os.PathLike))
        refuse_overwriting(folder / "test.hyp", *files)
    test = Text("the test set", corpus.test.target)
    return {
        name: read_parallel(stream(text, corpus.encoding, name), stream(test))[0].lines
        for name, text in texts.items()
    }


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
