"""Word classes by the exchange algorithm (Kneser and Ney 1993), as mkcls induces them.

Each word in turn moves to the class that gives a class bigram model the highest likelihood:

    sum over class pairs of N(c, c') log N(c, c')  -  2 sum over classes of N(c) log N(c)
"""

import numpy as np

from mtlab.core.grouping import group
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged, offsets_of

N_CLASSES = 50
_PASSES = 6
_TABULATED = 1 << 16


def classes_with_unknown(text: Ragged, n_words: int) -> Array:
    """One entry more, for the words that the text lacks: the largest class."""
    classes = induce_classes(text, n_words)
    return np.append(classes, np.bincount(classes).argmax()).astype(np.int32)


def induce_classes(text: Ragged, n_words: int, n_classes: int = N_CLASSES) -> Array:
    """The class of each word id."""
    # Sentence boundaries are a word, with a class of its own.
    words = text.framed(n_words, n_words).values.astype(np.int64)
    is_bigram = (words[:-1] != n_words) | (words[1:] != n_words)
    left, right = words[:-1][is_bigram], words[1:][is_bigram]
    rank = np.argsort(np.argsort(-np.bincount(text.values, minlength=n_words), kind="stable"))
    classes = np.append(np.minimum(rank, n_classes - 1), n_classes).astype(np.int32)
    pairs = np.zeros((n_classes + 1, n_classes + 1), np.int64)
    np.add.at(pairs, (classes[left], classes[right]), 1)
    neighbours = _neighbours(left, right, n_words), _neighbours(right, left, n_words)
    x_log_x = np.arange(_TABULATED) * np.log(np.maximum(np.arange(_TABULATED), 1))
    for _ in range(_PASSES):
        if not _exchange(neighbours, classes, pairs, pairs.sum(axis=1), x_log_x):
            break
    return classes[:-1]


def _neighbours(words: Array, others: Array, n_words: int) -> Ragged:
    """For each word, rows of (neighbour, count)."""
    _, firsts, counts = group(words * (n_words + 1) + others)
    offsets = offsets_of(np.bincount(words[firsts], minlength=n_words + 1))
    return Ragged(np.column_stack([others[firsts], counts]), offsets)


@helper
def _growth(x_log_x: Array, count: int, added: int) -> float:
    if count + added < len(x_log_x):
        return float(x_log_x[count + added] - x_log_x[count])
    return float((count + added) * np.log(count + added) - count * np.log(max(count, 1)))


@kernel
def _exchange(
    neighbours: tuple[Ragged, Ragged], classes: Array, pairs: Array, sizes: Array, x_log_x: Array
) -> int:
    """One pass over the words. Returns how many moved."""
    n_classes, moved = len(pairs) - 1, 0
    beside = np.zeros((2, n_classes + 1), np.int64)  # the word's bigrams with each class
    gains = np.zeros(n_classes)
    for word in range(len(classes) - 1):
        beside[:] = 0
        size = repeats = 0
        for side in range(2):
            rows, offsets = neighbours[side]
            for row in range(offsets[word], offsets[word + 1]):
                other, count = rows[row, 0], rows[row, 1]
                size += count * side
                repeats += count * side * (other == word)
                beside[side, classes[other]] += count * (other != word)
        old = best = classes[word]
        _add_word(pairs, beside, old, repeats, -1)
        sizes[old] -= size
        for new in range(n_classes):
            within = beside[0, new] + beside[1, new] + repeats
            gains[new] = _growth(x_log_x, pairs[new, new], within)
            gains[new] -= 2 * _growth(x_log_x, sizes[new], size)
        for side in range(2):
            for other in range(n_classes + 1):
                for new in range(n_classes if beside[side, other] else 0):
                    count = pairs[other, new] if side else pairs[new, other]
                    gains[new] += _growth(x_log_x, count, beside[side, other]) * (new != other)
        for new in range(n_classes):
            best = new if gains[new] > gains[best] + 1e-7 else best
        _add_word(pairs, beside, best, repeats, 1)
        sizes[best] += size
        classes[word], moved = best, moved + (best != old)
    return moved


@helper
def _add_word(pairs: Array, beside: Array, own: int, repeats: int, sign: int) -> None:
    for other in range(len(pairs)):
        pairs[own, other] += sign * beside[0, other]
        pairs[other, own] += sign * beside[1, other]
    pairs[own, own] += sign * repeats
