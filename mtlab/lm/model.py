"""A back-off n-gram model, as a list of its n-grams."""

from dataclasses import dataclass

import numpy as np

from mtlab.core.checks import checked_ids, checked_shape
from mtlab.core.ragged import Array, offsets_of
from mtlab.core.store import Parts
from mtlab.core.vocab import Vocab

UNK, START, END = 0, 1, 2
N_MARKS = 3
MAX_ORDER = 6
NO_CONTEXT = -1
LOWEST = -100.0  # the log probability of what a model cannot produce


@dataclass(frozen=True)
class NgramModel:
    """N-grams in rising order of length. Unigram `w` is n-gram number `w`.

    Word ids are the marks UNK, START and END, then the vocabulary. Logarithms have base 10.
    """

    vocab: Vocab
    sizes: list[int]  # how many n-grams each order has
    context: Array  # the n-gram less its last word
    word: Array
    log_prob: Array
    backoff: Array

    def word_ids(self, vocab: Vocab) -> Array:
        """This model's id for each word of another vocabulary."""
        return self.vocab.lookup(vocab.words, unknown=UNK - N_MARKS) + N_MARKS

    def parts(self) -> Parts:
        arrays = {name: getattr(self, name) for name in ("context", "word", "log_prob", "backoff")}
        return {"words": self.vocab.words, "sizes": self.sizes, **arrays}

    @staticmethod
    def from_parts(parts: Parts) -> "NgramModel":
        vocab, sizes = Vocab(parts["words"]), [int(size) for size in parts["sizes"]]
        total, firsts = sum(sizes), offsets_of(checked_ids(np.array(sizes), 2**31))
        context, word = (
            checked_shape(parts[name], np.int32, total) for name in ("context", "word")
        )
        checked_ids(word, len(vocab) + N_MARKS)
        checked_ids(context[: sizes[0]], 0, NO_CONTEXT)
        for n in range(1, len(sizes)):
            checked_ids(context[firsts[n] : firsts[n + 1]], firsts[n], firsts[n - 1])
        numbers = (
            checked_shape(parts[name], np.float32, total) for name in ("log_prob", "backoff")
        )
        return NgramModel(vocab, sizes, context, word, *numbers)
