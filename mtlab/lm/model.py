"""A back-off n-gram model, and its look-up for kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mtlab.core.bits import mixed
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts, checked_ids, checked_numbers
from mtlab.core.threads import chunks, parallel_map
from mtlab.core.vocab import Vocab

UNK, START, END = 0, 1, 2
N_MARKS = 3
MAX_ORDER = 6
NO_CONTEXT = -1
_LINES_PER_JOB = 5000
_SLOT = np.dtype([("context", "i4"), ("word", "i4"), ("log_prob", "f4"), ("state", "i4")])


class Lookup(NamedTuple):
    """A state is the number of the longest n-gram that can matter to the next word."""

    slots: Array  # a hash table from (context, word) to the n-gram's probability and state
    backoff: Array  # by n-gram
    shorter: Array  # by n-gram: its longest proper suffix in the model
    start: int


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

    @cached_property
    def lookup(self) -> Lookup:
        slots = np.zeros(1 << (3 * len(self.word) // 2).bit_length(), _SLOT)
        slots["word"] = -1
        matters = self.backoff != 0
        matters[self.context[self.sizes[0] :]] = True
        lookup = Lookup(
            slots,
            self.backoff,
            np.full(len(self.word), NO_CONTEXT, np.int32),
            START if matters[START] else NO_CONTEXT,
        )
        _fill(lookup, self.context, self.word, self.log_prob, matters)
        return lookup

    def word_ids(self, vocab: Vocab) -> Array:
        """This model's id for each word of another vocabulary."""
        return self.vocab.lookup(vocab.words, unknown=UNK - N_MARKS) + N_MARKS

    def score(self, sentences: Ragged) -> Array:
        """The log probability of each sentence of this model's ids, its end included."""
        lookup = self.lookup
        jobs = (sentences.slice(*span) for span in chunks(sentences.n_rows, _LINES_PER_JOB))
        return np.concatenate([[], *parallel_map(lambda job: _score_all(lookup, job), jobs)])

    def parts(self) -> Parts:
        arrays = {name: getattr(self, name) for name in ("context", "word", "log_prob", "backoff")}
        return {"words": self.vocab.words, "sizes": self.sizes, **arrays}

    @staticmethod
    def from_parts(parts: Parts) -> "NgramModel":
        vocab, sizes = Vocab(parts["words"]), [int(size) for size in parts["sizes"]]
        total, n_words = sum(sizes), len(vocab) + N_MARKS
        context = checked_ids(checked_numbers(parts["context"], total), total, NO_CONTEXT)
        word = checked_ids(checked_numbers(parts["word"], total), n_words)
        is_unigram = np.arange(total) < n_words
        if (
            not np.array_equal(word[: sizes[0]], np.arange(n_words))
            or (context >= np.arange(total)).any()
            or ((context == NO_CONTEXT) != is_unigram).any()
        ):
            raise ValueError("the n-grams are out of order")
        numbers = (checked_numbers(parts[name], total) for name in ("log_prob", "backoff"))
        return NgramModel(vocab, sizes, context, word, *numbers)


@helper
def score_word(lookup: Lookup, state: int, word: int) -> tuple[float, int]:
    """log10 P(word | state), and the state after the word."""
    backed_off = 0.0
    while True:
        slot = lookup.slots[_find(lookup.slots, state, word)]
        if slot.word >= 0:
            return backed_off + slot.log_prob, int(slot.state)
        backed_off += lookup.backoff[state]
        state = lookup.shorter[state]


@helper
def _find(slots: Array, context: int, word: int) -> int:
    """The n-gram's slot, or the empty one where it would go."""
    mask = len(slots) - 1
    at = mixed(np.int64(context) << 32, word) & mask
    while slots[at].word >= 0 and (slots[at].word != word or slots[at].context != context):
        at = (at + 1) & mask
    return at


@kernel
def _fill(lookup: Lookup, context: Array, word: Array, log_prob: Array, matters: Array) -> None:
    for ngram in range(len(word)):
        if context[ngram] != NO_CONTEXT:
            # Shorter n-grams are in the table already, so their states are known.
            suffix = lookup.shorter[context[ngram]]
            lookup.shorter[ngram] = score_word(lookup, suffix, word[ngram])[1]
        slot = lookup.slots[_find(lookup.slots, context[ngram], word[ngram])]
        slot.context, slot.word, slot.log_prob = context[ngram], word[ngram], log_prob[ngram]
        slot.state = ngram if matters[ngram] else lookup.shorter[ngram]


@kernel
def _score_all(lookup: Lookup, sentences: Ragged) -> Array:
    totals = np.zeros(len(sentences.offsets) - 1)
    for number in range(len(totals)):
        state = lookup.start
        for token in range(sentences.offsets[number], sentences.offsets[number + 1]):
            log_prob, state = score_word(lookup, state, sentences.values[token])
            totals[number] += log_prob
        totals[number] += score_word(lookup, state, END)[0]
    return totals
