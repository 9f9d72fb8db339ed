import click

from mtlab.cli.common import PATH, common, emit, show
from mtlab.cli.corpus_options import budget_option, device_option


@click.command()
@click.argument(
    "name", type=click.Choice(["greenstein-penner", "bahdanau", "och-ney", "koehn-knowles"])
)
@click.option("-o", "--output", type=PATH, help="The run folder. Default: runs/NAME.")
@budget_option
@device_option
@common
def command(
    name: str, output: str | None, max_minutes: float | None, device: str, seed: int
) -> None:
    """Each takes some minutes on a laptop, and fetches its corpus from the catalogue."""
    from mtlab.experiment.reproductions.api import reproduce
    from mtlab.report.terminal import plain, table_of

    result = reproduce(name, output, max_minutes=max_minutes, device=device, seed=seed)
    for caption, (header, *rows), remark in result.parts:
        show(plain(caption, "bold"), table_of(header, rows), "", plain(remark), "")
    emit([f"Results: {result.path}"])
