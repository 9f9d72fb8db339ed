"""Sentence pairs from files in any of the formats that mtlab knows."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.corpora import tables
from mtlab.corpora.columns import find_header, pairs_in
from mtlab.corpora.languages import side_named
from mtlab.corpora.markup import is_reversed, xml_pairs
from mtlab.corpora.pairs import Pair, Request
from mtlab.text.files import PathLike, Stream, Text, read_blocks, read_parallel, read_text, stream

_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")
_BOTH_SIDES = {"tmx", "xml", "xlsx", "xlsm", "csv", "tsv", "jsonl", "json", "ndjson"}
_WPT_LANGUAGES = {"e": "en", "f": "fr"}
_WPT_LINE = re.compile(r"<s snum=(\d+)>(.*)</s>\s*")
_SGML_TAG = re.compile(r"<doc\b([^>]*)>|<seg\s+id=\W?(\w+)[^>]*>(.*?)</seg>", re.I | re.S)
_SGML_SET = re.compile(r"<(srcset|refset|tstset)\b", re.I)
_LINES_TO_JUDGE = 200


def read_pairs(paths: Sequence[PathLike], request: Request) -> list[Pair]:
    """Files that each hold both languages, or files of one language each, taken two by two."""
    pairs: list[Pair] = []
    halves = []
    for path in _files_under(paths):
        if Path(path).suffix == ".wa":  # WPT's gold links
            continue
        if _suffix(path) in ("xlsx", "xlsm"):
            pairs += _workbook_pairs(path, request)
        elif _suffix(path) in ("tmx", "xml") and not _is_sgml(path):
            pairs += xml_pairs(path, request)
        else:
            text = read_text(path, request.encoding or _own_encoding(path))
            if _is_one_side(text, request, is_alone=len(paths) == 1 and Path(paths[0]).is_file()):
                halves.append(text)
            elif any(map(str.strip, text.lines)):
                pairs += _text_pairs(text, request)
    for source, target in _matched(halves, request):
        pairs += _joined(source, target)
    return pairs


def tanaka_pairs(text: Text, request: Request) -> Iterator[Pair]:
    is_swapped = is_reversed(("ja", "en"), request, text.name)
    for number, line in enumerate(text.lines, 1):
        if line.startswith("A: "):
            japanese, _, english = re.sub(r"#ID=\S*\s*$", "", line[3:]).partition("\t")
            sides = japanese, english
            yield Pair.of(sides[is_swapped], sides[not is_swapped], text.name, number)


def wpt_sentences(text: Text) -> dict[tuple[str, str], tuple[str, int]]:
    """By number: the sentence and its line."""
    found = {}
    for number, line in enumerate(text.lines, 1):
        if match := _WPT_LINE.fullmatch(line):
            found["", str(int(match[1]))] = match[2], number
        elif line.strip():
            raise MtlabError(f"{text.name}, line {number}: expected <s snum=N> ... </s>.")
    return found


def _files_under(paths: Sequence[PathLike]) -> Iterator[str]:
    for path in map(Path, paths):
        if path.is_dir():
            yield from _files_under(sorted(p for p in path.iterdir() if p.name[0] != "."))
        elif path.exists() or str(path) == "-":
            yield str(path)
        else:
            raise MtlabError(f"{path}: no such file. Check the path.")


def _suffix(path: str) -> str:
    return Path(_COMPRESSION.sub("", path)).suffix[1:].lower()


def _head(path: str) -> str:
    """The first lines, for their ASCII markup only."""
    try:
        return "\n".join(next(read_blocks(path, "latin-1"), [])[:10])
    except MtlabError:  # UTF-16, or XML on one long line: the real reader will judge
        return ""


def _is_sgml(path: str) -> bool:
    return bool(_SGML_SET.search(_head(path)))


def _own_encoding(path: str) -> str:
    """WPT files are published in Latin-1."""
    if not Path(path).is_file() or not _head(path).startswith("<s snum="):
        return "utf-8"
    if re.search("[\xc2\xc3][\x80-\xbf]", "".join(read_text(path, "latin-1").lines)):
        raise MtlabError(f"{path} is WPT text, but seems not to be Latin-1. Give --encoding utf-8.")
    return "latin-1"


def _is_one_side(text: Text, request: Request, is_alone: bool) -> bool:
    head = [line for line in text.lines[:_LINES_TO_JUDGE] if line.strip()]
    if _SGML_SET.search("".join(head[:10])) or (head and _WPT_LINE.fullmatch(head[0])):
        return True
    if is_alone or _suffix(text.name) in _BOTH_SIDES or _is_tanaka(text):
        return False
    separated = sum("\t" in line or "|||" in line for line in head)
    return _side_of(text, request) is not None or 2 * separated <= len(head)


def _is_tanaka(text: Text) -> bool:
    return any(line.startswith("A: ") and "#ID=" in line for line in text.lines[:10])


def _text_pairs(text: Text, request: Request) -> list[Pair]:
    head = [line for line in text.lines[:_LINES_TO_JUDGE] if line.strip()] or [""]
    if _is_tanaka(text):
        return list(tanaka_pairs(text, request))
    if _suffix(text.name) in ("jsonl", "json", "ndjson") or head[0].lstrip().startswith('{"'):
        return pairs_in(tables.json_rows(text), text.name, request)
    tabs, bars = (sum(mark in line for line in head) for mark in ("\t", "|||"))
    if bars > tabs and 2 * bars >= len(head):
        rows = [tables.Row(n, f" {s} ".split(" ||| ")) for n, s in enumerate(text.lines, 1)]
    else:
        rows = tables.delimited_rows(text)
    return pairs_in(rows, text.name, request)


def _workbook_pairs(path: str, request: Request) -> list[Pair]:
    sheets = tables.sheets(path)
    names = [request.sheet] if request.sheet else list(sheets)
    if len(names) > 1:
        names = [name for name in names if find_header(sheets[name], request) is not None]
    if len(names) != 1 or names[0] not in sheets:
        held = ", ".join(sheets) or "none"
        raise MtlabError(f"{path} has these sheets with text: {held}. Choose one with --sheet.")
    return pairs_in(sheets[names[0]], path, request)


def _side_of(text: Text, request: Request) -> int | None:
    """By the last part of the file's name that is one of the languages."""
    parts = Path(_COMPRESSION.sub("", text.name)).name.split(".")
    sides = (side_named(_WPT_LANGUAGES.get(part, part), request.languages) for part in parts[::-1])
    is_pair = [bool(re.fullmatch(r"[a-z]{2,3}-[a-z]{2,3}", part)) for part in parts[::-1]]
    return next(
        (s for s, skip in zip(sides, is_pair, strict=True) if s is not None and not skip), None
    )


def _matched(halves: list[Text], request: Request) -> Iterator[tuple[Text, Text]]:
    """Files that are not named for their languages go source first."""
    if len(halves) % 2:
        raise MtlabError(
            f"{halves[-1].name} seems to hold one language only. Give its translation too."
        )
    sides = [_side_of(text, request) for text in halves]
    if sides.count(0) == sides.count(1) == len(halves) / 2:
        sources, targets = (
            [t for t, s in zip(halves, sides, strict=True) if s == n] for n in (0, 1)
        )
        return zip(sources, targets, strict=True)
    if len(halves) > 2:
        raise MtlabError(
            f"It is not clear which of {progress.counted(len(halves), 'file')} belong together. "
            f"End their names in .{' and .'.join(request.languages)}, or import two at a time."
        )
    is_swapped = sides in ([1, None], [None, 0])
    return iter([(halves[is_swapped], halves[not is_swapped])])


def _joined(source: Text, target: Text) -> Iterator[Pair]:
    numbered = [_numbered_sentences(text) for text in (source, target)]
    if not any(numbered):
        streams: list[Stream] = [stream(source), stream(target)]
        sides = (text.lines for text in read_parallel(*streams))
        for number, (own, translation) in enumerate(zip(*sides, strict=True), 1):
            if own.strip() or translation.strip():
                yield Pair.of(own, translation, source.name, number)
        return
    for own, other, text in zip(numbered, numbered[::-1], (target, source), strict=True):
        for document, segment in own.keys() - other.keys():
            raise MtlabError(
                f"{text.name} lacks sentence {segment} {document and 'of ' + document}".rstrip()
                + ". The two files must hold the same sentences."
            )
    for key, (sentence, line) in numbered[0].items():
        yield Pair.of(sentence, numbered[1][key][0], source.name, line)


def _numbered_sentences(text: Text) -> dict[tuple[str, str], tuple[str, int]]:
    """Of WPT or SGML. The latter is rarely valid XML, so its tags are matched as text."""
    if _WPT_LINE.fullmatch(next(filter(str.strip, text.lines), "")):
        return wpt_sentences(text)
    found: dict[tuple[str, str], tuple[str, int]] = {}
    if _SGML_SET.search("".join(text.lines[:10])):
        whole, document, line, read = "\n".join(text.lines), "", 1, 0
        for tag in _SGML_TAG.finditer(whole):
            line, read = line + whole.count("\n", read, tag.start()), tag.start()
            if tag[2] is None:
                named = re.search(r"docid=[\"']?([^\"'\s]+)", tag[1], re.I)
                document = named[1] if named else document + "+"
            else:  # of several references, the first
                sentence = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), tag[3])
                found.setdefault((document, tag[2]), (sentence, line))
    return found
