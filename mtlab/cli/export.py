import click

from mtlab.cli.common import PATH, common


@click.command()
@click.argument("model", type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="A new or empty folder.")
@common
def command(model: str, output: str) -> None:
    """Run Moses inside that folder, on tokens escaped as by its own tokeniser."""
    from mtlab.experiment.model import load
    from mtlab.experiment.tables import export

    export(load(model), output)
