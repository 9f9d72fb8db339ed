from typing import Any

import click

from mtlab.cli.common import common
from mtlab.cli.corpus_options import aligner_option, run_training, training_options


@click.command()
@training_options
@aligner_option
@click.option(
    "--analogy/--no-analogy",
    default=None,
    help="Without it, the nearest example's translation is given unchanged.",
)
@common
def command(encoding: str, seed: int, **arguments: Any) -> None:
    """CORPUS is a catalogue name, or a folder of train, dev and test files.

    `translate --explain` shows the examples that a translation was made from.
    """
    run_training("example", arguments, encoding, seed)
