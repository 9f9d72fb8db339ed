from typing import Any

import click

from mtlab.cli.common import PATH, common, emit, items, show, whole_numbers
from mtlab.cli.corpus_options import corpus_from, corpus_options, device_option


@click.command()
@corpus_options
@click.option("-o", "--output", type=PATH, help="The run folder. Default: runs/CORPUS.PAIR.")
@click.option("--systems", help="Default: word,phrase,encdec,rnnsearch, or those of --config.")
@click.option("--config", type=PATH, help="A TOML file of named systems and their settings.")
@click.option(
    "--sizes", default="", callback=whole_numbers, help="Also train on samples: 1000,10000."
)
@device_option
@common
def command(encoding: str, seed: int, **flags: Any) -> None:
    """CORPUS is a folder of train, dev and test files that end in the language codes.

    Without one, the bundled synthetic corpus is used. A second run repeats nothing.
    """
    from mtlab.experiment.compare import compare
    from mtlab.experiment.config import read_config
    from mtlab.experiment.systems import SYSTEMS, system_named
    from mtlab.report.terminal import comparison_summary

    settings = read_config(flags["config"]) if flags["config"] else {}
    names = items(flags["systems"] or "") or list(settings or SYSTEMS)
    for name in names:
        own = settings.setdefault(name, {})
        if system_named(str(own.get("system", name))).module == "neural":
            own.setdefault("device", flags["device"])
    corpus = corpus_from(flags, encoding, seed)
    result = compare(
        corpus, flags["output"], systems=names, settings=settings, sizes=flags["sizes"], seed=seed
    )
    show(comparison_summary(result))
    emit([f"Report: {result.report_path}"])
    if result.failures:
        raise click.ClickException(
            "; ".join(f"{n} failed: {why}" for n, why in result.failures.items())
        )
