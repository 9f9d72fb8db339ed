"""The word-based noisy channel (Brown et al. 1990), as a table of decoding steps.

The channel runs from the translation e to the input f. A word e has a fertility n(phi | e) and
yields each of its words with t(f | e); NULL yields the rest. Both tables are relative frequencies
in an alignment that gives each f at most one e. An input word then has the steps of Germann's
stack decoder (2001):

    Add       f -> e      n(1 | e) t(f | e)
    AddZfert  f -> z e    n(0 | z) n(1 | e) t(f | e)
    AddNull   f ->        p1 t(f | NULL)

and two neighbouring input words have

    Extend    f f' -> e   n(2 | e) t(f | e) t(f' | e), with or without a z before the e.

The scores are log t (with p1), log n, and the number of words from NULL.
"""

import numpy as np

from mtlab.core.bitext import Bitext
from mtlab.core.grouping import group
from mtlab.core.links import Links
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.phrase.table import PhraseTable

_TRANSLATIONS = 10  # for each input word, by p(e | f)
_ZERO_FERTILITY_WORDS = 6  # for each e: those most often seen unlinked just before it
_FERTILITY_PRIOR = 2.0
_NONE = -1


def build_channel_table(bitext: Bitext, links: Links) -> PhraseTable:
    """`links` must give each source word at most one target word."""
    f, e, n_e = bitext.source.values, bitext.target.values, len(bitext.target_vocab)
    f_tokens, e_tokens = bitext.linked_tokens(links)
    fertility = np.bincount(e_tokens, minlength=len(e))
    log_n = _log_fertility(e, np.minimum(fertility, 3), n_e)

    origin = np.full(len(f), _NONE)  # the e token of each f token
    origin[f_tokens] = e_tokens
    origin_word = np.where(origin == _NONE, _NONE, e[origin])
    word_pair, _, counts = group(f.astype(np.int64) * (n_e + 1) + origin_word + 1)
    yielded = np.bincount(origin_word + 1)
    yielded[0] = len(f)  # p1 t(f | NULL), with p1 the share of words from NULL
    log_t = np.log(counts[word_pair] / yielded[origin_word + 1])  # by f token

    singles = _commonest(f, origin_word + 1, _TRANSLATIONS)
    joined = np.flatnonzero((origin[:-1] == origin[1:]) & (origin[1:] != _NONE))
    bigram = group(f[joined].astype(np.int64) * len(bitext.source_vocab) + f[joined + 1])[0]
    doubles = joined[_commonest(bigram, origin_word[joined], _TRANSLATIONS)]
    tokens = np.concatenate([singles, doubles])
    widths = np.repeat([1, 2], [len(singles), len(doubles)])

    # Each step once as it is, and once after each of its word's zero-fertility words.
    inserted = _zero_fertility_words(bitext, fertility).take(origin_word[tokens] + 1)
    step, z = inserted.row_numbers(), inserted.values
    tokens, widths, word = tokens[step], widths[step], origin_word[tokens[step]]
    last = tokens + widths - 1
    scores = [
        log_t[tokens] + np.where(widths == 2, log_t[last], 0),
        np.where(word == _NONE, 0, log_n[word, widths]) + np.where(z == _NONE, 0, log_n[z, 0]),
        word == _NONE,
    ]
    sources = np.stack([f[tokens], np.where(widths == 2, f[last], _NONE)], axis=1)
    firsts = np.flatnonzero(np.diff(sources, axis=0, prepend=_NONE - 1).any(axis=1))
    link_bits = np.where(word == _NONE, 0, np.where(widths == 2, 0x101, 1) << (z != _NONE))
    return PhraseTable(
        _without_gaps(sources[firsts]),
        np.append(firsts, len(tokens)),
        _without_gaps(np.stack([z, word], axis=1)),
        np.stack(scores, axis=1, dtype=np.float32),
        np.zeros((len(tokens), 0), np.float32),
        link_bits.astype(np.int64),
    )


def _log_fertility(words: Array, fertility: Array, n_words: int) -> Array:
    """[word, 0..3], smoothed towards the distribution over all words."""
    counts = np.bincount(words * 4 + fertility, minlength=4 * n_words).reshape(n_words, 4)
    overall = (counts.sum(axis=0) + 1) / (len(words) + 4)
    smoothed = counts + _FERTILITY_PRIOR * overall
    return np.asarray(np.log(smoothed / smoothed.sum(axis=1, keepdims=True)))


def _commonest(keys: Array, values: Array, limit: int) -> Array:
    """One place for each of a key's `limit` commonest values, in order of the keys."""
    _, places, counts = group(keys.astype(np.int64) * (values.max(initial=0) + 1) + values)
    places = places[np.lexsort((-counts, keys[places]))]
    ordered = keys[places]
    return np.asarray(places[np.arange(len(places)) - np.searchsorted(ordered, ordered) < limit])


def _zero_fertility_words(bitext: Bitext, fertility: Array) -> Ragged:
    """Row `e + 1` lists what may precede e, beginning with nothing. Row 0 is for NULL."""
    e, sentence = bitext.target.values, bitext.target.row_numbers()
    before = np.flatnonzero((fertility[:-1] == 0) & (sentence[:-1] == sentence[1:]))
    before = before[_commonest(e[before + 1], e[before], _ZERO_FERTILITY_WORDS)]
    offsets = offsets_of(np.bincount(e[before + 1] + 1, minlength=len(bitext.target_vocab) + 1))
    return Ragged(np.insert(e[before], offsets[:-1], _NONE), offsets + np.arange(len(offsets)))


def _without_gaps(rows: Array) -> Ragged:
    return Ragged(rows[rows != _NONE].astype(np.int32), offsets_of((rows != _NONE).sum(axis=1)))
