from typing import Any

import click

from mtlab.cli.common import common
from mtlab.cli.corpus_options import decoder_options, run_training, training_options
from mtlab.experiment.settings import SEARCHES


@click.command()
@training_options
@decoder_options
@click.option("--search", type=click.Choice(SEARCHES), help="Default: stack.")
@common
def command(encoding: str, seed: int, **arguments: Any) -> None:
    """CORPUS is a catalogue name, or a folder of train, dev and test files."""
    run_training("word", arguments, encoding, seed)
