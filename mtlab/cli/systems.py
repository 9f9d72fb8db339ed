import click

from mtlab.cli.common import show


@click.command()
def command() -> None:
    """`compare --systems` takes these names, or all."""
    from rich.table import Table

    from mtlab.experiment.systems import SYSTEMS

    table = Table("System", "Year", "Paper", "Idea", box=None, pad_edge=False)
    for name, system in SYSTEMS.items():
        table.add_row(name, str(system.year), system.paper, system.idea)
    show(table)
