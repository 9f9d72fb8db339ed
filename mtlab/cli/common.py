"""What every command shares: common flags, error messages and output."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import click

from mtlab.cli.display import display
from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.team import Team
from mtlab.core.threads import using_threads

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

POSITIVE = click.IntRange(min=1)
PATH = click.Path(readable=False)  # for shell completion: the library reports what is wrong

memory_option = click.option(
    "--memory",
    type=click.FloatRange(0, min_open=True),
    help="A budget in GB, past which work goes to disk.",
)


def options(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def common(command: Command) -> Command:
    """Add the common flags. The command gets `seed` and `encoding` if it has such parameters."""
    wanted = command.__code__.co_varnames[: command.__code__.co_argcount]

    @options(
        click.option("--threads", type=POSITIVE, help="Default: every core this process may use."),
        click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, help="Default: 1."),
        click.option("--encoding", default="utf-8", help="Of the input files. Output is UTF-8."),
        click.option("--quiet", is_flag=True, help="Show no progress and no notes."),
    )
    @functools.wraps(command)
    def run(threads: int | None, quiet: bool, **arguments: Any) -> None:
        for name in {"seed", "encoding"}.difference(wanted):
            del arguments[name]
        quiet = quiet or not Team.current().leads
        try:
            with using_threads(threads), display(quiet) as listener, progress.listening(listener):
                command(**arguments)
        except BrokenPipeError:
            raise  # click ends quietly
        except MtlabError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None
        except MemoryError:
            raise click.ClickException("Out of memory. Use less text or a smaller model.") from None

    return run


def checked_outputs(outputs: Iterable[str | None], *inputs: str | None) -> list[str]:
    """The outputs that were asked for. None may be an input, or another output."""
    from mtlab.text.writing import refuse_overwriting

    named = list(filter(None, outputs))
    for output in named:
        refuse_overwriting(output, *inputs)
    if len(set(named)) < len(named):
        raise click.UsageError("Each output needs a file of its own.")
    return named


def emit(lines: Iterable[str], output: str | None = None) -> None:
    """To a file, or to stdout."""
    if output and output != "-":
        from mtlab.text.writing import write_lines

        write_lines(output, lines)
    else:
        sys.stdout.writelines(f"{line}\n" for line in lines)
        sys.stdout.flush()


def emit_as_ready(blocks: Iterable[Iterable[str]], output: str | None) -> None:
    """On stdout, each block of lines is flushed, so that the command works as a filter."""
    if output and output != "-":
        emit((line for block in blocks for line in block), output)
    else:
        for block in blocks:
            emit(block)


def show(*renderables: Any, stderr: bool = False) -> None:
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    console = Console(stderr=stderr, width=None if is_terminal else 200, highlight=False)
    for renderable in renderables:
        console.print(renderable)


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set, so that each default stands in the library alone."""
    return {name: value for name, value in values.items() if value is not None}


def items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def whole_numbers(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    return [click.INT(item, option, context) for item in items(text)]
