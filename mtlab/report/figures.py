"""The report's charts, each with the table of its numbers."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtlab.report import analysis
from mtlab.report.charts import Series, interval_chart, line_chart
from mtlab.report.comparison import Findings

_COST_AXES = {
    "training time": ("Training time, in seconds", 1),
    "speed": ("Sentences translated per second", 1),
    "size": ("Model size, in MB", 1e-6),
}


class Figure(NamedTuple):
    title: str
    svg: str
    about: str = ""
    rows: list[list[str]] | None = None


def ranking_figure(findings: Findings) -> Figure:
    ranked = [(n, findings.evaluation.systems[n]) for n in analysis.ranking(findings.evaluation)]
    series = [Series(n, own.name, (own.ci[0], own.bleu, own.ci[1]), ()) for n, own in ranked]
    return Figure("BLEU", interval_chart(series))


def quality_figures(findings: Findings, known: Counter[str] | None) -> Iterator[Figure]:
    evaluation = findings.evaluation
    reference = evaluation.tokenized.references[0]
    unit = evaluation.tokens.unit
    lengths = np.array([len(line.split()) for line in reference])
    yield _bucket_figure(
        findings,
        analysis.bleu_by_length(evaluation, lengths),
        ("BLEU by sentence length", f"Reference length, in {unit}", "BLEU", "Sentences"),
        "Each group of sentences is scored as a test set of its own.",
    )
    text = "the reference" if known is None else "the training text"
    yield _bucket_figure(
        findings,
        analysis.word_accuracy(evaluation, known or analysis.word_counts(reference)),
        ("Word accuracy by frequency", f"Times in {text}", "F1", f"Reference {unit}"),
        f"How well the {unit} of the output match those of the reference, wherever they stand.",
    )


def training_figures(findings: Findings) -> Iterator[Figure]:
    systems = findings.evaluation.systems
    own = [
        (n, s, findings.records[s.name])
        for n, s in enumerate(systems)
        if s.name in findings.records
    ]
    if len({record.year for _, _, record in own}) > 1:
        dots = [Series(n, s.name, [record.year], [s.bleu]) for n, s, record in own]
        rows = [[s.name, str(record.year), f"{s.bleu:.1f}"] for _, s, record in own]
        about = "Each idea at the year of its paper, as trained here."
        rows = [["System", "Year", "BLEU"], *sorted(rows, key=lambda row: row[1])]
        yield Figure("BLEU along the years", line_chart(dots, ("Year", "BLEU")), about, rows)
    for place, (name, (title, scale)) in enumerate(_COST_AXES.items() if own else ()):
        dots = [Series(n, s.name, [max(r.costs[place] * scale, 1e-3)], [s.bleu]) for n, s, r in own]
        yield Figure(f"BLEU against {name}", line_chart(dots, (title, "BLEU"), log=True))
    curves = [
        Series(n, s.name, [c["updates"] for c in r.curve], [c["dev_bleu"] for c in r.curve])
        for n, s, r in own
        if r.curve
    ]
    if curves:
        about = "Greedy search on the dev set, scored on the model's own tokens."
        yield Figure("Learning curves", line_chart(curves, ("Updates", "Dev BLEU")), about)
    if len(by_size := findings.bleu_by_size) > 1:
        points = [
            {size: at[s.name] for size, at in by_size.items() if s.name in at} for _, s, _ in own
        ]
        lines = [
            Series(n, s.name, list(at), list(at.values()))
            for (n, s, _), at in zip(own, points, strict=True)
        ]
        chart = line_chart(lines, ("Training pairs", "BLEU"), log=True)
        yield Figure("BLEU by corpus size", chart, rows=findings.size_rows())


def _bucket_figure(
    findings: Findings, buckets: analysis.Buckets, titles: tuple[str, str, str, str], about: str
) -> Figure:
    title, x_title, y_title, counted = titles
    places, systems = range(len(buckets.labels)), findings.evaluation.systems
    series = [
        Series(n, systems[n].name, places, buckets.values[n].tolist())
        for n in analysis.ranking(findings.evaluation)
    ]
    rows = [["", *buckets.labels], [counted, *(f"{size:,}" for size in buckets.sizes)]]
    rows += [[own.name, *(f"{value:.1f}" for value in own.y)] for own in series]
    return Figure(title, line_chart(series, (x_title, y_title), buckets.labels), about, rows)
