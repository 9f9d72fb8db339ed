import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mtlab.cli.common import PATH, common, emit_as_ready
from mtlab.cli.corpus_options import device_option
from mtlab.core import progress
from mtlab.core.threads import chunks

if TYPE_CHECKING:
    from mtlab.experiment.model import Model

_LINES_AT_ONCE = 500


@click.command()
@click.argument("model", type=PATH)
@click.option("-i", "--input", "source", type=PATH, default="-", help="Default: stdin.")
@click.option("-o", "--output", type=PATH, help="Default: stdout.")
@click.option("--nbest", type=click.IntRange(1, 10_000), help="Print Moses's n-best lines.")
@click.option("--beam", type=click.IntRange(1, 10_000), help="Default: 5 if neural, else 300.")
@click.option("--explain", is_flag=True, help="Show the phrases and each feature's share.")
@device_option
@common
def command(
    model: str,
    source: str,
    output: str | None,
    nbest: int | None,
    beam: int | None,
    explain: bool,
    device: str,
    encoding: str,
) -> None:
    """MODEL is a model folder, a moses.ini, or a comparison's folder to see all its systems."""
    from mtlab.experiment.model import is_run, load, load_run
    from mtlab.report.translations import nbest_lines, side_by_side
    from mtlab.text.files import read_blocks, refuse_overwriting

    refuse_overwriting(output, source)
    several = is_run(model)
    if several and (nbest or explain):
        raise click.UsageError(
            f"--nbest and --explain need one model. Name a folder inside {model}."
        )
    models = load_run(model, device) if several else {model: load(model, device)}

    def translated(lines: list[str], first: int) -> Iterator[str]:
        if several:
            return side_by_side(
                lines, {name: m.translate(lines, beam) for name, m in models.items()}
            )
        if explain:
            return _explained(models[model], lines, nbest or 1, beam)
        if nbest:
            return nbest_lines(models[model].nbest(lines, nbest, beam), first)
        return iter(models[model].translate(lines, beam))

    def blocks() -> Iterator[Iterator[str]]:
        done = 0
        for block in read_blocks(source, encoding):
            for start, end in chunks(len(block), _LINES_AT_ONCE):
                yield translated(block[start:end], done)
                done += end - start
                task.advance(end - start)

    is_typed = source == "-" and sys.stdin.isatty()  # a live display would garble the typing
    total = sum(map(len, read_blocks(source, encoding))) if Path(source).is_file() else None
    with progress.task("Translating", total, "lines", hidden=is_typed) as task:
        emit_as_ready(blocks(), output)


def _explained(model: "Model", lines: list[str], count: int, beam: int | None) -> Iterator[str]:
    from mtlab.experiment.statistical import decoder_of
    from mtlab.report.translations import explanation

    decoder = decoder_of(model)
    for options in model.nbest(lines, count, beam):
        for option in options:
            yield from explanation(option, decoder.shares(option)) if option.phrases else [""]
