import click

from mtlab.cli.common import PATH, common, emit_as_ready


@click.command()
@click.option("--lang", help="Any language code. Default: ja or zh by script, otherwise en.")
@click.option("-i", "--input", "source", type=PATH, default="-", help="Default: stdin.")
@click.option("-o", "--output", type=PATH, help="Default: stdout.")
@click.option("--detokenize", "joining", is_flag=True, help="Join tokens into running text.")
@common
def command(
    lang: str | None, source: str, output: str | None, joining: bool, encoding: str
) -> None:
    """Case is kept. These are the tokens that training uses, before truecasing."""
    from mtlab.text.files import read_blocks
    from mtlab.text.scripts import unspaced_language
    from mtlab.text.tokenizers import detokenize, tokenize
    from mtlab.text.writing import refuse_overwriting

    def convert(lines: list[str]) -> list[str]:
        nonlocal lang
        if lang is None and any(map(str.strip, lines)):
            lang = unspaced_language(lines) or "en"
        return (detokenize if joining else tokenize)(lines, lang)

    refuse_overwriting(output, source)
    emit_as_ready(map(convert, read_blocks(source, encoding)), output)
