from typing import Any

import click

from mtlab.cli.common import PATH, common
from mtlab.cli.corpus_options import decoder_options, run_training, training_options


@click.command()
@training_options
@decoder_options
@click.option("--links", type=PATH, help="Word links for the training text, in place of aligning.")
@common
def command(encoding: str, seed: int, **arguments: Any) -> None:
    """CORPUS is a catalogue name, or a folder of train, dev and test files."""
    run_training("phrase", arguments, encoding, seed)
