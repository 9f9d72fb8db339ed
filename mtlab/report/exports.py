"""Scores as CSV, Markdown and LaTeX."""

import re
from collections.abc import Iterator, Sequence

from mtlab.core.spreadsheets import delimited_lines
from mtlab.metrics.evaluate import Evaluation
from mtlab.report.units import printable

_LATEX = {
    **{mark: rf"\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}


def score_lines(evaluation: Evaluation, form: str) -> Iterator[str]:
    """CSV has unrounded numbers, one to a cell. Every form carries the signature."""
    if form == "csv":
        parts = ("", "_low", "_high", "_p_value")
        header = [metric + part for metric in evaluation.measured for part in parts]
        rows = (
            [
                system.name,
                *(
                    n
                    for own in system.estimates().values()
                    for n in (own.score, *own.ci, own.p_value)
                ),
                evaluation.signature,
            ]
            for system in evaluation.systems
        )
        yield from delimited_lines([["system", *header, "signature"], *rows], ",")
    elif form == "markdown":
        yield from markdown_lines(evaluation.table())
        yield from (line for own in evaluation.signatures() for line in ("", f"`{own}`"))
    else:
        yield from latex_lines(evaluation.table())
        yield from (f"% {signature}" for signature in evaluation.signatures())


def sentence_rows(evaluation: Evaluation) -> Iterator[list[object]]:
    """A header, then one row for each line and system."""
    scores = [evaluation.sentence_scores(metric).round(4) for metric in evaluation.measured]
    yield ["line", "system", *evaluation.measured]
    for line in range(scores[0].shape[1]):
        for number, system in enumerate(evaluation.systems):
            yield [line + 1, system.name, *(float(own[number, line]) for own in scores)]


def markdown_lines(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for number, row in enumerate(rows):
        cells = (re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(cell)) for cell in row)
        yield f"| {' | '.join(cells)} |"
        if number == 0:
            yield "|---|" + "--:|" * (len(row) - 1)


def latex_lines(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    yield r"\hline"
    for number, row in enumerate(rows):
        yield " & ".join(printable(cell).translate(str.maketrans(_LATEX)) for cell in row) + r" \\"
        if number in (0, len(rows) - 1):
            yield r"\hline"
    yield r"\end{tabular}"
