"""BLEU from word ids. Scores, significance tests and tuning all sum rows of `statistics`."""

from collections.abc import Sequence

import numpy as np

from mtlab.core.grouping import group
from mtlab.core.ragged import Array, Ragged
from mtlab.core.vocab import Vocab, split_tokens

ORDER = 4
# The columns of a row of statistics, laid out as in sacreBLEU.
LENGTH, REFERENCE_LENGTH = 0, 1
MATCHES = slice(2, 2 + ORDER)
TOTALS = slice(2 + ORDER, 2 + 2 * ORDER)
WIDTH = 2 + 2 * ORDER


def statistics(
    hypotheses: Ragged, references: Sequence[Ragged], sentence_of: Array | None = None
) -> Array:
    """One row per hypothesis. Hypothesis `h` translates row `sentence_of[h]` of the references."""
    n_hypotheses, n_sentences = hypotheses.n_rows, references[0].n_rows
    if sentence_of is None:
        sentence_of = np.arange(n_hypotheses)
    rows = np.zeros((n_hypotheses, WIDTH), np.int32)
    rows[:, LENGTH] = hypotheses.lengths
    rows[:, TOTALS] = np.maximum(hypotheses.lengths[:, None] - np.arange(ORDER), 0)
    lengths = np.sort([reference.lengths[sentence_of] for reference in references], axis=0)
    closest = np.abs(lengths - hypotheses.lengths).argmin(axis=0)  # the shorter on a tie
    rows[:, REFERENCE_LENGTH] = lengths[closest, np.arange(n_hypotheses)]

    text = Ragged.concatenate([hypotheses, *references])
    sentence = np.concatenate([sentence_of, np.tile(np.arange(n_sentences), len(references))])
    row_at, width = text.row_numbers(), int(text.values.max(initial=0)) + 1
    # An n-gram's name starts from its sentence, so it can match only within that sentence.
    starts, names = np.arange(len(text.values)), sentence[row_at]
    for order in range(ORDER):
        fits = starts + order < text.offsets[row_at[starts] + 1]
        starts, names = starts[fits], names[fits].astype(np.int64)
        names, members, _ = group(names * width + text.values[starts + order])
        _, firsts, counts = group(row_at[starts].astype(np.int64) * len(members) + names)
        row, name = row_at[starts[firsts]], names[firsts]
        own = row < n_hypotheses
        allowed = np.zeros(len(members), np.int64)
        np.maximum.at(allowed, name[~own], counts[~own])
        clipped = np.minimum(counts[own], allowed[name[own]])
        rows[:, MATCHES.start + order] = np.bincount(row[own], clipped, n_hypotheses)
        extensible = allowed[names] > 0
        starts, names = starts[extensible], names[extensible]
    return rows


def line_statistics(systems: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> Array:
    """[systems, sentences, WIDTH] for tokenised lines."""
    n = len(references[0])
    vocab = Vocab([]).extended(
        word for text in references for s in text for word in split_tokens(s)
    )
    ids = vocab.encode([line for text in (*systems, *references) for line in text], len(vocab))
    first_reference = len(systems) * n
    rows = statistics(
        ids.take(np.arange(first_reference)),
        [ids.take(np.arange(start, start + n)) for start in range(first_reference, ids.n_rows, n)],
        np.tile(np.arange(n), len(systems)),
    )
    return rows.reshape(len(systems), n, WIDTH)


def precisions(sums: Array) -> Array:
    """From 0 to 1. The k-th order without a match counts 1/2^k matches, as in sacreBLEU."""
    matches, totals = sums[..., MATCHES], sums[..., TOTALS]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    return np.where((totals > 0) & (matches[..., :1] > 0), smoothed / np.maximum(totals, 1), 0)


def score(sums: Array) -> Array:
    """BLEU from 0 to 100, for each row of summed statistics."""
    return np.asarray(100 * _brevity_penalty(sums) * precisions(sums).prod(axis=-1) ** (1 / ORDER))


def sentence_score(rows: Array) -> Array:
    """The same over only the orders that a short sentence has, as in sacreBLEU."""
    has_order = rows[..., TOTALS] > 0
    product = np.where(has_order, precisions(rows), 1).prod(axis=-1) * has_order[..., 0]
    return np.asarray(100 * _brevity_penalty(rows) * product ** (1 / has_order.sum(-1).clip(1)))


def _brevity_penalty(sums: Array) -> Array:
    shortfall = 1 - sums[..., REFERENCE_LENGTH] / np.maximum(sums[..., LENGTH], 1)
    return np.asarray(np.exp(np.minimum(shortfall, 0)))


def corpus_bleu(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """Of tokenised lines."""
    return float(score(line_statistics([hypotheses], [references])[0].sum(axis=0)))
