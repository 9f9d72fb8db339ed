import click

from mtlab.cli.common import PATH, POSITIVE, common, show


@click.command()
@click.argument("model", type=PATH)
@click.argument("phrase")
@click.option("--top", type=POSITIVE, default=20, show_default=True)
@common
def command(model: str, phrase: str, top: int) -> None:
    """MODEL is a word-based or phrase-based model, or a moses.ini. The best come first."""
    from mtlab.experiment.model import load
    from mtlab.experiment.tables import look_up
    from mtlab.report.terminal import table_of

    entries = look_up(load(model), phrase)
    if not entries:
        raise click.ClickException(f"The table has no entry for {phrase}.")
    names = ["p(f|e)", "lex(f|e)", "p(e|f)", "lex(e|f)"]
    count = len(entries[0][1])
    header = names if count == len(names) else [f"score {n + 1}" for n in range(count)]
    rows = ([text, *(f"{score:.3g}" for score in scores)] for text, scores in entries[:top])
    show(table_of(["Translation", *header], rows))
