from pathlib import Path
from typing import Any

import click

from mtlab.cli.common import PATH, common, emit, items, show, whole_numbers
from mtlab.cli.corpus_options import budget_option, corpus_from, corpus_options, device_option


@click.command()
@corpus_options
@click.option("-o", "--output", type=PATH, help="The run folder. Default: runs/CORPUS.PAIR.")
@click.option(
    "--systems",
    help="From `mtlab systems`, or all. Default: word,phrase,encdec,rnnsearch, or --config's.",
)
@click.option("--config", type=PATH, help="A TOML file of named systems and their settings.")
@click.option(
    "--outside",
    multiple=True,
    metavar="[NAME=]FILE",
    help="Another system's translation of the test set. May be repeated.",
)
@click.option(
    "--sizes", default="", callback=whole_numbers, help="Also train on samples: 1000,10000."
)
@click.option(
    "--seeds", default="", callback=whole_numbers, help="Train with each of these: 1,2,3."
)
@budget_option
@device_option
@common
def command(encoding: str, seed: int, **flags: Any) -> None:
    """CORPUS is a catalogue name, or a folder of train, dev and test files.

    Without one, the bundled synthetic corpus is used. A second run repeats nothing.
    """
    from mtlab.experiment.compare import compare
    from mtlab.experiment.config import read_config
    from mtlab.report.terminal import comparison_summary

    settings = read_config(flags["config"]) if flags["config"] else {}
    outside = dict(map(_named_file, flags["outside"]))
    if len(outside) < len(flags["outside"]):
        raise click.UsageError("Each --outside needs a name of its own.")
    result = compare(
        corpus_from(flags, encoding, seed),
        flags["output"],
        systems=items(flags["systems"] or "") or list(settings) or None,
        settings=settings,
        outside=outside,
        seeds=flags["seeds"] or [seed],
        command=click.get_current_context().meta["command"],
        **{name: flags[name] for name in ("sizes", "max_minutes", "device")},
    )
    show(comparison_summary(result))
    emit([f"Report: {result.report_path}"])
    if result.failures:
        raise click.ClickException(
            "; ".join(f"{n} failed: {why}" for n, why in result.failures.items())
        )


def _named_file(text: str) -> tuple[str, str]:
    name, is_named, path = text.partition("=")
    return (name, path) if is_named and not Path(text).exists() else (text, text)
