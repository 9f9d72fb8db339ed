import click

from mtlab.cli.common import PATH, common, emit
from mtlab.cli.corpus_options import device_option, ensemble_option


@click.command()
@click.argument("model", type=PATH)
@click.argument("source", type=PATH)
@click.argument("target", type=PATH)
@click.option("-o", "--output", type=PATH, help="Default: stdout.")
@ensemble_option
@device_option
@common
def command(
    model: str,
    source: str,
    target: str,
    output: str | None,
    ensemble: tuple[str, ...],
    device: str,
    encoding: str,
) -> None:
    """Prints the natural logarithm of each TARGET line's probability, given its SOURCE line."""
    from mtlab.experiment.model import load
    from mtlab.text.files import read_parallel, stream
    from mtlab.text.writing import refuse_overwriting

    refuse_overwriting(output, source, target, model, *ensemble)
    texts = read_parallel(stream(source, encoding), stream(target, encoding))
    emit(map("{:.4f}".format, load(model, device, ensemble).score(*texts)), output)
