from pathlib import Path
from typing import Any

import click

from mtlab.cli.common import PATH, POSITIVE, common
from mtlab.cli.corpus_options import network_options, run_training, training_options
from mtlab.core.store import read_manifest
from mtlab.experiment.systems import SYSTEMS
from mtlab.neural.settings import CHOICES

_ABOVE_ZERO = click.FloatRange(0, min_open=True)


@click.command()
@training_options
@click.option(
    "--arch",
    type=click.Choice([name for name, system in SYSTEMS.items() if system.network]),
    help="Default: rnnsearch, or that of --start-from.",
)
@click.option("--start-from", type=PATH, help="Fine-tune this model, with its sizes and words.")
@click.option(
    "--preset",
    type=click.Choice(CHOICES["preset"]),
    help="paper: the published sizes, initialisation and optimiser.",
)
@network_options
@click.option(
    "--vocabulary",
    type=click.Choice(CHOICES["vocabulary"]),
    help="Default: subwords, but words with --pretokenized.",
)
@click.option("--vocab-size", type=POSITIVE, help="The most subwords or words for each language.")
@click.option("--max-length", type=POSITIVE, help="Leave out longer pairs. Default: 100 words.")
@click.option("--learning-rate", type=_ABOVE_ZERO, help="At its peak.")
@click.option(
    "--dropout", type=click.FloatRange(0, 1, max_open=True), help="The share of units left out."
)
@click.option(
    "--precision",
    type=click.Choice(CHOICES["precision"]),
    help="Default: bf16 where the hardware has it.",
)
@click.option("--partition-size", type=POSITIVE, help="Train each softmax on this many words.")
@click.option(
    "--candidates",
    type=POSITIVE,
    help="Search only this many frequent words, and the source words' translations.",
)
@click.option(
    "--unknown",
    type=click.Choice(CHOICES["unknown"]),
    help="What stands for a word outside the vocabulary. Default: copy.",
)
@click.option("--layers", type=POSITIVE, help="For seq2seq, luong and transformer. Default: 2.")
@click.option(
    "--reverse/--no-reverse", default=None, help="The source, for seq2seq and luong. Default: on."
)
@click.option(
    "--attention", type=click.Choice(CHOICES["attention"]), help="For luong. Default: global."
)
@click.option("--window", type=POSITIVE, help="D, for local attention. Default: 10.")
@click.option("--score", type=click.Choice(CHOICES["score"]), help="For luong. Default: general.")
@click.option("--input-feeding/--no-input-feeding", default=None, help="For luong. Default: on.")
@common
def command(arch: str | None, encoding: str, seed: int, **arguments: Any) -> None:
    """CORPUS is a catalogue name, or a folder of train, dev and test files.

    Settings that are not given are chosen from the corpus and the device. Ctrl-C keeps the best
    model so far, and the same command goes on from the last checkpoint.
    """
    base = read_manifest(Path(arguments["start_from"])) if arguments["start_from"] else None
    is_network = base and base.kind in SYSTEMS and SYSTEMS[base.kind].network
    run_training(
        arch or (base.kind if base and is_network else "rnnsearch"), arguments, encoding, seed
    )
