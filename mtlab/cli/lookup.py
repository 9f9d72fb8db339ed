import click

from mtlab.cli.common import PATH, POSITIVE, common, show


@click.command()
@click.argument("model", type=PATH)
@click.argument("phrase")
@click.option("--top", type=POSITIVE, default=20, help="How many to show. Default: 20.")
@common
def command(model: str, phrase: str, top: int) -> None:
    """MODEL is a word-based or phrase-based model, or a moses.ini. The best come first."""
    from mtlab.experiment.model import load
    from mtlab.experiment.tables import decoder_of, look_up
    from mtlab.report.terminal import table_of

    loaded = load(model)
    entries = look_up(loaded, phrase)
    if not entries:
        raise click.ClickException(f"The table has no entry for {phrase}.")
    rows = ([text, *(f"{score:.3g}" for score in scores)] for text, scores in entries[:top])
    show(table_of(["Translation", *decoder_of(loaded).score_names], rows))
