"""Lines out of files. Every command reads text through here."""

import codecs
import lzma
import os
import sys
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from xopen import xopen

from mtlab.core.errors import MtlabError
from mtlab.core.progress import counted

MAX_LINE_CHARACTERS = 100_000
STANDARD_STREAM = "-"
_BLOCK_BYTES = 1 << 21

PathLike = str | os.PathLike[str]


class Text(NamedTuple):
    """Lines, and what to call them in a message."""

    name: str
    lines: list[str]


class Stream(NamedTuple):
    """A text that is read a block of lines at a time."""

    name: str
    blocks: Iterator[list[str]]


TextSource = PathLike | Sequence[str] | Text
"""A file's path, or the lines themselves."""


def read_text(source: TextSource, encoding: str = "utf-8", role: str = "the text") -> Text:
    if isinstance(source, Text):
        return source
    if isinstance(source, str | os.PathLike):
        return Text(_name_of(source), list(chain.from_iterable(read_blocks(source, encoding))))
    lines = [unicodedata.normalize("NFC", line.rstrip("\r\n")) for line in source]
    _refuse_long_lines(lines, role, 1)
    for number, line in enumerate(lines, 1):
        if "\n" in line:
            raise MtlabError(f"{role}, item {number}: holds a line break. Give one line per item.")
    return Text(role, lines)


def read_blocks(path: PathLike, encoding: str = "utf-8") -> Iterator[list[str]]:
    """The lines of a file in NFC, as many at a time as have arrived. Only `\\n` ends a line."""
    name, number, rest = _name_of(path), 1, ""
    for text in _decoded(path, encoding):
        text = rest + text
        if number == 1:
            text = text.removeprefix("\ufeff")
        whole, line_end, rest = text.rpartition("\n")
        lines = _cleaned(whole) if line_end else []
        if number == 1 and not lines and len(rest) > MAX_LINE_CHARACTERS:
            _refuse_carriage_returns(rest, name)
        _refuse_long_lines([*lines, rest], name, number)
        if lines:
            yield lines
        number += len(lines)
    if rest:
        if number == 1:
            _refuse_carriage_returns(rest, name)
        yield _cleaned(rest)


def stream(source: TextSource, encoding: str = "utf-8", role: str = "the text") -> Stream:
    if isinstance(source, str | os.PathLike):
        return Stream(_name_of(source), read_blocks(source, encoding))
    name, lines = read_text(source, role=role)
    return Stream(name, iter([lines] if lines else []))


def in_step(*streams: Stream) -> Iterator[list[list[str]]]:
    """Equally long blocks of texts that must be line-parallel, but for blank lines at the end."""
    waiting: list[list[str]] = [[] for _ in streams]
    done = 0
    while True:
        waiting = [own or next(s.blocks, []) for own, s in zip(waiting, streams, strict=True)]
        if not (size := min(map(len, waiting))):
            break
        yield [own[:size] for own in waiting]
        waiting, done = [own[size:] for own in waiting], done + size
    for own, (name, blocks) in zip(waiting, streams, strict=True):
        surplus = [bool(line.strip()) for line in chain(own, chain.from_iterable(blocks))]
        if any(surplus):
            raise MtlabError(
                f"{name} has {counted(done + len(surplus), 'line')} but "
                f"{streams[waiting.index([])].name} has {done:,}. They must match line by line."
            )


def read_parallel(*streams: Stream) -> list[Text]:
    texts = [Text(name, []) for name, _ in streams]
    for blocks in in_step(*streams):
        for text, block in zip(texts, blocks, strict=True):
            text.lines.extend(block)
    return texts


def split_pairs(text: Stream) -> Iterator[list[list[str]]]:
    """The two sides of lines that are `source ||| target` or tab-separated, block by block."""
    separator, number = "", 0
    for block in text.blocks:
        if not separator:
            tabs, bars = (sum(mark in line for line in block) for mark in ("\t", "|||"))
            separator = "\t" if tabs >= max(bars, 1) else " ||| "
        sources, targets = [], []
        for line in block:
            number += 1
            sides = f" {line} ".split(separator) if line.strip() else ["", ""]
            if len(sides) < 2 or "".join(sides[2:]).strip():  # spreadsheets add empty columns
                raise MtlabError(
                    f"{text.name}, line {number}: expected one tab or one ||| "
                    f"between source and target, found {len(sides) - 1}. "
                    "Mend the line, or give the two languages as two files."
                )
            sources.append(sides[0].strip(" "))
            targets.append(sides[1].strip(" "))
        yield [sources, targets]


def _name_of(path: PathLike) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def _decoded(path: PathLike, encoding: str) -> Iterator[str]:
    name, lines_read = _name_of(path), 0
    try:
        "".encode(encoding)
    except LookupError:
        raise MtlabError(f"Unknown --encoding {encoding}. Try utf-8, cp932 or latin-1.") from None
    decoder = codecs.getincrementaldecoder(encoding)()

    def wrong_encoding(text_before: str) -> MtlabError:
        line = lines_read + text_before.count("\n") + 1
        return MtlabError(
            f"{name}, line {line}: this is not {encoding} text. "
            "Name its encoding with --encoding, such as cp932, latin-1 or utf-16."
        )

    for block in chain(_byte_blocks(path), [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            raise wrong_encoding(error.object[: error.start].decode(encoding, "ignore")) from None
        except UnicodeError:
            raise wrong_encoding("") from None
        if "\0" in text:  # UTF-16 without a byte order mark can be valid UTF-8
            raise wrong_encoding(text.partition("\0")[0])
        lines_read += text.count("\n")
        yield text


def _byte_blocks(path: PathLike) -> Iterator[bytes]:
    try:
        source = sys.stdin.buffer if path == STANDARD_STREAM else path
        with cast(BufferedIOBase, xopen(source, "rb", threads=0)) as file:
            # From a pipe, take what has arrived, so that each line gets its answer at once.
            read = file.read if Path(path).is_file() else file.read1
            while block := read(_BLOCK_BYTES):
                yield block
    except FileNotFoundError:
        raise MtlabError(f"{_name_of(path)}: no such file. Check the path.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise MtlabError(f"{_name_of(path)} cannot be read: {reason}.") from None


def _cleaned(text: str) -> list[str]:
    lines = unicodedata.normalize("NFC", text).split("\n")
    return [line.rstrip("\r") for line in lines] if "\r" in text else lines


def _refuse_long_lines(lines: list[str], name: str, first_number: int) -> None:
    if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
        index = next(i for i, line in enumerate(lines) if len(line) > MAX_LINE_CHARACTERS)
        raise MtlabError(
            f"{name}, line {first_number + index}: longer than the limit of "
            f"{MAX_LINE_CHARACTERS:,} characters. Put one sentence on each line."
        )


def _refuse_carriage_returns(only_line: str, name: str) -> None:
    if "\r" in only_line.rstrip("\r"):
        raise MtlabError(
            f"{name} ends its lines with carriage returns (\\r) alone. "
            "Save it with Unix or Windows line ends."
        )
