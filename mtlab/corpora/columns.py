"""Which two columns of a table hold the sentences."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.corpora.languages import code_of, language_named, looks_swapped, side_named
from mtlab.corpora.pairs import Pair, Request
from mtlab.corpora.tables import Row

_ROWS_ABOVE_A_HEADER = 10
_NO_SENTENCE = re.compile(r"[\W\d_]*|CC-BY.*")
_REMEDY = "Name the source and target with --columns, as in --columns 2,3"


def pairs_in(rows: Sequence[Row], name: str, request: Request) -> list[Pair]:
    rows = [row for row in rows if any(map(str.strip, row.cells))]
    if not rows:
        return []
    header = find_header(rows, request)
    if header is None:
        # Titles fill one cell. The table starts where a row fills more.
        start = next((n for n, row in enumerate(rows) if len(_filled(row)) > 1), None)
        if start is None:
            raise MtlabError(
                f"{name}, line {rows[0].line}: found one column only. Separate the languages "
                "with a tab or |||, or give them as two files."
            )
        is_title = start <= _ROWS_ABOVE_A_HEADER
        header = (start if is_title else 0) - (not request.header)
        if start and is_title:
            progress.note(f"{name}: took what stands above line {rows[start].line} as a title.")
    labels = rows[header].cells if header >= 0 else []
    body = [row for row in rows[header + 1 :] if row.cells != labels]  # joined files repeat them
    if not body:
        return []
    for row in (row for row in body if len(row.cells) == 1):
        raise MtlabError(
            f"{name}, line {row.line}: found no separator between source and target. "
            "Mend or delete the line."
        )
    chosen = _by_label(labels, request) or _by_number(body, name, request)
    if chosen:
        _refuse_overflow(body, labels, name)
    source, target = chosen or _by_content(body, name, request)
    return [Pair.of(_at(row, source), _at(row, target), name, row.line) for row in body]


def find_header(rows: Sequence[Row], request: Request) -> int | None:
    for number, row in enumerate(rows[:_ROWS_ABOVE_A_HEADER]):
        if _by_label(row.cells, request) or (
            _is_by_number(request) and _by_label(row.cells, Request(request.languages))
        ):
            return number
    return None


def _by_label(labels: Sequence[str], request: Request) -> tuple[int, int] | None:
    if request.columns:
        wanted = [column.strip().casefold() for column in request.columns]
        folded = [label.strip().casefold() for label in labels]
        sides = [wanted.index(label) if label in wanted else None for label in folded]
    else:
        sides = [side_named(label, request.languages) for label in labels]
    if sides.count(0) == sides.count(1) == 1 and not _is_by_number(request):
        return sides.index(0), sides.index(1)
    return None


def _is_by_number(request: Request) -> bool:
    return bool(request.columns) and all(column.strip().isdecimal() for column in request.columns)


def _by_number(body: Sequence[Row], name: str, request: Request) -> tuple[int, int] | None:
    if not request.columns:
        return None
    if not _is_by_number(request):
        raise MtlabError(f"{name} has no header with {' and '.join(request.columns)}. {_REMEDY}.")
    source, target = (int(column) - 1 for column in request.columns)
    width = max(len(row.cells) for row in body)
    if source == target or min(source, target) < 0 or max(source, target) >= width:
        raise MtlabError(f"--columns needs two different numbers from 1 to {width} for {name}.")
    return source, target


def _by_content(body: Sequence[Row], name: str, request: Request) -> tuple[int, int]:
    first = body[0]
    if any(_names_a_language(cell, request) for cell in first.cells) or first.line == 0:
        raise MtlabError(
            f"{name} has the columns {', '.join(_filled(first))}, and it is not clear which are "
            f"{' and '.join(request.languages)}. {_REMEDY} --header."
        )
    uses = Counter(
        n for row in body for n, cell in enumerate(row.cells) if not _NO_SENTENCE.fullmatch(cell)
    )
    columns = sorted(uses)
    if len(columns) != 2:
        rarest = min(columns, key=uses.__getitem__, default=0)
        line = next((row.line for row in body if _at(row, rarest).strip()), first.line)
        raise MtlabError(
            f"{name}, line {line}: expected text in two columns, found it in {len(columns)}. "
            f"Quote any cell that holds the separator. Or else: {_REMEDY}."
        )
    sides = ([_at(row, column) for row in body] for column in columns)
    if _at(first, 2).startswith("CC-BY"):  # ManyThings puts English first
        is_swapped = code_of(request.languages[1]) == "en"
    else:
        is_swapped = looks_swapped(next(sides), next(sides), request.languages)
    source, target = columns[::-1] if is_swapped else columns
    progress.note(
        f"{name} has no header that names the languages: took column {source + 1} as "
        f"{request.languages[0]} and {target + 1} as {request.languages[1]}. "
        "--columns and --header say otherwise."
    )
    return source, target


def _names_a_language(cell: str, request: Request) -> bool:
    is_ours = side_named(cell, request.languages) is not None
    return is_ours or language_named(cell, request.languages) is not None


def _refuse_overflow(body: Sequence[Row], labels: Sequence[str], name: str) -> None:
    """An unquoted separator in a sentence would move text into the wrong column."""
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    width = len(labels) if len(labels) > 1 else usual
    for row in body:
        if any(map(str.strip, row.cells[width:])):
            raise MtlabError(
                f"{name}, line {row.line}: found {len(row.cells)} cells, and the table has "
                f"{width} columns. Quote any cell that holds the separator."
            )


def _filled(row: Row) -> list[str]:
    return list(compress(row.cells, map(str.strip, row.cells)))


def _at(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""
