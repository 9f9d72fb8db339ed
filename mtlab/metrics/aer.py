"""Alignment error rate (Och and Ney 2003), and the files that hold links."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.links import Link, Links
from mtlab.core.progress import counted
from mtlab.text.files import Text, TextSource, read_text

_ITEM = re.compile(r"(\d{1,9})([-?pP])(\d{1,9})")
_WPT_ROW = re.compile(r"\s*(\d{1,7})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SP]))?(?:\s+[\d.]+)?\s*")
_MAX_POSITION = 10_000
_MOST_BLANK_LINES = 10
_LINKS_TO_SUSPECT = 20


class Gold(NamedTuple):
    name: str
    sure: list[set[Link]]
    possible: list[set[Link]]  # includes the sure links


@dataclass(frozen=True)
class GoldFormat:
    one_based: bool = False
    transposed: bool = False  # target first
    wpt: bool = False  # rows of `sentence source target [S|P]`, one-based
    skip: int | None = None  # lines of links before the gold's first; None means all but its last


@dataclass(frozen=True)
class AlignmentScore:
    """In percent."""

    aer: float
    precision: float
    recall: float
    f1: float
    pairs: int

    def __str__(self) -> str:
        return (
            f"AER {self.aer:.2f}, precision {self.precision:.2f}, recall {self.recall:.2f}, "
            f"F1 {self.f1:.2f} on {counted(self.pairs, 'pair')}"
        )


def read_links(source: TextSource, encoding: str = "utf-8") -> Links:
    """Lines of zero-based `i-j` items."""
    return Links.of(_parse_items(read_text(source, encoding, "the links")).possible)


def read_gold(source: TextSource, form: GoldFormat, encoding: str = "utf-8") -> Gold:
    """`i-j` is a sure link, and `i?j` or `ipj` a possible one."""
    text = read_text(source, encoding, "the gold links")
    gold = _parse_wpt(text) if form.wpt else _parse_items(text)
    if not any(gold.possible):
        raise MtlabError(f"{text.name} holds no links.")
    if form.one_based and not form.wpt and _lowest(gold) == 0:
        raise MtlabError(f"{text.name} has a position 0, so it is not one-based. Drop --one-based.")
    return _converted(gold, form.one_based or form.wpt, form.transposed)


def score_links(gold: Gold, links: Links, skip: int | None = None) -> AlignmentScore:
    """Gold for fewer pairs than there are covers the last ones, or those after `skip`."""
    n_gold = len(gold.sure) - _count_empty(reversed(gold.possible))
    if (skip or 0) + n_gold > links.n_pairs:
        raise MtlabError(
            f"{gold.name} covers {counted(n_gold, 'pair')} but the links have only "
            f"{max(links.n_pairs - (skip or 0), 0):,}. Align the text that the gold belongs to."
        )

    def proposed(first: int) -> list[set[Link]]:
        return [
            set(links.pair(n)) for n in range(first, min(first + len(gold.sure), links.n_pairs))
        ]

    if skip is None:
        # An empty last line is a pair without links, or no pair. The wrong reading shifts every
        # sentence, so its score cannot be mistaken for the right one's.
        slack = len(gold.sure) - n_gold + _count_empty(np.diff(links.offsets)[::-1])
        last = links.n_pairs - n_gold
        starts = range(max(last - min(slack, _MOST_BLANK_LINES), 0), last + 1)
        skip = min(starts, key=lambda first: _score(gold, proposed(first)).aer)
    own = proposed(skip)
    result = _score(gold, own)
    readings = {
        "puts the target first. Add or drop --transposed": _score(
            _converted(gold, False, True), own
        ),
        "covers the first pairs. Add --skip 0": _score(gold, proposed(0)),
    }
    if _lowest(gold) > 0:
        readings["counts from 1. Add --one-based"] = _score(_converted(gold, True, False), own)
        both = "counts from 1 and puts the target first. Add --one-based --transposed"
        readings[both] = _score(_converted(gold, True, True), own)
    suspicion, other = min(readings.items(), key=lambda reading: reading[1].aer)
    if sum(map(len, own)) >= _LINKS_TO_SUSPECT and other.aer < 0.8 * result.aer - 5:
        raise MtlabError(
            f"{gold.name} probably {suspicion}: AER would be {other.aer:.1f}, not {result.aer:.1f}."
        )
    return result


def aer(
    gold: TextSource,
    links: TextSource | Links,
    form: GoldFormat | None = None,
    encoding: str = "utf-8",
) -> AlignmentScore:
    """Score links against gold links."""
    form = form or GoldFormat()
    if not isinstance(links, Links):
        links = read_links(links, encoding)
    return score_links(read_gold(gold, form, encoding), links, form.skip)


def _score(gold: Gold, proposed: list[set[Link]]) -> AlignmentScore:
    n_proposed, n_sure = sum(map(len, proposed)), sum(map(len, gold.sure))
    sure = sum(len(a & s) for a, s in zip(proposed, gold.sure, strict=False))
    possible = sum(len(a & p) for a, p in zip(proposed, gold.possible, strict=False))
    precision, recall = 100 * possible / max(n_proposed, 1), 100 * sure / max(n_sure, 1)
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    error = 100 * (1 - (sure + possible) / max(n_proposed + n_sure, 1))
    return AlignmentScore(error, precision, recall, f1, len(proposed))


def _count_empty(rows: Iterable[object]) -> int:
    """At the start."""
    return len(list(takewhile(operator.not_, rows)))


def _lowest(gold: Gold) -> int:
    return min((min(link) for links in gold.possible for link in links), default=0)


def _converted(gold: Gold, one_based: bool, transposed: bool) -> Gold:
    def convert(links: Iterable[Link]) -> set[Link]:
        shifted = ((i - one_based, j - one_based) for i, j in links)
        return {(j, i) if transposed else (i, j) for i, j in shifted}

    return Gold(gold.name, list(map(convert, gold.sure)), list(map(convert, gold.possible)))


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
