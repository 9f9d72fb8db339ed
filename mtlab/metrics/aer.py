"""Alignment error rate (Och and Ney 2003)."""

from dataclasses import dataclass

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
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
    n_gold = gold.possible.n_pairs - _empty_at_end(gold.possible)
    if (skip or 0) + n_gold > links.n_pairs:
        raise MtlabError(
            f"{gold.name} covers {counted(n_gold, 'pair')} but the links have only "
            f"{max(links.n_pairs - (skip or 0), 0):,}. Align the text that the gold belongs to."
        )

    def proposed(first: int) -> Links:
        return links.slice(first, first + gold.possible.n_pairs)

    if skip is None:
        # An empty last line is a pair without links, or no pair. The wrong reading shifts every
        # sentence, so its score cannot be mistaken for the right one's.
        slack = gold.possible.n_pairs - n_gold + _empty_at_end(links)
        last = links.n_pairs - n_gold
        starts = range(max(last - min(slack, _MOST_BLANK_LINES), 0), last + 1)
        skip = min(starts, key=lambda first: _score(gold, proposed(first)).aer)
    own = proposed(skip)
    result = _score(gold, own)
    readings = {
        "puts the target first. Add or drop --transposed": _score(gold.converted(False, True), own),
        "covers the first pairs. Add --skip 0": _score(gold, proposed(0)),
    }
    if not gold.counts_from_zero:
        readings["counts from 1. Add --one-based"] = _score(gold.converted(True, False), own)
        both = "counts from 1 and puts the target first. Add --one-based --transposed"
        readings[both] = _score(gold.converted(True, True), own)
    suspicion, other = min(readings.items(), key=lambda reading: reading[1].aer)
    if len(own.positions) >= _LINKS_TO_SUSPECT and other.aer < 0.8 * result.aer - 5:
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


def _score(gold: Gold, proposed: Links) -> AlignmentScore:
    n_proposed, n_sure = len(proposed.positions), len(gold.sure.positions)
    sure, possible = proposed.count_shared(gold.sure), proposed.count_shared(gold.possible)
    precision, recall = 100 * possible / max(n_proposed, 1), 100 * sure / max(n_sure, 1)
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    error = 100 * (1 - (sure + possible) / max(n_proposed + n_sure, 1))
    return AlignmentScore(error, precision, recall, f1, proposed.n_pairs)


def _empty_at_end(links: Links) -> int:
    """How many of the last pairs have no link."""
    return int(np.count_nonzero(links.offsets[:-1] == links.offsets[-1]))
