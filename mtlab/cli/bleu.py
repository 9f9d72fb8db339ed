import json
from typing import TYPE_CHECKING, Any

import click

from mtlab.cli.common import PATH, checked_outputs, common, emit, items, show

if TYPE_CHECKING:
    from mtlab.metrics.evaluate import Evaluation


@click.command()
@click.argument("hypotheses", nargs=-1, required=True, type=PATH)
@click.option(
    "-r",
    "--reference",
    "references",
    multiple=True,
    required=True,
    type=PATH,
    help="May be repeated.",
)
@click.option("--tokenize", help="13a, none, char, intl, zh or ja-mecab. Default: by language.")
@click.option("--lang", help="The references' language. Default: told from their script.")
@click.option("--lowercase", is_flag=True, help="Ignore case.")
@click.option("--metrics", default="bleu", help="Add chrf, ter or exact, as in bleu,chrf.")
@click.option(
    "--format",
    type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
    default="table",
    help="Default: table.",
)
@click.option("--json", is_flag=True, help="The same as --format json: unrounded scores.")
@click.option("--sentences", type=PATH, help="Write each sentence's scores to this TSV file.")
@click.option("--report", type=PATH, help="Write an HTML report to this file.")
@click.option("--source", type=PATH, help="The source text, to show in the report.")
@click.option("--train", nargs=2, type=PATH, metavar="SRC TRG", help="For the report's analyses.")
@common
def command(
    hypotheses: tuple[str, ...], references: tuple[str, ...], encoding: str, seed: int, **flags: Any
) -> None:
    """The first of the HYPOTHESES files is the baseline."""
    from mtlab.metrics.evaluate import evaluate

    if (flags["source"] or flags["train"]) and not flags["report"]:
        raise click.UsageError("--source and --train are for the report. Add --report FILE.html.")
    inputs = *hypotheses, *references, flags["source"], *(flags["train"] or ())
    checked_outputs([flags["report"], flags["sentences"]], *inputs)
    evaluation = evaluate(
        hypotheses,
        references,
        tokenize=flags["tokenize"],
        language=flags["lang"],
        lowercase=flags["lowercase"],
        metrics=items(flags["metrics"].lower()),
        encoding=encoding,
        seed=seed,
    )
    if flags["sentences"]:
        from mtlab.core.spreadsheets import delimited_lines
        from mtlab.report.exports import sentence_rows

        emit(delimited_lines(sentence_rows(evaluation), "\t"), flags["sentences"])
    if flags["report"]:
        from mtlab.report.html import write_report

        setup = {"command": click.get_current_context().meta["command"], "seed": seed}
        texts = {"source": flags["source"], "train": flags["train"]}
        write_report(evaluation, flags["report"], **texts, encoding=encoding, setup=setup)
    _print(evaluation, "json" if flags["json"] else flags["format"])


def _print(evaluation: "Evaluation", form: str) -> None:
    if form == "json":
        emit([json.dumps(evaluation.as_json(), indent=2, ensure_ascii=False)])
    elif form == "table":
        from mtlab.report.terminal import score_table

        show(score_table(evaluation))
    else:
        from mtlab.report.exports import score_lines

        emit(score_lines(evaluation, form))
