"""Word pairs that are spelt alike: names, numbers, punctuation and cognates, in any script."""

from collections.abc import Sequence

import numpy as np
from anyascii import anyascii

from mtlab.align.cells import even_spans
from mtlab.core.bits import count_bits
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import parallel_map, thread_count

_LONGEST = 32
LEAST_SIMILARITY = 0.5


def similar_slots(
    partners: Ragged, source_words: Sequence[str], target_words: Sequence[str]
) -> tuple[Array, Array]:
    """The slots whose words are alike, and their similarity.

    That is the length of the longest common subsequence of the romanised words, over their mean
    length.
    """
    source, target = _romanized(source_words), _romanized(target_words)
    letter_sets = np.zeros(target.n_rows, np.int64)
    np.bitwise_or.at(letter_sets, target.row_numbers(), 1 << (target.values % 32).astype(np.int64))

    def compare(span: tuple[int, int]) -> tuple[Array, Array]:
        own = partners.slice(*span)
        similarity = _similarities(source.slice(*span), target, letter_sets, own)
        slots = np.flatnonzero(similarity)
        return slots + partners.offsets[span[0]], similarity[slots]

    jobs = max(2 * thread_count(), len(partners.values) >> 22)
    slots, similarities = zip(
        *parallel_map(compare, even_spans(partners.offsets, jobs)), strict=True
    )
    return np.concatenate(slots), np.concatenate(similarities)


def _romanized(words: Sequence[str]) -> Ragged:
    table = {ord(letter): anyascii(letter) for letter in set("".join(words))}
    spellings = [(w if w.isascii() else w.translate(table).lower())[:_LONGEST] for w in words]
    letters = np.frombuffer("".join(spellings).encode("ascii"), np.uint8).astype(np.int32)
    return Ragged(letters, offsets_of([len(spelling) for spelling in spellings]))


@kernel
def _similarities(source: Ragged, target: Ragged, letter_sets: Array, partners: Ragged) -> Array:
    result = np.zeros(len(partners.values), np.float32)
    places = np.zeros(128, np.int64)  # for each letter, where the source word has it, as bits
    for word in range(len(partners.offsets) - 1):
        letters = source.values[source.offsets[word] : source.offsets[word + 1]]
        opening = 0
        for position, letter in enumerate(letters):
            places[letter] |= 1 << position
            opening |= (position < 2) << letter % 32
        for slot in range(partners.offsets[word], partners.offsets[word + 1]):
            partner = partners.values[slot]
            if letter_sets[partner] & opening:
                start, end = target.offsets[partner], target.offsets[partner + 1]
                common = _common_length(places, target.values, start, end)
                similarity = 2 * common / (len(letters) + end - start)
                is_telling = common >= 3 or similarity == 1
                result[slot] = similarity * ((similarity > LEAST_SIMILARITY) & is_telling)
        for letter in letters:
            places[letter] = 0
    return result


@helper
def _common_length(places: Array, letters: Array, start: int, end: int) -> int:
    """The bit-parallel longest common subsequence (Hyyrö 2004): one zero bit for each match."""
    row = -1
    for at in range(start, end):
        matched = row & places[np.uint32(letters[np.uint64(at)])]
        row = (row + matched) | (row - matched)
    return count_bits(~row)
