"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), estimated as lmplz does.

p(w | h) = (a(hw) - D(a(hw))) / sum_x a(hx) + gamma(h) p(w | h less its first word)

The adjusted count a is the number of distinct words seen to the left. At the top order, and for
n-grams that open a sentence, it is the plain count. A pruned n-gram's share goes to gamma.

Every array as long as the text or the model is a `large_array`, so neither need fit in memory.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.jit import kernel
from mtlab.core.memory import large_array
from mtlab.core.ngrams import Ngrams, number_ngrams
from mtlab.core.ragged import Array, Ragged
from mtlab.core.threads import parallel_map
from mtlab.core.vocab import Vocab
from mtlab.lm.model import END, MAX_ORDER, N_MARKS, NO_CONTEXT, START, NgramModel

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
MAX_TOKENS = 2**31 - 1


class _Order(NamedTuple):
    """The n-grams of one length, sorted. `context` and `suffix` number the order below."""

    context: Array
    suffix: Array
    word: Array
    frequency: Array
    adjusted: Array


class _Entries(NamedTuple):
    context: Array
    word: Array
    log_prob: Array
    backoff: Array


def estimate(
    vocab: Vocab,
    sentences: Ragged,
    order: int = 5,
    prune: Sequence[int] = (0,),
) -> NgramModel:
    """N-grams seen at most `prune[n - 1]` times are left out; the last entry serves all above."""
    limits = _pruning_limits(order, prune)
    if len(sentences.values) + 2 * sentences.n_rows > MAX_TOKENS // order:
        raise MtlabError(f"A {order}-gram model takes at most {MAX_TOKENS // order:,} tokens.")
    text = large_array(len(sentences.values) + 2 * sentences.n_rows, np.int32)
    offsets = _frame(sentences, text)
    with progress.task("Estimating the language model", 2 * order, "steps") as task:
        orders = _count(Ragged(text, offsets), len(vocab) + N_MARKS, order, task)
        summaries = list(
            parallel_map(lambda pair: _summarize(*pair), zip(orders, limits, strict=True))
        )
        sizes = [int(size) for size, _ in summaries]
        entries = _Entries(*(large_array(sum(sizes), kind) for kind in "iiff"))
        # Below the unigrams lies the uniform distribution over all words but START.
        lower = np.array([1 / (len(vocab) + N_MARKS - 1)], np.float32), np.array([NO_CONTEXT], "i")
        for n, (ngrams, (_, counts_of_counts)) in enumerate(zip(orders, summaries, strict=True)):
            discounts = _discounts(counts_of_counts)
            if discounts is None:
                progress.note(
                    f"Kneser-Ney uses fixed discounts for the {n + 1}-grams of this small text."
                )
            own = large_array(len(ngrams.word), np.float32), large_array(len(ngrams.word), np.int32)
            rule = np.array(discounts or FALLBACK_DISCOUNTS), limits[n], sum(sizes[:n])
            _interpolate(ngrams, rule, lower, own, entries)
            lower = own
            task.advance()
    np.log10(entries.log_prob, out=entries.log_prob)
    entries.log_prob[START] = 0
    return NgramModel(vocab, sizes, *entries)


def _pruning_limits(order: int, prune: Sequence[int]) -> list[int]:
    if not 1 <= order <= MAX_ORDER:
        raise MtlabError(f"The order must be from 1 to {MAX_ORDER}.")
    if not 1 <= len(prune) <= order or prune[0] != 0 or list(prune) != sorted(prune):
        raise MtlabError("--prune takes a count for each order, from 0 and never falling: 0,0,1.")
    return [-1, *(prune[min(n, len(prune) - 1)] for n in range(1, order))]


def _count(text: Ragged, n_words: int, order: int, task: progress.Task) -> list[_Order]:
    orders: list[_Order] = []
    shorter_at = text.values
    for n, ngrams in enumerate(number_ngrams(text, order), 1):
        size = len(ngrams.start) if n > 1 else n_words
        own = _Order(*(large_array(size, np.int32) for _ in _Order._fields))
        if n == 1:
            own.word[:] = np.arange(n_words)
            own.frequency[text.values[ngrams.start]] = ngrams.frequency
            own.frequency[START] = 0
        else:
            _describe(ngrams, n, text.values, shorter_at, own)
            np.add.at(orders[-1].adjusted, own.suffix, np.int32(1))
            shorter_at = ngrams.at
        orders.append(own._replace(adjusted=own.frequency) if n == order else own)
        task.advance()
    return orders


def _discounts(n: Array) -> tuple[float, ...] | None:
    """For counts 0, 1, 2 and more; None where the counts of counts give no valid ones."""
    if not n[1:4].all():
        return None
    y = n[1] / (n[1] + 2 * n[2])
    discounts = [float(k - (k + 1) * y * n[k + 1] / n[k]) for k in (1, 2, 3)]
    return (0.0, *discounts) if all(discount > 0 for discount in discounts) else None


@kernel
def _frame(sentences: Ragged, text: Array) -> Array:
    offsets, size = np.zeros(len(sentences.offsets), np.int64), 0
    for number in range(len(offsets) - 1):
        text[size] = START
        for token in range(sentences.offsets[number], sentences.offsets[number + 1]):
            size += 1
            text[size] = sentences.values[token] + N_MARKS
        text[size + 1] = END
        size = offsets[number + 1] = size + 2
    return offsets


@kernel
def _describe(ngrams: Ngrams, n: int, text: Array, shorter_at: Array, own: _Order) -> None:
    for number, start in enumerate(ngrams.start):
        own.context[number], own.suffix[number] = shorter_at[start], shorter_at[start + 1]
        own.word[number], own.frequency[number] = text[start + n - 1], ngrams.frequency[number]
        own.adjusted[number] = ngrams.frequency[number] * (text[start] == START)


@kernel
def _summarize(ngrams: _Order, limit: int) -> tuple[int, Array]:
    """How many n-grams survive pruning, and how many have each adjusted count up to 4."""
    kept, counts_of_counts = 0, np.zeros(6, np.int64)
    for number in range(len(ngrams.word)):
        kept += ngrams.frequency[number] > limit
        counts_of_counts[min(ngrams.adjusted[number], 5)] += 1
    return kept, counts_of_counts


@kernel
def _interpolate(
    ngrams: _Order,
    rule: tuple[Array, int, int],
    lower: tuple[Array, Array],
    own: tuple[Array, Array],
    entries: _Entries,
) -> None:
    """`lower` and `own` hold each n-gram's probability and its number among the entries."""
    discounts, limit, entry = rule
    first = 0
    while first < len(ngrams.word):
        context, last, total, freed = ngrams.context[first], first, 0.0, 0.0
        while last < len(ngrams.word) and ngrams.context[last] == context:
            count = ngrams.adjusted[last]
            total += count
            freed += discounts[min(count, 3)] if ngrams.frequency[last] > limit else count
            last += 1
        gamma = freed / total
        for number in range(first, last):
            if ngrams.frequency[number] > limit:
                count = ngrams.adjusted[number]
                share = (count - discounts[min(count, 3)]) / total
                own[0][number] = share + gamma * lower[0][ngrams.suffix[number]]
                entries.context[entry], entries.word[entry] = lower[1][context], ngrams.word[number]
                own[1][number], entries.log_prob[entry] = entry, own[0][number]
                entry += 1
        if freed < total and lower[1][context] != NO_CONTEXT:
            entries.backoff[lower[1][context]] = np.log10(gamma)
        first = last
