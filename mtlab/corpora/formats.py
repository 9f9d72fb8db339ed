"""Sentence pairs from files in any of the formats that mtlab knows."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mtlab.core.errors import MtlabError
from mtlab.corpora import tables
from mtlab.corpora.columns import find_header, pairs_in
from mtlab.corpora.halves import joined, matched, suffix_of
from mtlab.corpora.languages import side_named
from mtlab.corpora.markup import is_reversed, xml_pairs
from mtlab.corpora.numbered import is_numbered, is_sgml
from mtlab.corpora.pairs import Pair, Request
from mtlab.text.files import (
    PathLike,
    Text,
    read_blocks,
    read_text,
    split_pairs,
    stream,
)

_BOTH_SIDES = {"tmx", "xml", "xlsx", "xlsm", "csv", "tsv", "jsonl", "json", "ndjson"}
_LINES_TO_JUDGE = 200


def read_pairs(paths: Sequence[PathLike], request: Request) -> list[Pair]:
    """Files that each hold both languages, or files of one language each, taken two by two."""
    pairs: list[Pair] = []
    files = [path for path in _files_under(paths) if Path(path).suffix != ".wa"]  # WPT's links
    halves = []
    for path in files:
        if suffix_of(path) in ("xlsx", "xlsm"):
            pairs += _workbook_pairs(path, request)
        elif suffix_of(path) in ("tmx", "xml") and not is_sgml(_head(path)):
            pairs += xml_pairs(path, request)
        else:
            text = read_text(path, request.encoding or _own_encoding(path))
            if _is_one_side(text, request, is_alone=len(files) == 1):
                halves.append(text)
            elif any(map(str.strip, text.lines)):
                pairs += _text_pairs(text, request)
    for source, target in matched(halves, request):
        pairs += joined(source, target)
    return pairs


def tanaka_pairs(text: Text, request: Request) -> Iterator[Pair]:
    is_swapped = is_reversed(("ja", "en"), request, text.name)
    for number, line in enumerate(text.lines, 1):
        if line.startswith("A: "):
            japanese, _, english = re.sub(r"#ID=\S*\s*$", "", line[3:]).partition("\t")
            sides = japanese, english
            yield Pair.of(sides[is_swapped], sides[not is_swapped], text.name, number)


def _files_under(paths: Sequence[PathLike]) -> Iterator[str]:
    for path in map(Path, paths):
        if path.is_dir():
            yield from _files_under(sorted(p for p in path.iterdir() if p.name[0] != "."))
        elif path.exists() or str(path) == "-":
            yield str(path)
        else:
            raise MtlabError(f"{path}: no such file. Check the path.")


def _head(path: str) -> str:
    """The first lines, for their ASCII markup only."""
    try:
        return "\n".join(next(read_blocks(path, "latin-1"), [])[:10])
    except MtlabError:  # UTF-16, or XML on one long line: the real reader will judge
        return ""


def _own_encoding(path: str) -> str:
    """WPT files are published in Latin-1."""
    if not Path(path).is_file() or not _head(path).startswith("<s snum="):
        return "utf-8"
    if re.search("[\xc2\xc3][\x80-\xbf]", "".join(read_text(path, "latin-1").lines)):
        raise MtlabError(f"{path} is WPT text, but seems not to be Latin-1. Give --encoding utf-8.")
    return "latin-1"


def _is_one_side(text: Text, request: Request, is_alone: bool) -> bool:
    head = [line for line in text.lines[:_LINES_TO_JUDGE] if line.strip()]
    if is_numbered(text):
        return True
    if is_alone or suffix_of(text.name) in _BOTH_SIDES or _is_tanaka(text):
        return False
    separated = sum("\t" in line or "|||" in line for line in head)
    is_named = side_named(suffix_of(text.name), request.languages) is not None
    return is_named or 2 * separated <= len(head)


def _is_tanaka(text: Text) -> bool:
    return any(line.startswith("A: ") and "#ID=" in line for line in text.lines[:10])


def _text_pairs(text: Text, request: Request) -> list[Pair]:
    head = [line for line in text.lines[:_LINES_TO_JUDGE] if line.strip()] or [""]
    if _is_tanaka(text):
        return list(tanaka_pairs(text, request))
    if suffix_of(text.name) in ("jsonl", "json", "ndjson") or head[0].lstrip().startswith('{"'):
        return pairs_in(tables.json_rows(text), text.name, request)
    tabs, bars = (sum(mark in line for line in head) for mark in ("\t", "|||"))
    if bars > tabs and 2 * bars >= len(head):
        (sides,) = split_pairs(stream(text))
        return list(joined(*(Text(text.name, side) for side in sides)))
    return pairs_in(tables.delimited_rows(text), text.name, request)


def _workbook_pairs(path: str, request: Request) -> list[Pair]:
    sheets = tables.sheets(path)
    names = [request.sheet] if request.sheet else list(sheets)
    if len(names) > 1:
        names = [name for name in names if find_header(sheets[name], request) is not None]
    if len(names) != 1 or names[0] not in sheets:
        held = ", ".join(sheets) or "none"
        raise MtlabError(f"{path} has these sheets with text: {held}. Choose one with --sheet.")
    return pairs_in(sheets[names[0]], path, request)
