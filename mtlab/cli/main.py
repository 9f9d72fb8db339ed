"""The `mtlab` command. Each subcommand's module is imported only when it runs."""

import gc
import importlib
import inspect
import io
import shlex
import sys
from typing import Any

import click

from mtlab import __version__
from mtlab.cli.interrupts import INTERRUPTED, leave_promptly_on_interrupt
from mtlab.core.errors import is_interrupt

COMMANDS = {
    "compare": "Train, translate and score several systems on one corpus.",
    "systems": "List the translation systems, with the year and idea of each.",
    "train-example": "Store examples, to translate by analogy.",
    "train-word": "Train a word-based noisy-channel translator.",
    "train-phrase": "Train and tune a phrase-based translator.",
    "train-nmt": "Train a neural translator.",
    "translate": "Translate with one model, or with all of a comparison.",
    "score": "Give a neural model's probability of each sentence pair.",
    "lookup": "Show a phrase's translations in a model's table.",
    "export": "Write a phrase-based model as files that Moses runs.",
    "bleu": "Score translations, with intervals and paired tests.",
    "align": "Link the words of parallel text.",
    "symmetrize": "Combine the link files of two directions.",
    "aer": "Score word links against gold links.",
    "lm": "Train and query language models, n-gram or neural.",
    "tokenize": "Split raw text into tokens, or join them again.",
    "corpus": "Import, download and check corpora.",
    "reproduce": "Run a classic experiment, and set its figures beside the published ones.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"mtlab.cli.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        command.help = "\n\n".join([COMMANDS[cmd_name], inspect.getdoc(command.callback) or ""])
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command"] = shlex.join(["mtlab", *args])  # for reports
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, SystemError) as error:
            if not is_interrupt(error):
                raise
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def mtlab() -> None:
    """Train every generation of machine translation on one corpus and compare them."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    leave_promptly_on_interrupt()
    # torch and numba make a million objects that live to the end. Do not keep searching them.
    gc.set_threshold(1_000_000)
    try:
        mtlab(prog_name="mtlab")
    finally:
        gc.freeze()
