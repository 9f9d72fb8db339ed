from typing import Any

import click

from mtlab.cli.common import PATH, common
from mtlab.cli.corpus_options import (
    decoder_options,
    network_options,
    run_training,
    training_options,
)
from mtlab.experiment.settings import TABLES


@click.command()
@training_options
@decoder_options
@click.option("--links", type=PATH, help="Word links for the training text, in place of aligning.")
@click.option(
    "--table", type=click.Choice(TABLES), help="joint: Marcu and Wong's model. Default: extracted."
)
@click.option("--pair-feature", is_flag=True, help="Score the table with an encoder-decoder.")
@click.option("--rescore", is_flag=True, help="Train an RNNsearch, and rerank n-best lists by it.")
@click.option(
    "--rescore-with",
    type=PATH,
    multiple=True,
    help="Rerank by this neural model or neural LM. May be repeated.",
)
@network_options
@common
def command(encoding: str, seed: int, **arguments: Any) -> None:
    """CORPUS is a catalogue name, or a folder of train, dev and test files.

    The flags from --epochs to --device are for the networks of --pair-feature and --rescore.
    """
    run_training("phrase", arguments, encoding, seed)
