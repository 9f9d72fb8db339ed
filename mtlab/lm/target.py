"""A language model as a decoder holds it."""

from typing import NamedTuple

import numpy as np

from mtlab.core.checks import checked_shape
from mtlab.core.ragged import Array
from mtlab.core.store import Parts
from mtlab.core.vocab import Vocab
from mtlab.lm.lookup import Lookup
from mtlab.lm.model import NgramModel


class TargetModel(NamedTuple):
    lookup: Lookup
    ids: Array  # the model's id for each of the decoder's target words
    ngrams: Parts  # of the `NgramModel`; only an export reads them

    @staticmethod
    def of(model: NgramModel, vocab: Vocab) -> "TargetModel":
        return TargetModel(Lookup.of(model), model.word_ids(vocab), model.parts())

    def parts(self) -> Parts:
        return self._asdict() | {"lookup": self.lookup._asdict()}

    @staticmethod
    def from_parts(parts: Parts, vocab: Vocab) -> "TargetModel":
        ids = checked_shape(parts["ids"], np.int32, len(vocab))
        return TargetModel(Lookup.from_parts(parts["lookup"]), ids, parts["ngrams"])
