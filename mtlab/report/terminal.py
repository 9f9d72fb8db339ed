"""Results as rich renderables. Users' text always goes in as `plain`, never as markup."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Group
from rich.table import Table
from rich.text import Text

from mtlab.core.links import Link
from mtlab.metrics.evaluate import Evaluation, SystemScore
from mtlab.report import units

if TYPE_CHECKING:
    from mtlab.report.comparison import Comparison

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_EXAMPLES = 3


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(" ", text), style)


def table_of(header: Sequence[str], rows: Iterable[Sequence[str]], n_left: int = 1) -> Table:
    """The first `n_left` columns hold text, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for number, title in enumerate(header):
        table.add_column(
            plain(title), justify="left" if number < n_left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def labelled(rows: Mapping[str, str]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in rows.items():
        table.add_row(plain(label, "dim"), plain(text))
    return table


def score_table(evaluation: Evaluation) -> Group:
    first, *others = evaluation.systems
    header = ["System", "BLEU", "95% interval", *first.other_metrics]
    rows = [
        [*_scores(system), *(f"{score:.1f}" for score in system.other_metrics.values())]
        for system in evaluation.systems
    ]
    for row, system in zip(rows[1:], others, strict=True):
        row.append(f"{system.p_value:.3f}")
    table = table_of(header + ["p against first"] * bool(others), rows)
    signatures = [evaluation.signature, *map(": ".join, evaluation.other_signatures.items())]
    return Group(table, *(plain(signature, "dim") for signature in signatures))


def comparison_summary(result: "Comparison") -> Group:
    rows = []
    for system in result.evaluation.systems:
        _, seconds, speed, n_bytes = result.costs[system.name]
        rows.append(
            [*_scores(system), units.duration(seconds), f"{speed:,.0f}", units.size(n_bytes)]
        )
    header = ["System", "BLEU", "95% interval", "Training", "Sentences/s", "Model"]
    remarks = [*result.verdicts(), *filter(None, [result.corpus.caveat])]
    summary = Group(table_of(header, rows), Text(), *map(plain, remarks), Text())
    if result.smaller:
        titles, *by_size = result.size_rows()
        summary.renderables.extend([table_of(titles, by_size), Text()])
    for example in result.examples(_EXAMPLES):
        given = {"source": example.source, "reference": example.reference}
        summary.renderables.extend([labelled(given | example.outputs), Text()])
    return summary


def alignment_grid(source: Sequence[str], target: Sequence[str], links: Iterable[Link]) -> Text:
    """Source words down the side and target words, written downwards, along the top."""
    source, target = ([plain(word).plain for word in side] for side in (source, target))
    margin, linked = max(map(cell_len, source), default=0) + 1, set(links)

    def padded(text: str, width: int) -> str:
        return text + " " * (width - cell_len(text))

    upwards = zip_longest(*(word[::-1] for word in target), fillvalue="")
    lines = [" " * margin + "".join(padded(c, 2) for c in row) for row in reversed(list(upwards))]
    for i, word in enumerate(source):
        cells = ("# " if (i, j) in linked else ". " for j in range(len(target)))
        lines.append(padded(word, margin) + "".join(cells))
    grid = Text("\n".join(line.rstrip() for line in lines), no_wrap=True)
    grid.highlight_regex(r"(?<= )\.(?= |\n|$)", "dim")
    return grid


def _scores(system: SystemScore) -> list[str]:
    return [system.name, f"{system.bleu:.1f}", "{:.1f} to {:.1f}".format(*system.ci)]
