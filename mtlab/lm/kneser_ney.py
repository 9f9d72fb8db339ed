"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), estimated as lmplz does.

p(w | h) = (a(hw) - D(a(hw))) / sum_x a(hx) + gamma(h) p(w | h less its first word)

The adjusted count a is the number of distinct words seen to the left. At the top order, and for
n-grams that open a sentence, it is the plain count.
"""

from typing import NamedTuple

import numpy as np

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.ngrams import number_ngrams
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.vocab import Vocab
from mtlab.lm.model import END, MAX_ORDER, N_MARKS, NO_CONTEXT, START, NgramModel

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


class _Order(NamedTuple):
    """The n-grams of one length. `context` and `suffix` number the order below."""

    context: Array
    suffix: Array
    word: Array
    frequency: Array
    opens_sentence: Array


def estimate(vocab: Vocab, sentences: Ragged, order: int = 5) -> NgramModel:
    if not 1 <= order <= MAX_ORDER:
        raise MtlabError(f"The order must be from 1 to {MAX_ORDER}.")
    text = Ragged(sentences.values + N_MARKS, sentences.offsets).framed(START, END)
    with progress.task("Estimating the language model", 2 * order, "steps") as task:
        orders = _count(text, len(vocab) + N_MARKS, order, task)
        lower = np.array([1 / (len(vocab) + N_MARKS - 1)])  # uniform over all but START
        log_probs, backoffs, fell_back = [], [], []
        for n, ngrams in enumerate(orders, 1):
            counts = ngrams.frequency
            if n < order:
                left_words = np.bincount(orders[n].suffix, minlength=len(counts))
                counts = np.where(ngrams.opens_sentence, counts, left_words)
            discounts = _discounts(counts)
            if discounts is None:
                fell_back.append(str(n))
            taken = np.array(discounts or FALLBACK_DISCOUNTS)[np.minimum(counts, 3)]
            total = np.bincount(ngrams.context, counts, len(lower))
            freed = np.bincount(ngrams.context, taken, len(lower))
            gamma = np.divide(freed, total, out=np.ones(len(lower)), where=total > 0)
            own = (counts - taken) / total[ngrams.context]
            lower = own + gamma[ngrams.context] * lower[ngrams.suffix]
            log_probs.append(np.log10(lower).astype(np.float32))
            backoffs.append(np.log10(gamma).astype(np.float32))
            task.advance()
    if fell_back:
        progress.note(f"Kneser-Ney uses fixed discounts for order {', '.join(fell_back)}.")
    log_probs[0][START] = 0
    sizes = [len(ngrams.word) for ngrams in orders]
    firsts = [NO_CONTEXT, *offsets_of(sizes[:-1]).tolist()]
    return NgramModel(
        vocab,
        sizes,
        np.concatenate([o.context + first for o, first in zip(orders, firsts, strict=False)]),
        np.concatenate([ngrams.word for ngrams in orders]),
        np.concatenate(log_probs),
        np.concatenate([*backoffs[1:], np.zeros(sizes[-1], np.float32)]),
    )


def _count(text: Ragged, n_words: int, order: int, task: progress.Task) -> list[_Order]:
    words, none = np.arange(n_words, dtype=np.int32), np.zeros(n_words, np.int32)
    frequency = np.bincount(text.values, minlength=n_words)
    frequency[START] = 0
    orders, shorter_at = [_Order(none, none, words, frequency, words == START)], text.values
    for n, (at, start, frequency) in enumerate(number_ngrams(text, order), 1):
        if n > 1:
            last, opens = text.values[start + n - 1], text.values[start] == START
            orders.append(_Order(shorter_at[start], shorter_at[start + 1], last, frequency, opens))
            shorter_at = at
        task.advance()
    return orders


def _discounts(counts: Array) -> tuple[float, ...] | None:
    """For counts 0, 1, 2 and more; None where the counts of counts give no valid ones."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)
    if not n[1:4].all():
        return None
    y = n[1] / (n[1] + 2 * n[2])
    discounts = [float(k - (k + 1) * y * n[k + 1] / n[k]) for k in (1, 2, 3)]
    return (0.0, *discounts) if all(discount > 0 for discount in discounts) else None
