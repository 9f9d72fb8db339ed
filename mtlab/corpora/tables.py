"""The rows of CSV, TSV, xlsx and JSON Lines files."""

import csv
import json
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from mtlab.core.errors import MtlabError
from mtlab.text.files import PathLike, Text

_SEPARATORS = ("\t", ";", ",", "|")
_ROWS_TO_JUDGE = 200
_MOST_COLUMNS = 256
_MAX_UNPACKED_BYTES = 2 << 30
_QUOTED_CELL = re.compile(r'(?:^|(?<=\t))"((?:[^"]|"")*+)"(?=\t|$)', re.MULTILINE)


class Row(NamedTuple):
    line: int
    cells: list[str]


def delimited_rows(text: Text) -> list[Row]:
    lines, first = text.lines, 1
    if declared := re.fullmatch(r'"?sep=(.)"?', lines[0]):  # Excel's way to name the separator
        separator, lines, first = declared[1], lines[1:], 2
    else:
        separator = max(_SEPARATORS, key=lambda own: _evenness(lines, own))
    if separator == "\t" and not _is_quoted(lines):
        return [Row(number, line.split("\t")) for number, line in enumerate(lines, first)]
    reader, rows = _reader(lines, separator, strict=True), []
    start = first
    try:
        for cells in reader:
            rows.append(Row(start, cells))
            start = first + reader.line_num
    except csv.Error as error:
        raise MtlabError(
            f"{text.name}, line {start}: a quotation mark is out of place ({error}). "
            "Double the marks inside a quoted cell, or save the table with tabs."
        ) from None
    return rows


def json_rows(text: Text) -> list[Row]:
    """Objects such as `{"translation": {"ja": ..., "en": ...}}`, under a header of their keys."""
    records: dict[int, dict[str, Any]] = {}
    for number, line in enumerate(text.lines, 1):
        if line.strip():
            try:
                record = json.loads(line)
                inner = record.get("translation")
                records[number] = inner if isinstance(inner, dict) else record
                json.dumps(record, ensure_ascii=False).encode()  # half a surrogate pair is no text
            except (ValueError, AttributeError, RecursionError):
                raise MtlabError(
                    f"{text.name}, line {number}: expected one JSON object on each line."
                ) from None
    keys = list({key: None for record in records.values() for key in record})
    rows = (Row(n, [_cell(record.get(key)) for key in keys]) for n, record in records.items())
    return [Row(0, keys), *rows]


def sheets(path: PathLike) -> dict[str, list[Row]]:
    """The sheets of a workbook that hold anything, by name."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    def rows(sheet: Any) -> list[Row]:
        sheet.reset_dimensions()  # some writers record a wrong size
        found = [
            Row(number, [unescape(_cell(value)) for value in values[:_MOST_COLUMNS]])
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1)
            if any(value is not None for value in values)
        ]
        width = max((len(row.cells) for row in found), default=0)
        return [Row(line, cells + [""] * (width - len(cells))) for line, cells in found]

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise MtlabError(f"{path} unpacks to more than the limit of 2 GB. Save it as TSV.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(str(path), read_only=True, data_only=True)
            found = {sheet.title: rows(sheet) for sheet in book.worksheets}
            book.close()
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, SyntaxError) as error:
        raise MtlabError(f"{path} is not a readable xlsx workbook ({error}).") from None
    return {name: own for name, own in found.items() if own}


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _reader(lines: Sequence[str], separator: str, strict: bool = False) -> Any:
    whole_lines = (line.replace("\r", " ") + "\n" for line in lines)
    return csv.reader(whole_lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _evenness(lines: Sequence[str], separator: str) -> float:
    """The share of the first rows that the separator cuts into the same number of cells.

    Sentences hold no tabs, so a tab on most lines settles the matter.
    """
    head = list(islice(filter(str.strip, lines), _ROWS_TO_JUDGE))
    if separator == "\t" and 2 * sum("\t" in line for line in head) >= len(head):
        return 2.0
    try:
        widths = [len(cells) for cells in _reader(head, separator)]
    except csv.Error:
        return 0.0
    usual = max(Counter(width for width in widths if width > 1).values(), default=0)
    return usual / len(widths) if 2 * usual >= len(widths) > 0 else 0.0  # or it is punctuation


def _is_quoted(lines: Sequence[str]) -> bool:
    """Whether a TSV file's quotation marks are a spreadsheet's, or part of the sentences.

    A spreadsheet leaves no mark outside a quoted cell. It quotes either all text, or the cells
    that need it.
    """
    text = "\n".join(lines)
    cells, rest = _QUOTED_CELL.findall(text), _QUOTED_CELL.sub("", text)
    if not cells or '"' in rest or any("\t" in cell and "\n" in cell for cell in cells):
        return False
    quotes_all = not any(character.isalpha() for character in rest)
    return quotes_all or all(re.search(r'[",\n\t]', cell) for cell in cells)
