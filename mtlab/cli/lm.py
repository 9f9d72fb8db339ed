import json

import click

from mtlab.cli.common import PATH, common, emit, memory_option, whole_numbers


@click.group()
def command() -> None:
    """Text is taken as tokenised: see `mtlab tokenize`. Blank lines are no sentences."""


@command.command()
@click.argument("text", type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="The ARPA file to write.")
@click.option("--order", type=click.IntRange(1, 6), default=5, show_default=True)
@click.option(
    "--prune", default="0", callback=whole_numbers, help="Drop n-grams this rare, by order: 0,0,1."
)
@memory_option
@common
def train(
    text: str, output: str, order: int, prune: list[int], memory: float | None, encoding: str
) -> None:
    """Estimate a modified Kneser-Ney model."""
    from mtlab.core.memory import using_memory
    from mtlab.lm.api import train_lm
    from mtlab.text.files import refuse_overwriting

    refuse_overwriting(output, text)
    with using_memory(memory):
        train_lm(text, output, order=order, prune=prune, encoding=encoding)


@command.command()
@click.argument("model", type=PATH)
@click.argument("text", type=PATH)
@click.option("--sentences", is_flag=True, help="Print each line's log10 probability instead.")
@click.option("--json", "as_json", is_flag=True)
@common
def score(model: str, text: str, sentences: bool, as_json: bool, encoding: str) -> None:
    """Give the perplexity of TEXT under an ARPA file or a KenLM binary."""
    from mtlab.lm.api import score_lm

    result = score_lm(model, text, encoding=encoding)
    if as_json:
        emit([json.dumps({"perplexity": result.perplexity, **vars(result)})])
    elif sentences:
        emit("" if value is None else f"{value:.6f}" for value in result.log_probs)
    else:
        counts = f"{result.tokens:,} tokens with sentence ends, {result.unknown:,} unknown"
        emit([f"Perplexity {result.perplexity:.3f} ({counts})"])
