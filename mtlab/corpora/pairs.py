"""What every reader of a corpus format gives and takes."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mtlab.core.errors import MtlabError
from mtlab.core.vocab import split_tokens
from mtlab.text.files import MAX_LINE_CHARACTERS


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int

    @staticmethod
    def of(source: str, target: str, file: str, line: int) -> "Pair":
        """Each side on one line, with single spaces between its words."""
        if max(len(source), len(target)) > MAX_LINE_CHARACTERS:
            raise MtlabError(
                f"{file}, line {line}: longer than the limit of {MAX_LINE_CHARACTERS:,} "
                "characters. Give one sentence in each pair."
            )
        return Pair(_one_line(source), _one_line(target), file, line)


@dataclass(frozen=True)
class Request:
    """What the user said about the files."""

    languages: tuple[str, str]
    columns: Sequence[str] = ()  # source and target: by number from 1, by header, or by TMX code
    header: bool = False
    sheet: str | None = None
    encoding: str | None = None  # None: UTF-8, or what the format itself lays down


def _one_line(text: str) -> str:
    if not text.isprintable():
        for mark in "\t\n\r\0":
            text = text.replace(mark, " ")
    if "  " in text:
        text = " ".join(split_tokens(text))
    return unicodedata.normalize("NFC", text.strip(" "))
