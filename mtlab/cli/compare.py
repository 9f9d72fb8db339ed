from typing import Any

import click

from mtlab.cli.common import PATH, common, emit, show
from mtlab.cli.corpus_options import corpus_from, corpus_options, device_option


@click.command()
@corpus_options
@click.option("-o", "--output", type=PATH, help="The run folder. Default: runs/CORPUS.PAIR.")
@click.option("--systems", default="word,phrase,encdec,rnnsearch", show_default=True)
@device_option
@common
def command(
    output: str | None, systems: str, device: str, encoding: str, seed: int, **arguments: Any
) -> None:
    """CORPUS is a folder of train, dev and test files that end in the language codes.

    Without one, the bundled synthetic corpus is used. A second run repeats nothing.
    """
    from mtlab.experiment.compare import compare
    from mtlab.experiment.systems import system_named
    from mtlab.report.terminal import comparison_summary

    names = systems.replace(",", " ").split()
    neural = [name for name in names if system_named(name).module == "neural"]
    result = compare(
        corpus_from(arguments, encoding, seed),
        output,
        systems=names,
        settings={name: {"device": device} for name in neural},
        seed=seed,
    )
    show(comparison_summary(result))
    emit([f"Report: {result.report_path}"])
    if result.failures:
        raise click.ClickException(
            "; ".join(f"{n} failed: {why}" for n, why in result.failures.items())
        )
