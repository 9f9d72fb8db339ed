"""Writes commands.md from the click definitions, and api.md from the public names."""

import inspect
import re
from pathlib import Path

import click

import mtlab
from mtlab.cli.main import mtlab as command_line

COMMON = ("threads", "seed", "encoding", "quiet")


def commands(context):
    """Every command that does something, below this one."""
    group = context.command
    if not isinstance(group, click.Group):
        yield context
        return
    for name in group.list_commands(context):
        yield from commands(click.Context(group.get_command(context, name), context, name))


def value_of(option):
    if isinstance(option.type, click.Choice):
        return f" {{{', '.join(option.type.choices)}}}"
    return "" if option.is_flag else f" {option.metavar or option.type.name.split()[0].upper()}"


def option_table(context, is_common):
    options = [own for own in context.command.params if isinstance(own, click.Option)]
    rows = []
    for option in options:
        if (option.name in COMMON) == is_common:
            flags = ", ".join([*option.opts, *option.secondary_opts]) + value_of(option)
            rows.append(f"| `{flags}` | {'Required. ' * option.required}{option.help} |")
    return "\n".join(["| Flag | Meaning |", "|---|---|", *rows]) if rows else ""


def commands_page():
    contexts = list(commands(click.Context(command_line, info_name="mtlab")))
    yield "# Command reference"
    yield "`make docs` writes this page. Every command but `systems` also takes these flags."
    yield option_table(contexts[0], is_common=True)
    for context in contexts:
        yield f"## {context.command_path}"
        yield f"`{context.get_usage().removeprefix('Usage: ')}`"
        yield inspect.cleandoc(context.command.help)
        yield option_table(context, is_common=False)


def described(name, member, level):
    """Its arguments with their defaults. The source has the types."""
    parameters = inspect.signature(member).parameters.values()
    plain = [own.replace(annotation=own.empty) for own in parameters if own.name != "self"]
    yield f"{'#' * level} {name}"
    yield f"`{name}{inspect.Signature(plain)}`"
    yield inspect.cleandoc(member.__doc__ or "")


def api_page():
    yield "# API reference"
    yield "`make docs` writes this page. [The Python API](python.md) shows the calls in use."
    for name in sorted(mtlab.__all__, key=lambda name: (name[0].isupper(), name)):
        member = getattr(mtlab, name)
        if inspect.isfunction(member):
            yield from described(name, member, 2)
        elif inspect.isclass(member):
            yield f"## {name}"
            yield re.sub(rf"^{name}\(.*", "", inspect.cleandoc(member.__doc__ or ""))
            public = {key: own for key, own in vars(member).items() if key[0] != "_"}
            properties = [key for key, own in public.items() if inspect.isdatadescriptor(own)]
            if fields := dict.fromkeys([*inspect.get_annotations(member), *properties]):
                yield f"Attributes: {', '.join(f'`{field}`' for field in fields)}."
            for key, own in public.items():
                if inspect.isfunction(own):
                    yield from described(f"{name}.{key}", own, 3)


def pages():
    blocks = {"commands.md": commands_page(), "api.md": api_page()}
    return {
        name: "\n\n".join(filter(None, map(str.strip, own))) + "\n" for name, own in blocks.items()
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
