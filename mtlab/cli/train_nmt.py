from typing import Any

import click

from mtlab.cli.common import POSITIVE, common
from mtlab.cli.corpus_options import budget_option, device_option, run_training, training_options
from mtlab.neural.settings import CHOICES

_ABOVE_ZERO = click.FloatRange(0, min_open=True)


@click.command()
@training_options
@click.option("--arch", type=click.Choice(["rnnsearch", "encdec"]), default="rnnsearch")
@click.option(
    "--preset",
    type=click.Choice(CHOICES["preset"]),
    help="paper: the published sizes, initialisation and optimiser.",
)
@click.option("--epochs", type=POSITIVE, help="Passes over the training text.")
@budget_option
@click.option("--emb-size", type=POSITIVE)
@click.option("--hidden-size", type=POSITIVE)
@click.option("--batch-size", type=POSITIVE, help="In sentence pairs.")
@click.option(
    "--vocabulary",
    type=click.Choice(CHOICES["vocabulary"]),
    help="Default: subwords, but words with --pretokenized.",
)
@click.option("--vocab-size", type=POSITIVE, help="The most subwords or words for each language.")
@click.option("--max-length", type=POSITIVE, help="Leave out longer pairs. Default: 100 words.")
@click.option("--learning-rate", type=_ABOVE_ZERO, help="At its peak.")
@click.option("--dropout", type=click.FloatRange(0, 1, max_open=True))
@click.option(
    "--precision",
    type=click.Choice(CHOICES["precision"]),
    help="Default: bf16 where the hardware has it.",
)
@device_option
@common
def command(arch: str, encoding: str, seed: int, **arguments: Any) -> None:
    """CORPUS is a catalogue name, or a folder of train, dev and test files.

    Settings that are not given are chosen from the corpus and the device. Ctrl-C keeps the best
    model so far, and the same command goes on from the last checkpoint.
    """
    run_training(arch, arguments, encoding, seed)
