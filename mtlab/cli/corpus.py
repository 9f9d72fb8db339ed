import json
from dataclasses import asdict
from typing import Any

import click

from mtlab.cli.common import PATH, POSITIVE, common, emit, given, show
from mtlab.cli.corpus_options import corpus_options

_SIZE = click.IntRange(min=0)


@click.group()
def command() -> None:
    """A corpus is a folder of train, dev and test files that end in the language codes."""


@command.command("list")
@common
def catalogue() -> None:
    """Show the corpora that mtlab knows by name."""
    from mtlab.corpora.catalogue import CATALOGUE, on_disk
    from mtlab.corpora.opening import BUNDLED
    from mtlab.report.terminal import labelled, plain

    entries = {BUNDLED: {"ja-en": "6,500 synthetic, model-written sentences", "at": "bundled"}}
    for name, entry in CATALOGUE.items():
        entries[name] = {entry.pair: entry.about, "by": entry.credit, "terms": entry.licence}
        entries[name]["at"] = str(on_disk(name) or "not downloaded")
    for name, facts in entries.items():
        show(plain(name, "bold"), labelled({f"  {key}": text for key, text in facts.items()}))


@command.command()
@click.argument("name")
@common
def get(name: str) -> None:
    """Download a corpus into the cache, and print its folder.

    A folder of that name under $MTLAB_DATA is used in place of a download.
    """
    from mtlab.corpora.downloads import get_corpus

    emit([str(get_corpus(name))])


@command.command("import")
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--pair", required=True, metavar="SRC-TRG", help="The language codes, as in ja-en.")
@click.option("-o", "--output", required=True, type=PATH, help="The corpus folder to write.")
@click.option("--columns", metavar="SRC,TRG", help="By number from 1, by header, or by TMX code.")
@click.option("--header", is_flag=True, help="The first row of the table is no pair.")
@click.option("--sheet", help="Of a workbook that has several.")
@click.option("--clean/--no-clean", default=True, help="Leave out faulty pairs. Default: clean.")
@click.option("--max-length", type=POSITIVE, help="In words a side. Default: 100.")
@click.option("--max-ratio", type=click.FloatRange(min=1), help="Of the lengths. Default: 4.")
@click.option("--dev-size", type=_SIZE, help="Default: a twentieth, and at most 1,000.")
@click.option("--test-size", type=_SIZE, help="The same by default.")
@click.option("--no-split", is_flag=True, help="Put every pair in the training files.")
@click.option("--force", is_flag=True, help="Replace a corpus made from other files.")
@common
def bring_in(
    columns: str | None, no_split: bool, encoding: str | None, seed: int, **flags: Any
) -> None:
    """Make a cleaned and split corpus folder from your own files.

    FILES are two line-parallel files, or any of: `|||`, TSV, CSV, xlsx, JSON Lines, TMX, Tanaka,
    ManyThings, Kyoto XML, WPT, and WMT's XML and SGML. A folder stands for its files.
    """
    from mtlab.corpora.importing import import_corpus

    if (
        click.get_current_context().get_parameter_source("encoding")
        == click.core.ParameterSource.DEFAULT
    ):
        encoding = None
    if no_split:
        flags |= {"dev_size": 0, "test_size": 0}
    chosen = columns.split(",") if columns else ()
    result = import_corpus(**given(**flags), columns=chosen, encoding=encoding, seed=seed)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in result.rejected.items())
    splits = ", ".join(f"{count:,} {name}" for name, count in result.splits.items())
    rejected = [f"Left out, and listed in rejected.tsv: {reasons}."] if reasons else []
    emit([f"Pairs read: {result.read:,}.", *rejected, f"{flags['output']}: {splits}."])


@command.command()
@corpus_options
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@common
def stats(as_json: bool, encoding: str, **flags: Any) -> None:
    """Count a corpus's pairs and words, and look for swapped or shifted files."""
    from mtlab.corpora.stats import corpus_stats
    from mtlab.report.terminal import corpus_table

    splits = corpus_stats(**flags, encoding=encoding)
    if as_json:
        emit([json.dumps({name: asdict(split) for name, split in splits.items()}, indent=2)])
    else:
        show(corpus_table(splits))
