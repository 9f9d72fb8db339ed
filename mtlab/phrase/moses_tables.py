"""Moses's phrase table and reordering table as text, in and out."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mtlab.core.grouping import group, rank_rows, sort_keys
from mtlab.core.ragged import Array, Ragged
from mtlab.core.threads import chunks
from mtlab.core.vocab import Vocab
from mtlab.phrase.table import MAX_PHRASE_LENGTH, N_ORIENTATIONS, PhraseTable
from mtlab.text.fields import Fields
from mtlab.text.files import PathLike

_LOWEST_SCORE = -100.0
_SOURCES_AT_ONCE = 5_000
_LINK = re.compile(r"([0-6])-([0-6])")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
    | {"[": "&#91;", "]": "&#93;", "\r": "&#13;"}
)


def escape(word: str) -> str:
    """As Moses's tokeniser does."""
    return word.translate(_ESCAPES)


def read_tables(
    phrases: PathLike, n_scores: int, reordering: PathLike | None
) -> tuple[Vocab, PhraseTable]:
    """One vocabulary serves both languages. Tokens stay as they are written."""
    rows = _Rows(phrases, "phrase table")
    sources, targets = rows.phrases(0), rows.phrases(1)
    used = np.flatnonzero(np.bincount(np.concatenate([sources.values, targets.values])))
    vocab = Vocab(rows.vocab.decode(used))
    ids = np.zeros(len(rows.vocab), np.int32)
    ids[used] = np.arange(len(used))
    sources, targets = sources.mapped(ids), targets.mapped(ids)
    turns = np.zeros((sources.n_rows, 0), np.float32)
    if reordering is not None:
        turns = _reordering(_Rows(reordering, "reordering table"), vocab, sources, targets)
    order, is_first = sort_keys(rank_rows(sources))
    return vocab, PhraseTable(
        sources.take(order[is_first]),
        np.append(np.flatnonzero(is_first), len(order)),
        targets.take(order),
        rows.scores(n_scores)[order],
        turns[order],
        rows.link_bits()[order],
    )


def table_lines(
    table: PhraseTable, source_words: list[str], target_words: list[str], reordering: bool
) -> Iterator[str]:
    """The phrase table, or else the reordering table."""
    values = table.reordering if reordering else table.scores
    sources, targets = np.array(source_words, object), np.array(target_words, object)
    for first, last in chunks(table.sources.n_rows, _SOURCES_AT_ONCE):
        bounds = table.first_entry[first : last + 1]
        entries = np.arange(bounds[0], bounds[-1])
        phrases = _spelled(table.sources.take(np.arange(first, last)), sources)
        columns = [
            np.repeat(np.array(phrases, object), np.diff(bounds)).tolist(),
            _spelled(table.targets.take(entries), targets),
            *map(_probabilities, values[entries].T),
        ]
        if not reordering:
            columns.append(_link_lists(table, entries))
        yield from map(" ".join, zip(*columns, strict=True))


def _spelled(phrases: Ragged, words: Array) -> list[str]:
    tokens, offsets = words[phrases.values].tolist(), phrases.offsets.tolist()
    return [" ".join(tokens[start:end]) + " |||" for start, end in pairwise(offsets)]


def _probabilities(scores: Array) -> list[str]:
    """Scores recur, so each is formatted once."""
    distinct, places = np.unique(scores, return_inverse=True)
    texts = [f"{value:.6g}" for value in np.exp(distinct, dtype=float).tolist()]
    return [texts[place] for place in places.tolist()]


def _link_lists(table: PhraseTable, entries: Array) -> list[str]:
    _, firsts, places = np.unique(table.links[entries], return_index=True, return_inverse=True)
    texts = ["".join(f" {i}-{j}" for i, j in table.entry_links(own)) for own in entries[firsts]]
    return ["|||" + texts[place] for place in places.tolist()]


class _Rows(Fields):
    """Lines of columns between `|||`."""

    def __init__(self, path: PathLike, kind: str) -> None:
        super().__init__(path, kind)
        values, offsets = self.lines
        self.filled = np.flatnonzero(self.lines.lengths)
        if len(self.filled) == 0:
            raise self.fail(0, "it is empty")
        starts, ends = offsets[self.filled], offsets[self.filled + 1]
        bars = np.flatnonzero(values == self.id_of("|||"))
        first_bar = np.searchsorted(bars, starts)
        bars = np.append(bars, [len(values)] * 4)
        self.edges = [starts - 1, *(np.minimum(bars[first_bar + k], ends) for k in range(4))]
        self.require(self.edges[2] < ends, self.filled, "expected source ||| target ||| scores")

    def column(self, number: int) -> Ragged:
        starts = self.edges[number] + 1
        lengths = np.maximum(self.edges[number + 1] - starts, 0)
        return self.lines.spans(starts, lengths)

    def phrases(self, number: int) -> Ragged:
        phrases = self.column(number)
        limit = f"phrases of over {MAX_PHRASE_LENGTH} words are not supported"
        self.require(phrases.lengths <= MAX_PHRASE_LENGTH, self.filled, limit)
        return phrases._replace(values=self.words(phrases.values))

    def scores(self, count: int) -> Array:
        column = self.column(2)
        self.require(column.lengths == count, self.filled, f"expected {count} scores")
        values = self.numbers(column.values.reshape(-1, count), self.filled)
        self.require((values >= 0) & np.isfinite(values), self.filled, "expected probabilities")
        return np.asarray(np.log(np.maximum(values, np.exp(_LOWEST_SCORE))), np.float32)

    def link_bits(self) -> Array:
        items = self.column(3)
        items = items._replace(values=self.words(items.values))
        bit_of = np.zeros(len(self.vocab), np.int64)
        for item in np.flatnonzero(np.bincount(items.values)).tolist():
            if match := _LINK.fullmatch(self.vocab.words[item]):
                bit_of[item] = 1 << (8 * int(match[1]) + int(match[2]))
        bits = np.bitwise_or.reduceat(np.append(bit_of[items.values], 0), items.offsets[:-1])
        return np.asarray(bits * (items.lengths > 0))


def _reordering(rows: _Rows, vocab: Vocab, sources: Ragged, targets: Ragged) -> Array:
    """By phrase pair. A pair that the table lacks scores 0."""
    phrases = rows.phrases(0), rows.phrases(1)
    ids, n_pairs = vocab.lookup(rows.vocab.words, unknown=len(vocab)), sources.n_rows
    scores = rows.scores(2 * N_ORIENTATIONS)
    both = [(own, phrases[side].mapped(ids)) for side, own in enumerate((sources, targets))]
    if all(np.array_equal(a, b) for own, other in both for a, b in zip(own, other, strict=True)):
        return scores  # Moses's training writes both tables in one order
    source_ranks, target_ranks = (rank_rows(Ragged.concatenate(side)) for side in both)
    pairs, members, _ = group(source_ranks * (target_ranks.max() + 1) + target_ranks)
    by_pair = np.zeros((len(members), 2 * N_ORIENTATIONS), np.float32)
    by_pair[pairs[n_pairs:]] = scores
    return np.asarray(by_pair[pairs[:n_pairs]])
