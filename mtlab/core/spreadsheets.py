"""Rows for a spreadsheet, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Iterator


def delimited_lines(rows: Iterable[Iterable[object]], separator: str) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets a leading `'`."""

    def as_text(cell: object) -> object:
        is_formula = isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@\t\r"
        return f"'{cell}" if is_formula else cell

    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(map(as_text, row))
        yield line.getvalue().removesuffix("\r\n")
