"""An n-gram model in the form that kernels query, the same on disk as in memory."""

from typing import NamedTuple

import numpy as np

from mtlab.core.bits import mixed, prefetch, wide
from mtlab.core.checks import checked_shape
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged
from mtlab.core.store import Parts
from mtlab.core.threads import chunks, parallel_map
from mtlab.lm.model import END, LOWEST, NO_CONTEXT, START, NgramModel

_SLOT = np.dtype([("context", "i4"), ("word", "i4"), ("log_prob", "f4"), ("state", "i4")])
_STATE = np.dtype(
    [
        ("backoff", "f4"),
        ("shorter", "i4"),  # the state of the longest proper suffix
        ("followers", "i8"),  # bit `word % 64` of each word that extends it: most misses end here
    ]
)
_LINES_PER_JOB = 5000


class Lookup(NamedTuple):
    """A state is the number of the longest n-gram that can matter to the next word."""

    slots: Array  # a hash table from (context, word) to the n-gram's probability and state
    states: Array  # by n-gram

    @staticmethod
    def of(model: NgramModel) -> "Lookup":
        size = len(model.word)
        lookup = Lookup(np.zeros(3 * size // 2 + 2, _SLOT), np.zeros(size, _STATE))
        lookup.slots["word"], lookup.states["backoff"] = -1, model.backoff
        _fill(lookup, model.context, model.word, model.log_prob)
        return lookup

    @staticmethod
    def from_parts(parts: Parts) -> "Lookup":
        slots = checked_shape(parts["slots"], _SLOT, len(parts["slots"]))
        states = checked_shape(parts["states"], _STATE, len(parts["states"]))
        if len(states) <= END or not _is_sound(Lookup(slots, states)):
            raise ValueError("the language model's states are out of range")
        return Lookup(slots, states)

    def score(self, sentences: Ragged) -> Array:
        """The log probability of each sentence of the model's ids, its end included."""
        jobs = (sentences.slice(*span) for span in chunks(sentences.n_rows, _LINES_PER_JOB))
        return np.concatenate([[], *parallel_map(lambda job: _score_all(self, job), jobs)])


@helper
def score_word(lookup: Lookup, state: int, word: int) -> tuple[float, int]:
    """log10 P(word | state), and the state after the word. Sentences begin in state START."""
    backed_off = 0.0
    while True:
        context = lookup.states[np.uint32(max(state, 0))]
        if state == NO_CONTEXT or context.followers >> (word & 63) & 1:
            slot = lookup.slots[_find(lookup.slots, state, word)]
            if slot.word >= 0:
                return backed_off + slot.log_prob, int(slot.state)
            if state == NO_CONTEXT:
                return LOWEST, NO_CONTEXT
        backed_off += context.backoff
        state = context.shorter


@helper
def _home(slots: Array, context: int, word: int) -> np.uint64:
    code = np.uint64(mixed(wide(context) << 32, word) & 0xFFFFFFFF)
    return code * np.uint64(len(slots)) >> np.uint64(32)


@helper
def _find(slots: Array, context: int, word: int) -> np.uint64:
    """The n-gram's slot, or the empty one where it would go."""
    size, at = np.uint64(len(slots)), _home(slots, context, word)
    while slots[at].word >= 0 and (slots[at].word != word or slots[at].context != context):
        at = at + np.uint64(1) if at + np.uint64(1) < size else np.uint64(0)
    return at


@kernel
def _fill(lookup: Lookup, context: Array, word: Array, log_prob: Array) -> None:
    for ngram in range(len(word)):
        if context[ngram] != NO_CONTEXT:
            lookup.states[context[ngram]].followers |= 1 << (word[ngram] & 63)
    for ngram, own in enumerate(lookup.states):
        later = min(ngram + 16, len(word) - 1)
        prefetch(lookup.slots, wide(_home(lookup.slots, context[later], word[later])))
        own.shorter = NO_CONTEXT
        if context[ngram] != NO_CONTEXT:
            # Shorter n-grams are in the table already, so their states are known.
            own.shorter = score_word(
                lookup, wide(lookup.states[context[ngram]].shorter), word[ngram]
            )[1]
        slot = lookup.slots[_find(lookup.slots, context[ngram], word[ngram])]
        slot.context, slot.word, slot.log_prob = context[ngram], word[ngram], log_prob[ngram]
        slot.state = ngram if own.followers or own.backoff else own.shorter


@kernel
def _is_sound(lookup: Lookup) -> bool:
    """Whether every query ends, and stays within the arrays."""
    size, faults, empty = len(lookup.states), 0, 0
    for ngram, own in enumerate(lookup.states):
        faults += (own.shorter < NO_CONTEXT) | (own.shorter >= ngram)
    for slot in lookup.slots:
        faults += (slot.state < NO_CONTEXT) | (slot.state >= size)
        empty += slot.word < 0
    return faults == 0 and empty > 0


@kernel
def _score_all(lookup: Lookup, sentences: Ragged) -> Array:
    totals = np.zeros(len(sentences.offsets) - 1)
    for number in range(len(totals)):
        state = wide(START)
        for token in range(sentences.offsets[number], sentences.offsets[number + 1]):
            log_prob, state = score_word(lookup, state, sentences.values[token])
            totals[number] += log_prob
        totals[number] += score_word(lookup, state, END)[0]
    return totals
