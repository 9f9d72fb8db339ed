"""Alignment error rate (Och and Ney 2003)."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.links import Link, Links
from mtlab.core.progress import counted
from mtlab.text.files import TextSource
from mtlab.text.link_files import Gold, GoldFormat, read_gold, read_links

_MOST_BLANK_LINES = 10
_LINKS_TO_SUSPECT = 20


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
        "puts the target first. Add or drop --transposed": _score(gold.converted(False, True), own),
        "covers the first pairs. Add --skip 0": _score(gold, proposed(0)),
    }
    if gold.lowest > 0:
        readings["counts from 1. Add --one-based"] = _score(gold.converted(True, False), own)
        both = "counts from 1 and puts the target first. Add --one-based --transposed"
        readings[both] = _score(gold.converted(True, True), own)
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
