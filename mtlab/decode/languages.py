"""The decoder's language models: of the target's words, or of their classes."""

from typing import NamedTuple

import numpy as np

from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts, checked_shape
from mtlab.core.vocab import Vocab
from mtlab.lm.classes import induce_classes
from mtlab.lm.kneser_ney import estimate
from mtlab.lm.lookup import Lookup
from mtlab.lm.model import MAX_ORDER, NgramModel

MAX_MODELS = 2
_CLASSES = 200


class LanguageModel(NamedTuple):
    lookup: Lookup
    ids: Array  # the model's id for each target word
    ngrams: Parts  # of the `NgramModel`; only an export reads them
    over_classes: bool = False

    @staticmethod
    def of_words(model: NgramModel, vocab: Vocab) -> "LanguageModel":
        return LanguageModel(Lookup.of(model), model.word_ids(vocab), model.parts())

    @staticmethod
    def of_classes(text: Ragged, vocab: Vocab) -> "LanguageModel":
        """Classes generalise where the words' own n-grams are too sparse (Wuebker et al. 2013)."""
        classes = induce_classes(text, len(vocab), _CLASSES)
        names = Vocab(map(str, range(_CLASSES)))
        model = estimate(names, text.mapped(classes), MAX_ORDER, note=lambda text: None)
        return LanguageModel(Lookup.of(model), model.word_ids(names)[classes], model.parts(), True)

    def parts(self) -> Parts:
        return self._asdict() | {"lookup": self.lookup._asdict()}

    @staticmethod
    def from_parts(parts: Parts, vocab: Vocab) -> "LanguageModel":
        lookup, ids = (
            Lookup.from_parts(parts["lookup"]),
            checked_shape(parts["ids"], np.int32, len(vocab)),
        )
        return LanguageModel(lookup, ids, parts["ngrams"], bool(parts["over_classes"]))
