"""The flags that name a corpus, and the shared body of the training commands."""

from typing import TYPE_CHECKING, Any

import click

from mtlab.align.names import MODELS
from mtlab.cli.common import PATH, POSITIVE, given, options
from mtlab.experiment.settings import TUNERS

if TYPE_CHECKING:
    from mtlab.text.corpus import Corpus

corpus_options = options(
    click.argument("corpus", required=False, type=PATH),
    click.option("--pair", metavar="SRC-TRG", help="The language codes, as in ja-en."),
    *(
        click.option(
            f"--{split}", nargs=2, type=PATH, metavar="SRC TRG", help=f"The {split} files."
        )
        for split in ("train", "dev", "test")
    ),
    click.option("--pretokenized", is_flag=True, help="Keep the files' own tokens and case."),
)
training_options = options(
    corpus_options,
    click.option("-o", "--output", required=True, type=PATH, help="The model folder to write."),
    click.option("--force", is_flag=True, help="Replace a model made from other inputs."),
)
aligner_option = click.option("--aligner", type=click.Choice(MODELS), help="Default: agree.")
decoder_options = options(
    aligner_option,
    click.option("--tuner", type=click.Choice(TUNERS), help="Default: mira."),
    click.option("--mono", type=PATH, help="More target text, for the language model."),
    click.option("--lm", type=PATH, help="An ARPA file to use as the language model."),
    click.option("--order", type=click.IntRange(1, 6), help="Of the language model. Default: 5."),
    click.option(
        "--distortion-limit", type=click.IntRange(0, 50), help="Default: chosen on the dev set."
    ),
)
device_option = click.option("--device", default="auto", help="auto, cpu, cuda, cuda:1 or mps.")
budget_option = click.option(
    "--max-minutes",
    type=click.FloatRange(0, min_open=True),
    help="Shorten neural training so that the whole command ends in this time.",
)
network_options = options(
    click.option("--epochs", type=POSITIVE, help="Passes over the training text."),
    budget_option,
    click.option("--emb-size", type=POSITIVE, help="Of word embeddings."),
    click.option("--hidden-size", type=POSITIVE, help="Units in a hidden layer."),
    click.option("--batch-size", type=POSITIVE, help="In sentences."),
    device_option,
)
ensemble_option = click.option(
    "--ensemble", type=PATH, multiple=True, help="Average with this neural model. May be repeated."
)


def corpus_from(arguments: dict[str, Any], encoding: str, seed: int) -> "Corpus":
    """Open the corpus, and take its flags out of `arguments`."""
    from mtlab.corpora.opening import open_corpus

    names = ("corpus", "pair", "train", "dev", "test", "pretokenized")
    return open_corpus(
        **{name: arguments.pop(name) for name in names}, encoding=encoding, seed=seed
    )


def run_training(system: str, arguments: dict[str, Any], encoding: str, seed: int) -> None:
    from mtlab.core import progress
    from mtlab.experiment.training import train

    if not arguments["corpus"] and not arguments["train"]:
        raise click.UsageError("Name a CORPUS, or give its files with --train SRC TRG.")
    corpus = corpus_from(arguments, encoding, seed)
    model = train(system, corpus, seed=seed, **given(**arguments))
    summary = f"{arguments['output']}: dev BLEU {model.facts['dev_bleu']:.1f} on its own tokens."
    progress.note(f"{summary} {corpus.caveat}".strip())
