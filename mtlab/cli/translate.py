import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mtlab.cli.common import PATH, common, emit_as_ready
from mtlab.cli.corpus_options import device_option, ensemble_option
from mtlab.core import progress
from mtlab.core.threads import chunks

if TYPE_CHECKING:
    from mtlab.experiment.model import Model

_LINES_AT_ONCE = 2000

Writer = Callable[[list[str], int], Iterable[str]]
"""From some lines and the number of the first, the lines to print."""


@click.command()
@click.argument("model", type=PATH)
@click.option("-i", "--input", "source", type=PATH, default="-", help="Default: stdin.")
@click.option("-o", "--output", type=PATH, help="Default: stdout.")
@click.option("--nbest", type=click.IntRange(1, 10_000), help="Print Moses's n-best lines.")
@click.option(
    "--beam",
    type=click.IntRange(1, 10_000),
    help="Default: 5 if neural, 300 for stacks, 20 examples.",
)
@click.option("--explain", is_flag=True, help="Show the phrases, examples or attention.")
@click.option("--json", is_flag=True, help="Print tokens, links, phrases and attention as JSON.")
@ensemble_option
@device_option
@common
def command(model: str, source: str, output: str | None, encoding: str, **flags: Any) -> None:
    """MODEL is a model folder, a moses.ini, or a comparison's folder to see all its systems."""
    from mtlab.experiment.runs import is_run
    from mtlab.text.files import read_blocks
    from mtlab.text.writing import refuse_overwriting

    refuse_overwriting(output, source, model, *flags["ensemble"])
    total = sum(map(len, read_blocks(source, encoding))) if Path(source).is_file() else None
    write = _side_by_side(model, flags) if is_run(model) else _one_model(model, flags)

    def blocks() -> Iterator[Iterable[str]]:
        for block in read_blocks(source, encoding):
            for start, end in chunks(len(block), _LINES_AT_ONCE):
                yield write(block[start:end], task.done)
                task.advance(end - start)

    is_typed = source == "-" and sys.stdin.isatty()  # a live display would garble the typing
    with progress.task("Translating", total, "lines", hidden=is_typed) as task:
        emit_as_ready(blocks(), output)


def _side_by_side(run: str, flags: dict[str, Any]) -> Writer:
    from mtlab.experiment.runs import load_run
    from mtlab.report.translations import side_by_side

    for name in filter(flags.get, ("nbest", "explain", "json", "ensemble")):
        raise click.UsageError(f"--{name} needs one model. Name a folder inside {run}.")
    models = load_run(run, flags["device"])
    return lambda lines, _: side_by_side(
        lines, {name: model.translate(lines, flags["beam"]) for name, model in models.items()}
    )


def _one_model(folder: str, flags: dict[str, Any]) -> Writer:
    from mtlab.experiment.model import load
    from mtlab.report.translations import nbest_lines

    if flags["json"] and (flags["nbest"] or flags["explain"]):
        raise click.UsageError("--json takes neither --nbest nor --explain.")
    model, beam = load(folder, flags["device"], flags["ensemble"]), flags["beam"]
    if flags["json"]:
        return lambda lines, _: (
            json.dumps(trace.as_json(), ensure_ascii=False) for trace in model.trace(lines, beam)
        )
    if flags["explain"]:
        return lambda lines, _: _explained(model, lines, flags["nbest"], beam)
    if flags["nbest"]:
        return lambda lines, first: nbest_lines(model.nbest(lines, flags["nbest"], beam), first)
    return lambda lines, _: model.translate(lines, beam)


def _explained(model: "Model", lines: list[str], nbest: int | None, beam: int | None) -> list[str]:
    from mtlab.core.translator import PairScorer, Weighted
    from mtlab.report.translations import attention_lines, explanation

    if isinstance(model.translator, PairScorer):
        if nbest:
            raise click.UsageError("For a neural model, --explain takes no --nbest.")
        return [line for trace in model.trace(lines, beam) for line in attention_lines(trace)]
    weights = model.translator.named_weights if isinstance(model.translator, Weighted) else {}
    return [
        line
        for options in model.nbest(lines, nbest or 1, beam)
        for option in options
        for line in (explanation(option, weights) if option.features else [""])
    ]
