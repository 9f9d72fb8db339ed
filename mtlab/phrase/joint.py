"""The joint phrase model (Marcu and Wong 2002): one table t(e, f), learnt without word links.

Model 1 gives a sentence pair the product of t over its concepts. Model 2 multiplies in, for every
source word, the probability of its position given the center of its concept's target phrase.
"""

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from mtlab.align.stage import normalized
from mtlab.core import progress
from mtlab.core.bitext import Bitext
from mtlab.core.errors import MtlabError
from mtlab.core.grouping import ranks_in_runs, sort_keys
from mtlab.core.jit import kernel
from mtlab.core.ngrams import number_ngrams
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import chunks, parallel_map
from mtlab.phrase.concepts import LONGEST, MOST_WORDS, NONE, Joint, Side, expected_counts
from mtlab.phrase.scoring import MAX_TRANSLATIONS
from mtlab.phrase.table import PhraseTable

LEAST_FREQUENCY = 5  # of a candidate phrase of several words
_MODEL_1_ITERATIONS, _MODEL_2_ITERATIONS = 2, 2
_LEAST_COUNT = 0.2
_GLOSSES = 3  # for each source word, so that none is without a translation of its own
_PAIRS_PER_JOB = 1000
_PHRASES_PER_JOB = 500


class Candidates(NamedTuple):
    side: Side
    words: Ragged  # of each phrase, sorted as a `PhraseTable` needs


def build_joint_table(bitext: Bitext) -> PhraseTable:
    """Its scores are p(f|e) and p(e|f), from the marginals of the joint table."""
    fits = np.maximum(bitext.source.lengths, bitext.target.lengths) <= MOST_WORDS
    if not fits.any():
        raise MtlabError(f"The joint model needs pairs of at most {MOST_WORDS} tokens a side.")
    if not fits.all():
        pairs = progress.counted(int((~fits).sum()), "pair")
        progress.note(f"The joint model leaves out {pairs} over {MOST_WORDS} tokens a side.")
    bitext = bitext.take(np.flatnonzero(fits))
    source, target = candidates(bitext.source), candidates(bitext.target)
    first = initial_model(source, target)
    counts = train(first)
    rows, columns = first.partners.row_numbers(), first.partners.values
    lengths = source.words.lengths[rows], target.words.lengths[columns]
    words = np.flatnonzero((lengths[0] == 1) & (lengths[1] == 1))
    dice = first.t[words] / sum(_marginal(first.t[words], own[words]) for own in (rows, columns))
    counts[words[_highest(rows[words], dice, _GLOSSES)]] += _LEAST_COUNT
    kept = np.flatnonzero(counts >= _LEAST_COUNT)
    scores = [np.log(counts[kept] / _marginal(counts[kept], own[kept])) for own in (columns, rows)]
    best = _highest(rows[kept], counts[kept], MAX_TRANSLATIONS)
    kept = kept[best]
    firsts = np.flatnonzero(np.diff(rows[kept], prepend=-1))
    every_source_word = ((1 << 8 * lengths[0][kept]) - 1) // 255
    return PhraseTable(
        source.words.take(rows[kept][firsts]),
        np.append(firsts, len(kept)),
        target.words.take(columns[kept]),
        np.stack(scores, axis=1, dtype=np.float32)[best],
        np.zeros((len(kept), 0), np.float32),
        every_source_word * ((1 << lengths[1][kept]) - 1),
    )


def candidates(text: Ragged) -> Candidates:
    """Every word, and the longer n-grams that are frequent."""
    phrases = np.full((len(text.values), LONGEST), NONE, np.int32)
    room = np.repeat(text.offsets[1:], text.lengths) - np.arange(len(text.values))
    words: list[Ragged] = []
    for length, ngrams in enumerate(number_ngrams(text, LONGEST), 1):
        is_kept = ngrams.frequency >= (LEAST_FREQUENCY if length > 1 else 1)
        numbers = np.where(is_kept, sum(own.n_rows for own in words) + is_kept.cumsum() - 1, NONE)
        phrases[room >= length, length - 1] = numbers[ngrams.at[room >= length]]
        words.append(text.spans(ngrams.start[is_kept], np.full(is_kept.sum(), length)))
    log_unigrams = np.log(np.bincount(text.values)[text.values] / len(text.values))
    return Candidates(Side(text.offsets, phrases, log_unigrams), Ragged.concatenate(words))


def initial_model(source: Candidates, target: Candidates) -> Joint:
    """Each two phrases count the share of their sentence pair's alignments that would link them.

    Phrases that meet only once get no slot, unless both are single words.
    """
    tokens, lengths = np.nonzero(source.side.phrases != NONE)
    numbers = source.side.phrases[tokens, lengths]
    pairs = np.searchsorted(source.side.offsets, tokens, side="right") - 1
    occurrences = Ragged(pairs[sort_keys(numbers)[0]], offsets_of(np.bincount(numbers)))
    sides, lengths_of = (source.side, target.side), (source.words.lengths, target.words.lengths)
    work = partial(_meetings, occurrences, sides, lengths_of, _ways_to_align())
    results = parallel_map(lambda span: work(*span), chunks(occurrences.n_rows, _PHRASES_PER_JOB))
    sizes, partners, counts = map(np.concatenate, zip(*results, strict=True))
    log_d = np.zeros((MOST_WORDS, MOST_WORDS))
    return Joint(*sides, Ragged(partners, offsets_of(sizes)), counts / counts.sum(), log_d)


def train(model: Joint) -> Array:
    """The count of each slot, after EM."""
    n_pairs, iterations = len(model.source.offsets) - 1, _MODEL_1_ITERATIONS + _MODEL_2_ITERATIONS
    with progress.task("Training the joint model", iterations * n_pairs, "pairs") as task:
        for iteration in range(1, iterations + 1):
            counts, positions = np.zeros(len(model.t)), np.zeros_like(model.log_d)
            jobs = chunks(n_pairs, _PAIRS_PER_JOB)
            results = parallel_map(partial(expected_counts, model), jobs)
            for (first, last), (slots, shares, own) in zip(jobs, results, strict=True):
                np.add.at(counts, slots, shares)
                positions += own
                task.advance(last - first)
            model = model._replace(t=counts / max(counts.sum(), 1))
            if iteration >= _MODEL_1_ITERATIONS:
                model = model._replace(log_d=np.log(normalized(positions, 0.2), dtype=np.float64))
    return counts


@cache
def _ways_to_align() -> Array:
    """N(l, m): the sum over k of k! S(l, k) S(m, k), with S the Stirling numbers."""
    stirling = np.eye(MOST_WORDS + 1)
    for n in range(1, MOST_WORDS + 1):
        stirling[n, 1:] = np.arange(1, MOST_WORDS + 1) * stirling[n - 1, 1:] + stirling[n - 1, :-1]
    orders = np.array([float(math.factorial(k)) for k in range(MOST_WORDS + 1)])
    return np.asarray(stirling * orders @ stirling.T)


@kernel
def _meetings(
    occurrences: Ragged,
    sides: tuple[Side, Side],
    lengths: tuple[Array, Array],
    ways: Array,
    first: int,
    last: int,
) -> tuple[Array, Array, Array]:
    source, target = sides
    totals, times = np.zeros(len(lengths[1])), np.zeros(len(lengths[1]), np.int32)
    sizes, partners, counts = np.zeros(last - first, np.int64), [], []
    for phrase in range(first, last):
        met, a = [], lengths[0][phrase]
        for pair in occurrences.values[
            occurrences.offsets[phrase] : occurrences.offsets[phrase + 1]
        ]:
            m = source.offsets[pair + 1] - source.offsets[pair]
            n = target.offsets[pair + 1] - target.offsets[pair]
            for token in range(target.offsets[pair], target.offsets[pair + 1]):
                for b, other in enumerate(target.phrases[token], 1):
                    if other != NONE:
                        if times[other] == 0:
                            met.append(other)
                        totals[other] += ways[m - a, n - b] / ways[m, n]
                        times[other] += 1
        for other in np.sort(np.array(met)):
            if times[other] > 1 or a == lengths[1][other] == 1:
                partners.append(other)
                counts.append(totals[other])
                sizes[phrase - first] += 1
            totals[other] = times[other] = 0
    return sizes, np.array(partners), np.array(counts)


def _marginal(values: Array, keys: Array) -> Array:
    return np.asarray(np.maximum(np.bincount(keys, values), 1e-300)[keys])


def _highest(rows: Array, values: Array, limit: int) -> Array:
    """The places of each row's `limit` highest values, in order of the sorted `rows`."""
    order = np.lexsort((-values, rows))
    return np.asarray(order[ranks_in_runs(rows) < limit])
