"""Files of word links, and of gold links in their several layouts."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.links import Links, link_code
from mtlab.core.threads import chunks
from mtlab.text.files import Text, TextSource, read_text

_SURE, _ANY_MARK = "-", "-?pP"
_ITEM = re.compile(rf"(\d{{1,9}})([{_ANY_MARK}])(\d{{1,9}})")
_WPT_ROW = re.compile(r"\s*(\d{1,7})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SP]))?(?:\s+[\d.]+)?\s*")
_MAX_POSITION = 10_000
_LINES_AT_ONCE = 10_000


class Gold(NamedTuple):
    name: str
    sure: Links
    possible: Links  # includes the sure links

    @property
    def counts_from_zero(self) -> bool:
        return not self.possible.positions.all()

    def converted(self, one_based: bool, transposed: bool) -> "Gold":
        def convert(links: Links) -> Links:
            moved = Links(links.positions[:, :: -1 if transposed else 1] - one_based, links.offsets)
            return Links.from_codes(moved.pair_numbers(), moved.codes(), moved.n_pairs)

        return Gold(self.name, convert(self.sure), convert(self.possible))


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
    if form.wpt:
        gold = _parse_wpt(text)
    else:
        gold = Gold(text.name, _parse_items(text, _SURE), _parse_items(text, _ANY_MARK))
    if len(gold.possible.positions) == 0:
        raise MtlabError(f"{text.name} holds no links.")
    if form.one_based and gold.counts_from_zero:
        raise MtlabError(f"{text.name} has a position 0, so it is not one-based. Drop --one-based.")
    return gold.converted(form.one_based or form.wpt, form.transposed)


def _parse_items(text: Text, marks: str) -> Links:
    """The items with these marks. Few are distinct, and each is parsed once."""
    code_of = _Codes(text, marks).__getitem__
    parts = [Links.of([])]
    for start, end in chunks(len(text.lines), _LINES_AT_ONCE):
        rows = list(map(str.split, text.lines[start:end]))
        codes = np.fromiter(map(code_of, chain.from_iterable(rows)), np.int64)
        lines = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        parts.append(Links.from_codes(lines[codes >= 0], codes[codes >= 0], len(rows)))
    return Links.concatenate(parts)


class _Codes(dict[str, int]):
    """Each item's `link_code`, or -1 if it has another mark."""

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
        code = link_code(int(match[1]), int(match[3]))
        return self.setdefault(item, code if match[2] in self._marks else -1)


def _parse_wpt(text: Text) -> Gold:
    rows = []
    for number, line in enumerate(text.lines, 1):
        match = _WPT_ROW.fullmatch(line)
        if match and max(int(match[2]), int(match[3])) <= _MAX_POSITION:
            rows.append((*map(int, match.group(1, 2, 3)), match[4] != "P"))
        elif line.strip():
            raise MtlabError(f"{text.name}, line {number}: expected a row such as '7 1 2 S'.")
    sentences, source, target, is_sure = np.array(rows, np.int64).reshape(-1, 4).T
    pairs = sentences - min(sentences, default=0)
    is_link = (source > 0) & (target > 0)  # position 0 is NULL
    sure, possible = (
        Links.from_codes(pairs[own], link_code(source, target)[own], pairs.max(initial=0) + 1)
        for own in (is_link & (is_sure > 0), is_link)
    )
    return Gold(text.name, sure, possible)
