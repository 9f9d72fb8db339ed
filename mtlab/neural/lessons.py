"""Tokenised text, made ready for a network to learn from."""

import math
from typing import NamedTuple

import numpy as np

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.core.numbering import number_words
from mtlab.core.ragged import Ragged
from mtlab.neural.rare_words import with_pointers
from mtlab.neural.regime import Regime
from mtlab.neural.units import Units
from mtlab.text.corpus import Split

_MOST_UNITS_PER_WORD = 2


class Lessons(NamedTuple):
    regime: Regime
    units: tuple[Units, Units]
    source: Ragged
    target: Ragged
    dev: Split


def prepare(
    text: tuple[Split, Split],
    regime: Regime,
    known: tuple[Units, Units] | None = None,
    links: Links | None = None,
) -> Lessons:
    """From the training and the dev text. Units are learnt unless `known`. PosUnk needs `links`."""
    train, dev = text
    learn = Units.subwords if regime.vocabulary == "subwords" else Units.shortlist

    def side(lines: list[str], units: Units | None) -> tuple[Units, Ragged, Ragged]:
        words, text = number_words(lines)
        units = units or learn(words, text, regime.vocab_size)
        return units, units.encode_numbered(words, text), text

    # One side at a time: on a large vocabulary, SentencePiece takes over a gigabyte.
    with progress.task(f"Choosing {regime.vocabulary}"):
        units, (source, target), words = zip(*map(side, train, known or (None,) * 2), strict=True)
    if regime.unknown == "position":
        assert links is not None
        pointing, target = with_pointers(units[1], target, links)
        units = units[0], pointing
    in_words = np.maximum(words[0].lengths, words[1].lengths)
    in_units = np.maximum(source.lengths, target.lengths)
    limit = regime.max_length
    fits = np.flatnonzero((in_words <= limit) & (in_units <= _MOST_UNITS_PER_WORD * limit))
    if len(fits) == 0:
        raise MtlabError(f"No training pair is within {limit} tokens a side. Raise --max-length.")
    if left_out := source.n_rows - len(fits):
        pairs = progress.counted(left_out, "pair")
        progress.note(f"Neural training leaves out {pairs} over {limit} tokens a side.")
    dev_words = sum(line.count(" ") + 1 for line in dev.target)
    spread = range(0, len(dev.source), math.ceil(dev_words / regime.dev_words))
    return Lessons(regime, units, source.take(fits), target.take(fits), dev.take(spread))
