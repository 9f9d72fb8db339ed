"""Files of word links, and of gold links in their several layouts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mtlab.core.errors import MtlabError
from mtlab.core.links import Link, Links
from mtlab.text.files import Text, TextSource, read_text

_ITEM = re.compile(r"(\d{1,9})([-?pP])(\d{1,9})")
_WPT_ROW = re.compile(r"\s*(\d{1,7})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SP]))?(?:\s+[\d.]+)?\s*")
_MAX_POSITION = 10_000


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
    one_based: bool = False
    transposed: bool = False  # target first
    wpt: bool = False  # rows of `sentence source target [S|P]`, one-based
    skip: int | None = None  # lines of links before the gold's first; None means all but its last


def read_links(source: TextSource, encoding: str = "utf-8") -> Links:
    """Lines of zero-based `i-j` items."""
    return Links.of(_parse_items(read_text(source, encoding, "the links")).possible)


def read_gold(source: TextSource, form: GoldFormat, encoding: str = "utf-8") -> Gold:
    """`i-j` is a sure link, and `i?j` or `ipj` a possible one."""
    text = read_text(source, encoding, "the gold links")
    gold = _parse_wpt(text) if form.wpt else _parse_items(text)
    if not any(gold.possible):
        raise MtlabError(f"{text.name} holds no links.")
    if form.one_based and not form.wpt and gold.lowest == 0:
        raise MtlabError(f"{text.name} has a position 0, so it is not one-based. Drop --one-based.")
    return gold.converted(form.one_based or form.wpt, form.transposed)


def _parse_items(text: Text) -> Gold:
    gold = Gold(text.name, [], [])
    for number, line in enumerate(text.lines, 1):
        gold.sure.append(set())
        gold.possible.append(set())
        for item in line.split():
            match = _ITEM.fullmatch(item)
            if match is None or max(int(match[1]), int(match[3])) > _MAX_POSITION:
                hint = " For gold in WPT's columns, add --wpt." * bool(_WPT_ROW.fullmatch(line))
                raise MtlabError(
                    f"{text.name}, line {number}: expected links such as 0-1, found "
                    f"{item[:20]!r}.{hint}"
                )
            link = int(match[1]), int(match[3])
            gold.possible[-1].add(link)
            if match[2] == "-":
                gold.sure[-1].add(link)
    return gold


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
