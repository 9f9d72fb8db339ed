from typing import Any

import click

from mtlab.cli.common import POSITIVE, common
from mtlab.cli.corpus_options import device_option, run_training, training_options

_ABOVE_ZERO = click.FloatRange(0, min_open=True)


@click.command()
@training_options
@click.option("--arch", type=click.Choice(["rnnsearch", "encdec"]), default="rnnsearch")
@click.option("--epochs", type=POSITIVE, help="Passes over the training text.")
@click.option("--max-minutes", type=_ABOVE_ZERO, help="Fit the training into this time.")
@click.option("--emb-size", type=POSITIVE)
@click.option("--hidden-size", type=POSITIVE)
@click.option("--batch-size", type=POSITIVE, help="In sentence pairs.")
@click.option("--learning-rate", type=_ABOVE_ZERO, help="At its peak.")
@click.option("--dropout", type=click.FloatRange(0, 1, max_open=True))
@device_option
@common
def command(arch: str, encoding: str, seed: int, **arguments: Any) -> None:
    """CORPUS is a folder of train, dev and test files that end in the language codes.

    Sizes and epochs that are not given are chosen from the size of the corpus.
    """
    run_training(arch, arguments, encoding, seed)
