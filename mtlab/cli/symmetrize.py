import click

from mtlab.align.names import HEURISTICS
from mtlab.cli.common import PATH, common, emit


@click.command()
@click.argument("forward", type=PATH)
@click.argument("reverse", type=PATH)
@click.option(
    "--method", type=click.Choice(HEURISTICS), default=HEURISTICS[-1], help="Default: the last."
)
@click.option("-o", "--output", type=PATH, help="Default: stdout.")
@common
def command(forward: str, reverse: str, method: str, output: str | None, encoding: str) -> None:
    """Both files hold zero-based i-j links, source first."""
    from mtlab.align.symmetrize import symmetrize
    from mtlab.text.files import read_parallel, stream
    from mtlab.text.link_files import read_links
    from mtlab.text.writing import refuse_overwriting

    refuse_overwriting(output, forward, reverse)
    first, second = map(
        read_links, read_parallel(stream(forward, encoding), stream(reverse, encoding))
    )
    emit(symmetrize(first, second, method).lines(), output)
