import math
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtlab.core.bitext import Bitext
from mtlab.core.links import Links
from mtlab.phrase.extract import extract
from mtlab.phrase.scoring import build_phrase_table
from mtlab.phrase.table import DISCONTINUOUS, MONOTONE, SWAP


@st.composite
def linked_pair(draw):
    source, target = (
        draw(st.lists(st.sampled_from(words), min_size=1, max_size=9)) for words in ("abc", "xyz")
    )
    link = st.tuples(st.integers(0, len(source) - 1), st.integers(0, len(target) - 1))
    return source, target, draw(st.sets(link, max_size=8))


corpora = st.lists(linked_pair(), min_size=1, max_size=4)


def encoded(pairs):
    sources, targets, links = zip(*pairs, strict=True)
    return Bitext.of(list(map(" ".join, sources)), list(map(" ".join, targets))), Links.of(links)


def brute_force(source, target, links, longest=7):
    """Source span, target span, and the orientations to the previous and the next phrase."""
    corners = links | {(-1, -1), (len(source), len(target))}

    def turn(ahead, back):
        return {(True, False): MONOTONE, (False, True): SWAP}.get(
            (ahead in corners, back in corners), DISCONTINUOUS
        )

    for start, end in combinations(range(len(source) + 1), 2):
        for first, last in combinations(range(len(target) + 1), 2):
            inside = [(start <= i < end, first <= j < last) for i, j in links]
            is_consistent = (True, True) in inside and all(a == b for a, b in inside)
            if is_consistent and max(end - start, last - first) <= longest:
                before = turn((start - 1, first - 1), (end, first - 1))
                yield start, end, first, last, before, turn((end, last), (start - 1, last))


def entries_of(table, bitext):
    return {
        (
            " ".join(bitext.source_vocab.decode(words)),
            " ".join(bitext.target_vocab.decode(table.targets.row(entry))),
        ): entry
        for number, words in enumerate(table.sources.rows())
        for entry in range(*table.first_entry[number : number + 2])
    }


@given(corpora, st.integers(1, 7))
def test_extraction_equals_brute_force(pairs, longest):
    bitext, links = encoded(pairs)
    expected = [
        (s + start, t + first, end - start, last - first, *turns)
        for pair, s, t in zip(pairs, bitext.source.offsets, bitext.target.offsets, strict=False)
        for start, end, first, last, *turns in brute_force(*pair, longest)
    ]
    assert sorted(extract(bitext, links, longest).tolist()) == sorted(expected)


def lexical_weigher(pairs):
    """lex(source span | its links), by Koehn's definition."""
    counts = Counter()
    for source, target, links in pairs:
        counts.update((source[i], target[j]) for i, j in links)
        counts.update((w, None) for i, w in enumerate(source) if all(i != a for a, _ in links))
        counts.update((None, w) for j, w in enumerate(target) if all(j != b for _, b in links))

    def weight(source, target, links, span):
        def w(f, e):
            return counts[f, e] / sum(n for (_, other), n in counts.items() if other == e)

        return math.prod(
            np.mean(
                [w(source[i], target[j]) for own, j in links if own == i] or [w(source[i], None)]
            )
            for i in range(*span)
        )

    return weight


@given(corpora)
def test_scores_equal_their_definitions(pairs):
    flipped = [(target, source, {(j, i) for i, j in links}) for source, target, links in pairs]
    inverse, direct, seen = lexical_weigher(pairs), lexical_weigher(flipped), defaultdict(list)
    for pair, other in zip(pairs, flipped, strict=True):
        for start, end, first, last, *turns in brute_force(*pair):
            key = " ".join(pair[0][start:end]), " ".join(pair[1][first:last])
            seen[key].append((inverse(*pair, (start, end)), direct(*other, (first, last)), *turns))
    n = Counter(map(len, seen.values()))
    discount = n[1] / (n[1] + 2 * n[2]) if n[2] else 0.5

    def conditional(key, given):
        rivals = [len(rows) for other, rows in seen.items() if other[given] == key[given]]
        lower = sum(other[1 - given] == key[1 - given] for other in seen) / len(seen)
        return (len(seen[key]) - discount + discount * len(rivals) * lower) / sum(rivals)

    bitext, links = encoded(pairs)
    table = build_phrase_table(bitext, links)
    entries = entries_of(table, bitext)
    assert entries.keys() == seen.keys()
    for key, entry in entries.items():
        lex_inverse, lex_direct, *turns = zip(*seen[key], strict=True)
        expected = [conditional(key, 1), max(lex_inverse), conditional(key, 0), max(lex_direct)]
        assert np.exp(table.scores[entry]) == pytest.approx(expected, rel=1e-4)
        expected = [
            (way.count(turn) + 0.5) / (len(way) + 1.5) for way in turns for turn in range(3)
        ]
        assert np.exp(table.reordering[entry]) == pytest.approx(expected, rel=1e-4)


def test_entries_keep_their_links():
    bitext, links = encoded([("ab", "xyz", {(0, 2), (1, 0)})])
    table = build_phrase_table(bitext, links)
    assert table.entry_links(entries_of(table, bitext)["a b", "x y z"]) == ((0, 2), (1, 0))


def test_a_large_table_loses_long_phrases_seen_once(monkeypatch):
    monkeypatch.setattr("mtlab.phrase.scoring.LARGE_TABLE", 1)
    links = {(n, n) for n in range(5)}
    bitext, links = encoded([("abcde", "vwxyz", links), ("abcdf", "vwxyu", links)])
    sources = {source for source, _ in entries_of(build_phrase_table(bitext, links), bitext)}
    assert {source for source in sources if source.count(" ") >= 3} == {"a b c d"}
    assert "c d e" in sources
