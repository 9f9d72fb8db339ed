"""Model 4's tables, as relative frequencies in an alignment of the training text."""

from typing import NamedTuple

import numpy as np

from mtlab.align.classes import N_CLASSES, classes_with_unknown
from mtlab.align.ibm4 import smoothed_by_class
from mtlab.align.stage import normalized
from mtlab.core.bitext import Bitext
from mtlab.core.checks import checked_ids, checked_numbers, checked_shape
from mtlab.core.grouping import commonest, ranks_in_runs
from mtlab.core.links import Links
from mtlab.core.ragged import Array
from mtlab.core.store import Parts
from mtlab.core.threads import parallel_map
from mtlab.decode.cepts import REACH

NULL = -1  # also fills the unused places of a list
MAX_FERTILITY = 5  # this count stands for all higher ones too
LOWEST = -50.0  # the logarithm of a probability that was never seen
TRANSLATIONS = 10
INSERTIONS = 8
_FERTILITY_PRIOR = 2.0
_UNIFORM_SHARE = 0.02


class Channel(NamedTuple):
    """In a table by word, the last row serves every word that training did not see."""

    translations: Array  # [f, TRANSLATIONS]: the words e that it is most often linked to
    log_t: Array  # the same shape: t(f | e)
    log_t_null: Array  # [f]
    log_n: Array  # [e, phi]
    insertions: Array  # [e, INSERTIONS, 2]: runs of zero-fertility words seen just before it
    source_classes: Array  # B
    target_classes: Array  # A
    log_head: Array  # d_1 [A or N_CLASSES for the first cept, B, REACH + j - center]
    log_tail: Array  # d_>1 [B, j - previous j]
    null_odds: Array  # log p0 and log p1

    @staticmethod
    def from_parts(parts: Parts, n_source_words: int, n_target_words: int) -> "Channel":
        f, e = n_source_words + 1, n_target_words + 1

        def ids(name: str, lowest: int, below: int, *shape: int) -> Array:
            checked_ids(checked_shape(parts[name], np.int32, *shape).ravel(), below, lowest)
            return np.asarray(parts[name])

        def numbers(name: str, *shape: int) -> Array:
            return checked_numbers(checked_shape(parts[name], np.float32, *shape), *shape)

        return Channel(
            ids("translations", NULL, n_target_words, f, TRANSLATIONS),
            numbers("log_t", f, TRANSLATIONS),
            numbers("log_t_null", f),
            numbers("log_n", e, MAX_FERTILITY + 1),
            ids("insertions", NULL, n_target_words, e, INSERTIONS, 2),
            ids("source_classes", 0, N_CLASSES, f),
            ids("target_classes", 0, N_CLASSES, e),
            numbers("log_head", N_CLASSES + 1, N_CLASSES, 2 * REACH + 1),
            numbers("log_tail", N_CLASSES, REACH + 1),
            numbers("null_odds", 2),
        )


def estimate_channel(bitext: Bitext, links: Links) -> Channel:
    """`links` must give each source word at most one target word."""
    f, e, n_e = bitext.source.values, bitext.target.values, len(bitext.target_vocab)
    f_tokens, e_tokens = bitext.linked_tokens(links)
    fertility = np.bincount(e_tokens, minlength=len(e))
    counts = _counts((e, np.minimum(fertility, MAX_FERTILITY)), n_e + 1, MAX_FERTILITY + 1)
    log_n = np.log(normalized(counts + _FERTILITY_PRIOR * normalized(counts.sum(0) + 1)))
    unlinked = np.delete(f, f_tokens)
    null_counts = np.bincount(unlinked, minlength=len(bitext.source_vocab) + 1)
    p1 = np.clip(len(unlinked) / max(len(f_tokens), 1), 0.001, 0.9)
    classes = _classes(bitext)
    return Channel(
        *_translations(f[f_tokens], e[e_tokens], len(bitext.source_vocab)),
        _logarithms(null_counts / max(len(unlinked), 1)),
        log_n,
        _insertions(bitext, fertility),
        *classes,
        *_distortions(bitext, links, classes),
        np.log([1 - p1, p1], dtype=np.float32),
    )


def _translations(f: Array, e: Array, n_f: int) -> tuple[Array, Array]:
    kept = commonest(f, e, TRANSLATIONS)
    pairs = f.astype(np.int64) << 32 | e
    distinct, counts = np.unique(pairs, return_counts=True)
    t = counts[np.searchsorted(distinct, pairs[kept])] / np.bincount(e)[e[kept]]
    words, probabilities = np.full((n_f + 1, TRANSLATIONS), NULL), np.zeros((n_f + 1, TRANSLATIONS))
    places = _places(f[kept])
    words[places], probabilities[places] = e[kept], t
    return words.astype(np.int32), _logarithms(probabilities)


def _insertions(bitext: Bitext, fertility: Array) -> Array:
    e, sentence = bitext.target.values, bitext.target.row_numbers()
    idle_before = np.append(False, (fertility[:-1] == 0) & (sentence[:-1] == sentence[1:]))
    tokens = np.flatnonzero(idle_before & (fertility > 0))
    runs = np.column_stack([np.where(idle_before[tokens - 1], e[tokens - 2], NULL), e[tokens - 1]])
    names = np.unique((runs[:, 0] + 1).astype(np.int64) << 32 | runs[:, 1], return_inverse=True)[1]
    kept = commonest(e[tokens], names, INSERTIONS)
    table = np.full((len(bitext.target_vocab) + 1, INSERTIONS, 2), NULL, np.int32)
    table[_places(e[tokens[kept]])] = runs[kept]
    return table


def _classes(bitext: Bitext) -> tuple[Array, Array]:
    sides = (bitext.source, len(bitext.source_vocab)), (bitext.target, len(bitext.target_vocab))
    source, target = parallel_map(lambda side: classes_with_unknown(*side), sides)
    return source, target


def _distortions(bitext: Bitext, links: Links, classes: tuple[Array, Array]) -> tuple[Array, Array]:
    f_tokens, e_tokens = bitext.linked_tokens(links)
    by_cept = np.lexsort((f_tokens, e_tokens))
    j, pair, e_tokens = (
        links.positions[by_cept, 0],
        links.pair_numbers()[by_cept],
        e_tokens[by_cept],
    )
    a, b = classes[1][bitext.target.values[e_tokens]], classes[0][bitext.source.values[f_tokens]]
    is_head, b = np.diff(e_tokens, prepend=-1) > 0, b[by_cept]
    cept = np.cumsum(is_head) - 1
    centers = np.ceil(np.bincount(cept, j) / np.bincount(cept)).astype(np.int64)
    is_first = np.diff(pair[is_head], prepend=-1) > 0
    before = np.where(is_first, N_CLASSES, np.roll(a[is_head], 1))
    jumps = np.clip(j[is_head] - np.where(is_first, -1, np.roll(centers, 1)), -REACH, REACH)
    head = _counts((before, b[is_head], REACH + jumps), N_CLASSES + 1, N_CLASSES, 2 * REACH + 1)
    steps = np.minimum(np.diff(j, prepend=0), REACH)
    tail = _counts((b[~is_head], steps[~is_head]), N_CLASSES, REACH + 1)
    log_head, log_tail = (np.log(smoothed_by_class(own, _UNIFORM_SHARE)) for own in (head, tail))
    return log_head, log_tail


def _counts(events: tuple[Array, ...], *shape: int) -> Array:
    flat = np.bincount(np.ravel_multi_index(events, shape), minlength=int(np.prod(shape)))
    return flat.reshape(shape)


def _places(rows: Array) -> tuple[Array, Array]:
    """For sorted row numbers, the next free column of each."""
    return rows, ranks_in_runs(rows)


def _logarithms(probabilities: Array) -> Array:
    return np.log(np.maximum(probabilities, np.exp(LOWEST))).astype(np.float32)
