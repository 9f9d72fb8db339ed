"""Files of word links, and of gold links in their several layouts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.grouping import sort_keys
from mtlab.core.links import Link, Links
from mtlab.core.ragged import offsets_of
from mtlab.core.threads import chunks
from mtlab.text.files import Text, TextSource, read_text

_SURE, _ANY_MARK = "-", "-?pP"
_ITEM = re.compile(rf"(\d{{1,9}})([{_ANY_MARK}])(\d{{1,9}})")
_WPT_ROW = re.compile(r"\s*(\d{1,7})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SP]))?(?:\s+[\d.]+)?\s*")
_MAX_POSITION = 10_000
_LINES_AT_ONCE = 10_000


class Gold(NamedTuple):
    name: str
    sure: list[set[Link]]
    possible: list[set[Link]]  # includes the sure links

    @property
    def lowest(self) -> int:
        return min((min(link) for links in self.possible for link in links), default=0)

    def converted(self, one_based: bool, transposed: bool) -> "Gold":
        def convert(links: Iterable[Link]) -> set[Link]:
            shifted = ((i - one_based, j - one_based) for i, j in links)
            return {(j, i) if transposed else (i, j) for i, j in shifted}

        return Gold(self.name, list(map(convert, self.sure)), list(map(convert, self.possible)))


@dataclass(frozen=True)
class GoldFormat:
    """How a file of gold links is laid out."""

    one_based: bool = False
    transposed: bool = False  # target first
    wpt: bool = False  # rows of `sentence source target [S|P]`, one-based
    skip: int | None = None  # lines of links before the gold's first; None means all but its last


def read_links(source: TextSource, encoding: str = "utf-8") -> Links:
    """Lines of zero-based `i-j` items."""
    text = read_text(source, encoding, "the links")
    return _parse_items(text, _ANY_MARK)


def read_gold(source: TextSource, form: GoldFormat, encoding: str = "utf-8") -> Gold:
    """`i-j` is a sure link, and `i?j` or `ipj` a possible one."""
    text = read_text(source, encoding, "the gold links")
    gold = _parse_wpt(text) if form.wpt else _parse_gold(text)
    if not any(gold.possible):
        raise MtlabError(f"{text.name} holds no links.")
    if form.one_based and not form.wpt and gold.lowest == 0:
        raise MtlabError(f"{text.name} has a position 0, so it is not one-based. Drop --one-based.")
    return gold.converted(form.one_based or form.wpt, form.transposed)


def _parse_gold(text: Text) -> Gold:
    sure, possible = (
        [set(links.pair(number)) for number in range(links.n_pairs)]
        for links in (_parse_items(text, _SURE), _parse_items(text, _ANY_MARK))
    )
    return Gold(text.name, sure, possible)


def _parse_items(text: Text, marks: str) -> Links:
    """The items with these marks. Few are distinct, and each is parsed once."""
    code_of = _Codes(text, marks).__getitem__
    parts = [Links.of([])]
    for start, end in chunks(len(text.lines), _LINES_AT_ONCE):
        rows = list(map(str.split, text.lines[start:end]))
        codes = np.fromiter(map(code_of, chain.from_iterable(rows)), np.int64)
        lines = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        keys = (lines << 32 | codes)[codes >= 0]
        order, is_first = sort_keys(keys)
        lines, codes = np.divmod(keys[order[is_first]], 1 << 32)
        positions = np.column_stack(np.divmod(codes, 1 << 16)).astype(np.int32)
        parts.append(Links(positions, offsets_of(np.bincount(lines, minlength=len(rows)))))
    return Links.concatenate(parts)


class _Codes(dict[str, int]):
    """Each item's i << 16 | j, or -1 if it has another mark."""

    def __init__(self, text: Text, marks: str) -> None:
        self._text, self._marks = text, marks

    def __missing__(self, item: str) -> int:
        match = _ITEM.fullmatch(item)
        if match is None or max(int(match[1]), int(match[3])) > _MAX_POSITION:
            name, lines = self._text
            number = next(n for n, line in enumerate(lines) if item in line.split())
            is_wpt = bool(_WPT_ROW.fullmatch(lines[number]))
            hint = " For gold in WPT's columns, add --wpt." * is_wpt
            raise MtlabError(
                f"{name}, line {number + 1}: expected links such as 0-1, found {item[:20]!r}.{hint}"
            )
        code = int(match[1]) << 16 | int(match[3])
        return self.setdefault(item, code if match[2] in self._marks else -1)


def _parse_wpt(text: Text) -> Gold:
    rows = []
    for number, line in enumerate(text.lines, 1):
        if match := _WPT_ROW.fullmatch(line):
            rows.append((int(match[1]), (int(match[2]), int(match[3])), match[4] != "P"))
        elif line.strip():
            raise MtlabError(f"{text.name}, line {number}: expected a row such as '7 1 2 S'.")
    sentences = [sentence for sentence, _, _ in rows]
    first = min(sentences, default=1)
    count = max(sentences, default=0) - first + 1
    gold = Gold(text.name, [set() for _ in range(count)], [set() for _ in range(count)])
    for sentence, link, is_sure in rows:
        if 0 not in link:  # position 0 is NULL
            gold.possible[sentence - first].add(link)
            if is_sure:
                gold.sure[sentence - first].add(link)
    return gold
