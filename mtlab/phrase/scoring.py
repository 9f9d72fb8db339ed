"""From extracted phrase pairs to a table with Moses's four scores and msd reordering.

The scores are p(f|e), lex(f|e), p(e|f) and lex(e|f), with f the source. Where a pair occurs with
several link patterns, the one with the highest lexical weight counts (Koehn et al. 2003).
"""

from functools import partial

import numpy as np

from mtlab.core import progress
from mtlab.core.bitext import Bitext
from mtlab.core.grouping import group, ranks_in_runs
from mtlab.core.jit import kernel
from mtlab.core.links import Links
from mtlab.core.ngrams import number_ngrams
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.threads import together
from mtlab.phrase.extract import extract
from mtlab.phrase.lexical import token_weights
from mtlab.phrase.table import MAX_PHRASE_LENGTH, N_ORIENTATIONS, PhraseTable

MAX_TRANSLATIONS = 100
LARGE_TABLE = 20_000_000  # extracted pairs
_ALWAYS_KEPT_LENGTH = 3
_ORIENTATION_PRIOR = 0.5


def build_phrase_table(bitext: Bitext, links: Links) -> PhraseTable:
    """Keeps each source phrase's MAX_TRANSLATIONS most frequent translations."""
    found = extract(bitext, links)
    with progress.task("Scoring phrases", 3, "steps") as task:
        (source_ids, is_unique), (target_ids, _) = together(
            partial(_phrase_ids, bitext.source, found["source_start"], found["source_length"]),
            partial(_phrase_ids, bitext.target, found["target_start"], found["target_length"]),
        )
        if len(found) > LARGE_TABLE:
            kept = ~is_unique | (found["source_length"] <= _longest_unique(found, is_unique))
            found, source_ids, target_ids = found[kept], source_ids[kept], target_ids[kept]
        task.advance()
        width = int(target_ids.max(initial=0)) + 1
        (entry_of, example, counts), weights = together(
            lambda: group(source_ids.astype(np.int64) * width + target_ids),
            partial(token_weights, bitext, links),
        )
        source_ids, target_ids = source_ids[example], target_ids[example]
        task.advance()

        lexical = np.full((len(counts), 2), -np.inf, np.float32)
        orientations = np.full((len(counts), 2, N_ORIENTATIONS), _ORIENTATION_PRIOR, np.float32)
        _tally(found, entry_of, weights, example, lexical, orientations)
        found = found.take(example)  # one for each entry, which frees the rest
        del entry_of, weights
        kept = _most_frequent(source_ids, counts, lexical)
        discount = _discount(counts)
        inverse, direct, entries, reordering = together(
            lambda: _log_conditional(counts, target_ids, source_ids, discount)[kept],
            lambda: _log_conditional(counts, source_ids, target_ids, discount)[kept],
            lambda: found.take(kept),
            lambda: _log_shares(orientations.take(kept, axis=0)),
        )
        scores = np.stack([inverse, lexical[kept, 0], direct, lexical[kept, 1]], axis=1)
        task.advance()

        firsts = np.flatnonzero(np.diff(source_ids[kept], prepend=-1))
        starts, lengths = entries["source_start"], entries["source_length"]
        sources, targets, link_bits = together(
            lambda: bitext.source.spans(starts[firsts], lengths[firsts]),
            lambda: bitext.target.spans(entries["target_start"], entries["target_length"]),
            lambda: _link_bits(entries, _targets_by_token(bitext, links)),
        )
        offsets = np.append(firsts, len(entries))
        return PhraseTable(sources, offsets, targets, scores, reordering, link_bits)


def _log_shares(orientations: Array) -> Array:
    orientations /= orientations.sum(axis=2, keepdims=True)
    return np.log(orientations, out=orientations).reshape(-1, 2 * N_ORIENTATIONS)


def _targets_by_token(bitext: Bitext, links: Links) -> Ragged:
    source_tokens, target_tokens = bitext.linked_tokens(links)
    degrees = np.bincount(source_tokens, minlength=len(bitext.source.values))
    return Ragged(target_tokens, offsets_of(degrees))


def _phrase_ids(text: Ragged, starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Ids that rise with length, then with word ids; and whether the text has the phrase once."""
    ids, is_unique, first = np.empty(len(starts), np.int32), np.empty(len(starts), np.bool_), 0
    for length, ngrams in enumerate(number_ngrams(text, MAX_PHRASE_LENGTH), 1):
        own = np.flatnonzero(lengths == length)
        numbers = ngrams.at[starts[own]]
        ids[own], is_unique[own] = first + numbers, ngrams.frequency[numbers] == 1
        first += len(ngrams.start)
    return ids, is_unique


def _longest_unique(found: Array, is_unique: Array) -> int:
    """Long phrases that were seen once are most of a large table, and will seldom be seen again."""
    by_length = np.bincount(found["source_length"][is_unique], minlength=MAX_PHRASE_LENGTH + 1)
    sizes = len(found) - by_length.sum() + np.cumsum(by_length)
    return max(_ALWAYS_KEPT_LENGTH, int(np.searchsorted(sizes, LARGE_TABLE, side="right")) - 1)


def _discount(counts: Array) -> float:
    once, twice = (counts == 1).sum(), (counts == 2).sum()
    return float(once / (once + 2 * twice)) if twice else 0.5


def _log_conditional(counts: Array, given: Array, other: Array, discount: float) -> Array:
    """log p(other | given) with Kneser-Ney smoothing (Foster et al. 2006)."""
    total, variety = np.bincount(given, counts)[given], np.bincount(given)[given]
    lower_order = np.bincount(other)[other] / max(len(counts), 1)
    return np.asarray(
        np.log((counts - discount + discount * variety * lower_order) / total), np.float32
    )


def _most_frequent(source_ids: Array, counts: Array, lexical: Array) -> Array:
    crowded = np.flatnonzero(np.bincount(source_ids)[source_ids] > MAX_TRANSLATIONS)
    ids = source_ids[crowded]
    ranked = crowded[np.lexsort((-lexical[crowded].sum(axis=1), -counts[crowded], ids))]
    is_kept = np.ones(len(counts), np.bool_)
    is_kept[ranked[ranks_in_runs(ids) >= MAX_TRANSLATIONS]] = False
    return np.flatnonzero(is_kept)


@kernel
def _tally(
    found: Array,
    entry_of: Array,
    weights: tuple[Array, Array],
    example: Array,
    lexical: Array,
    orientations: Array,
) -> None:
    for number in range(len(found)):
        pair, entry = found[number], entry_of[number]
        orientations[entry, 0, pair.to_previous] += 1
        orientations[entry, 1, pair.to_next] += 1
        source = target = 0.0
        for token in range(pair.source_start, pair.source_start + pair.source_length):
            source += weights[0][token]
        for token in range(pair.target_start, pair.target_start + pair.target_length):
            target += weights[1][token]
        if target > lexical[entry, 1]:
            lexical[entry, 1], example[entry] = target, number
        lexical[entry, 0] = max(lexical[entry, 0], source)


@kernel
def _link_bits(entries: Array, targets_of: Ragged) -> Array:
    bits = np.zeros(len(entries), np.int64)
    for number in range(len(entries)):
        pair = entries[number]
        for position in range(pair.source_length):
            token = pair.source_start + position
            for link in range(targets_of.offsets[token], targets_of.offsets[token + 1]):
                bits[number] |= 1 << (8 * position + targets_of.values[link] - pair.target_start)
    return bits
