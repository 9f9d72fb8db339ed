import json
from typing import Any

import click

from mtlab.cli.common import PATH, common, emit, options

gold_options = options(
    click.option("--one-based", is_flag=True, help="The gold counts positions from 1."),
    click.option("--transposed", is_flag=True, help="The gold puts the target first."),
    click.option("--wpt", is_flag=True, help="The gold has rows of: sentence source target S|P."),
    click.option(
        "--skip",
        type=click.IntRange(min=0),
        help="Pairs before the gold's first. Default: the gold covers the last pairs.",
    ),
)


@click.command()
@click.argument("gold", type=PATH)
@click.argument("links", type=PATH)
@gold_options
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@common
def command(gold: str, links: str, as_json: bool, encoding: str, **form: Any) -> None:
    """In GOLD, i-j is a sure link, and i?j or ipj a possible one. Scores are in percent."""
    from mtlab.metrics.aer import aer
    from mtlab.text.link_files import GoldFormat

    score = aer(gold, links, GoldFormat(**form), encoding)
    emit([json.dumps(vars(score)) if as_json else str(score)])
