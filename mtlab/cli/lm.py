import json
from pathlib import Path
from typing import Any

import click

from mtlab.cli.common import PATH, POSITIVE, common, emit, memory_option, whole_numbers
from mtlab.cli.corpus_options import network_options

_FOR_NGRAMS = {"prune", "memory"}


@click.group()
def command() -> None:
    """Text is taken as tokenised: see `mtlab tokenize`. Blank lines are no sentences."""


@command.command()
@click.argument("text", type=PATH)
@click.option(
    "-o", "--output", required=True, type=PATH, help="An ARPA file, or a neural model's folder."
)
@click.option(
    "--model",
    type=click.Choice(["kneser-ney", "feedforward", "recurrent"]),
    default="kneser-ney",
    help="Default: kneser-ney.",
)
@click.option("--order", type=POSITIVE, help="Default: 5. A recurrent model has none.")
@click.option(
    "--prune", default="", callback=whole_numbers, help="Drop n-grams this rare, by order: 0,0,1."
)
@memory_option
@click.option("--dev", type=PATH, help="Text to judge a network by. Default: some of TEXT.")
@click.option("--force", is_flag=True, default=None, help="Replace a network of other inputs.")
@network_options
@common
def train(text: str, output: str, model: str, encoding: str, seed: int, **flags: Any) -> None:
    """Estimate a modified Kneser-Ney model, or train a neural one.

    The flags from --dev to --device are for neural models.
    """
    from mtlab.core.memory import using_memory
    from mtlab.text.writing import refuse_overwriting

    refuse_overwriting(output, text, flags["dev"])
    flags = {name: value for name, value in flags.items() if value not in (None, [], "auto")}
    strays = flags.keys() - {"order", *_FOR_NGRAMS} if model == "kneser-ney" else _FOR_NGRAMS
    for name in sorted(flags.keys() & strays):
        raise click.UsageError(f"--model {model} takes no --{name.replace('_', '-')}.")
    if model == "kneser-ney":
        from mtlab.lm.api import train_lm

        with using_memory(flags.pop("memory", None)):
            train_lm(text, output, encoding=encoding, **flags)
    else:
        from mtlab.experiment.language_models import train_neural_lm

        train_neural_lm(text, output, model=model, encoding=encoding, seed=seed, **flags)


@command.command()
@click.argument("model", type=PATH)
@click.argument("text", type=PATH)
@click.option("--sentences", is_flag=True, help="Print each line's log10 probability instead.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@common
def score(model: str, text: str, sentences: bool, as_json: bool, encoding: str) -> None:
    """Give the perplexity of TEXT under an ARPA file, a KenLM binary or a neural model."""
    from mtlab.lm.api import score_lm

    if Path(model).is_dir():
        from mtlab.experiment.language_models import load_neural_lm

        result = score_lm(load_neural_lm(model), text, encoding=encoding)
    else:
        result = score_lm(model, text, encoding=encoding)
    if as_json:
        emit([json.dumps({"perplexity": result.perplexity, **vars(result)})])
    elif sentences:
        emit("" if value is None else f"{value:.6f}" for value in result.log_probs)
    else:
        counts = f"{result.tokens:,} tokens with sentence ends, {result.unknown:,} unknown"
        emit([f"Perplexity {result.perplexity:.3f} ({counts})"])
