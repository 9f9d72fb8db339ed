"""Findings as one HTML file that needs nothing else."""

import base64
import hashlib
import importlib.metadata
import os
import platform
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from importlib import resources
from itertools import groupby
from typing import Any

import jinja2

from mtlab import __version__
from mtlab.core import store
from mtlab.metrics.evaluate import Evaluation
from mtlab.metrics.measures import TITLES
from mtlab.metrics.tokens import Tokens, default_tokenizer
from mtlab.report import analysis, figures
from mtlab.report.charts import colour_of
from mtlab.report.comparison import Findings
from mtlab.report.traces import MOST_BROWSED
from mtlab.text.corpus import Split
from mtlab.text.files import PathLike, Text, TextSource, read_parallel, stream
from mtlab.text.writing import write_lines

_LIBRARIES = ("sacrebleu", "numpy", "numba", "torch", "sentencepiece")


def write_report(
    evaluation: Evaluation,
    path: PathLike,
    *,
    source: TextSource | None = None,
    train: tuple[TextSource, TextSource] | None = None,
    encoding: str = "utf-8",
    setup: dict[str, Any] | None = None,
) -> None:
    """`source` is shown with the translations. `train` gives word frequencies and overlap."""
    lines = training = None
    if source is not None:
        reference = Text("the reference", evaluation.raw.references[0])
        lines = read_parallel(stream(source, encoding, "the source"), stream(reference))[0].lines
    if train is not None:
        texts = read_parallel(*(stream(side, encoding, "the training text") for side in train))
        training = Split(*(text.lines for text in texts))
    findings = Findings(
        _without_folder(evaluation), source=lines, training=training, setup=setup or {}
    )
    write_lines(path, [render_report(findings)])


def render_report(findings: Findings) -> str:
    evaluation, page = findings.evaluation, resources.files("mtlab.report") / "page"
    known = None
    if findings.training:
        known = analysis.word_counts(evaluation.tokens(findings.training.target))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    template, style, script = (
        (page / name).read_text("utf-8") for name in ("report.jinja", "report.css", "browser.js")
    )
    return environment.from_string(template).render(
        findings=findings,
        ranking=[(evaluation.systems[n], colour_of(n)) for n in analysis.ranking(evaluation)],
        titles=TITLES,
        verdicts=analysis.verdicts(evaluation),
        ranking_figure=figures.ranking_figure(findings),
        quality_figures=list(figures.quality_figures(findings, known)),
        training_figures=list(figures.training_figures(findings)),
        ngram_rows=list(_ngram_rows(evaluation, known)),
        coverage=list(_coverage(findings, known)),
        sentences=_sentences(findings),
        setup=_setup(findings),
        style=style,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _without_folder(evaluation: Evaluation) -> Evaluation:
    """Systems that are named for their files lose the folder that they share."""
    folders = {system.name[: system.name.rfind(os.sep) + 1] for system in evaluation.systems}
    start = len(folders.pop()) if len(folders) == 1 else 0
    systems = [
        replace(s, name=s.name[start:], p_values={n[start:]: p for n, p in s.p_values.items()})
        for s in evaluation.systems
    ]
    return replace(evaluation, systems=systems)


def _ngram_rows(evaluation: Evaluation, known: Counter[str] | None) -> Iterator[list[str]]:
    unknown = ["Not in training"] if known else []
    yield ["System", "1-grams", "2-grams", "3-grams", "4-grams", "Length ratio", *unknown]
    for number in analysis.ranking(evaluation):
        system, output = evaluation.systems[number], evaluation.tokenized.outputs[number]
        unknown = [f"{analysis.unknown_percent(output, known):.1f}%"] if known else []
        precisions = (f"{precision:.1f}%" for precision in system.precisions)
        yield [system.name, *precisions, f"{system.length_ratio:.3f}", *unknown]


def _coverage(findings: Findings, known: Counter[str] | None) -> Iterator[str]:
    """How much of the test set the training text holds."""
    if findings.training is None or known is None:
        return
    evaluation, seen = findings.evaluation, findings.seen_in_training
    kind = "references" if findings.source is None else "sources"
    yield f"Test {kind} that also occur in training: {sum(seen):,} of {len(seen):,}."
    sides = {"reference": (evaluation.tokens, evaluation.tokenized.references[0], known)}
    if findings.source is not None:
        name = default_tokenizer(findings.languages[0], findings.source)
        tokens = Tokens("none" if evaluation.tokens.name == "none" else name)
        words = analysis.word_counts(tokens(findings.training.source))
        sides["source"] = tokens, tokens(findings.source), words
    shares = (
        f"{analysis.unknown_percent(lines, words):.1f}% of the {side}'s {tokens.unit}"
        for side, (tokens, lines, words) in sides.items()
    )
    yield f"Unknown to training: {' and '.join(shares)}."


def _sentences(findings: Findings) -> dict[str, Any]:
    """What the browser's script reads. Lists run over the sentences."""
    evaluation, shown = findings.evaluation, slice(MOST_BROWSED)
    reference, scores = evaluation.tokenized.references[0][shown], evaluation.sentence_scores()
    systems = []
    for number in analysis.ranking(evaluation):
        name, tokenized = evaluation.systems[number].name, evaluation.tokenized.outputs[number]
        lines = evaluation.raw.outputs[number][shown]
        systems.append(
            {
                "name": name,
                "colour": colour_of(number),
                "lines": lines,
                "runs": list(map(_runs, lines, tokenized, reference)),
                "scores": scores[number, shown].round(1).tolist(),
                "traces": findings.records[name].traces if name in findings.records else [],
            }
        )
    return {
        "total": len(scores[0]),
        "languages": findings.languages,
        "source": findings.source and findings.source[shown],
        "references": [lines[shown] for lines in evaluation.raw.references],
        "seen": [n for n, is_seen in enumerate(findings.seen_in_training[shown]) if is_seen],
        "systems": systems,
    }


def _runs(line: str, tokenized: str, reference: str) -> list[int]:
    """Lengths of the line's stretches that match the reference and that do not, in turn."""
    words, folded = tokenized.split(), line.lower()
    folded = folded if len(folded) == len(line) else line
    runs: list[int] = []
    start = end = 0
    marks = zip(words, analysis.matched(words, reference), strict=True)
    for is_match, run in groupby(marks, key=lambda mark: mark[1]):
        for word, _ in run:
            found = folded.find(word.lower(), end)
            end = end if found < 0 else found + len(word)  # a tokeniser may unescape a token
        runs += [end - start] if runs or is_match else [0, end - start]
        start = end
    return runs


def _setup(findings: Findings) -> dict[str, Any]:
    evaluation = findings.evaluation
    libraries = _LIBRARIES if findings.records else _LIBRARIES[:2]
    versions = [f"{name} {importlib.metadata.version(name)}" for name in libraries]
    digests: dict[str, Any] = {"references": evaluation.raw.references, "source": findings.source}
    digests |= {"training text": findings.training}
    return {
        **findings.setup,
        "versions": ", ".join(
            [f"mtlab {__version__}", f"Python {platform.python_version()}", *versions]
        ),
        "signature": "; ".join(evaluation.signatures()),
        **{f"digest of the {name}": store.digest(own) for name, own in digests.items() if own},
        **{
            f"settings of {name}": ", ".join(
                f"{k} = {v}" for k, v in own.settings.items() if v is not None
            )
            for name, own in findings.records.items()
        },
    }
