"""Results as rich renderables. Users' text always goes in as `plain`, never as markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from mtlab.core.links import Link
from mtlab.metrics.evaluate import Evaluation
from mtlab.report import units
from mtlab.report.analysis import verdicts
from mtlab.report.grids import link_grid

if TYPE_CHECKING:
    from mtlab.corpora.stats import SplitStats
    from mtlab.report.comparison import Comparison

_EXAMPLES = 3


def plain(text: str, style: str = "") -> Text:
    return Text(units.printable(text), style)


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
    header, *rows = evaluation.table()
    return Group(table_of(header, rows), *(plain(own, "dim") for own in evaluation.signatures()))


def comparison_summary(result: "Comparison") -> Group:
    findings, (header, *rows) = result.findings, result.table()
    remarks = [*verdicts(result.evaluation), *filter(None, [result.corpus.caveat])]
    summary = Group(table_of(header, rows), Text(), *map(plain, remarks), Text())
    tables = [findings.size_rows()] if len(findings.bleu_by_size) > 1 else []
    tables += [findings.seed_rows()] if len(findings.bleu_by_seed) > 1 else []
    for header, *rows in tables:
        summary.renderables.extend([table_of(header, rows), Text()])
    for example in result.examples(_EXAMPLES):
        summary.renderables.extend([labelled(example), Text()])
    return summary


def corpus_table(splits: Mapping[str, "SplitStats"]) -> Group:
    header = ["Text", "Lines", "Tokens", "Mean length", "Longest", "Vocabulary", "Unknown"]
    rows, remarks = [], []
    for name, split in splits.items():
        for language, own in split.sides.items():
            sizes = f"{split.pairs:,}", f"{own.tokens:,}", f"{own.mean_length:.1f}"
            words = f"{own.max_length:,}", f"{own.vocabulary:,}", f"{own.unknown_percent:.1f}%"
            rows.append([f"{name}.{language}", *sizes, *words])
        for other, count in split.shared_sources.items():
            remarks.append(f"Sources of {name} that are also in {other}: {count:,}.")
        remarks += [f"Warning: in {name}, {suspicion}" for suspicion in split.suspicions]
    return Group(table_of(header, rows), Text(), *map(plain, remarks))


def alignment_grid(source: Sequence[str], target: Sequence[str], links: Iterable[Link]) -> Text:
    grid = Text("\n".join(link_grid(source, target, links)), no_wrap=True)
    grid.highlight_regex(r"(?<= )\.(?= |\n|$)", "dim")
    return grid
