"""Marcu and Wong's joint model."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.typed import List

from mtlab.core.bitext import Bitext
from mtlab.phrase import concepts, joint

sentences = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(" ".join)
corpora = st.lists(st.tuples(sentences, sentences), min_size=1, max_size=3).map(lambda p: p * 5)


def start(pairs):
    """The first model, and its table by spelling."""
    bitext = Bitext.of(*map(list, zip(*pairs, strict=True)))
    source, target = joint.candidates(bitext.source), joint.candidates(bitext.target)
    model = joint.initial_model(source, target)
    sides = (
        bitext.source_vocab.lines(source.words.take(model.partners.row_numbers())),
        bitext.target_vocab.lines(target.words.take(model.partners.values)),
    )
    return model, list(zip(*sides, strict=True))


def ways(m, n):
    def stirling(size, k):
        return sum(
            (-1) ** i * math.comb(k, i) * (k - i) ** size for i in range(k + 1)
        ) / math.factorial(k)

    return sum(math.factorial(k) * stirling(m, k) * stirling(n, k) for k in range(5))


@given(corpora)
def test_the_first_table_is_joint_and_counts_shares_of_alignments(pairs):
    expected = Counter()
    for f, e in ((source.split(), target.split()) for source, target in pairs):
        for a, b in combinations(range(len(f) + 1), 2):
            for c, d in combinations(range(len(e) + 1), 2):
                share = ways(len(f) - b + a, len(e) - d + c) / ways(len(f), len(e))
                expected[" ".join(f[a:b]), " ".join(e[c:d])] += share
    model, names = start(pairs)
    assert dict(zip(names, model.t * expected.total(), strict=True)) == pytest.approx(expected)


@given(corpora)
def test_the_climb_ends_at_a_cover_that_no_neighbour_beats(pairs):
    model, names = start(pairs)
    table, (f, e) = dict(zip(names, model.t, strict=True)), map(str.split, pairs[0])
    unigrams = [np.exp(side.log_unigrams) for side in model[:2]]

    def probability(own):
        assert sorted(j for a, b, _, _ in own for j in range(a, b)) == list(range(len(f)))
        assert sorted(i for _, _, c, d in own for i in range(c, d)) == list(range(len(e)))
        return math.prod(
            table[" ".join(f[a:b]), " ".join(e[c:d])]
            + 1e-3 * unigrams[0][a:b].prod() * unigrams[1][c:d].prod()
            for a, b, c, d in own
            if b
        )

    best, gains = concepts.best_concepts(model, 0)
    counts = Counter()
    covers = [best] + [
        [*(own for k, own in enumerate(best) if k not in (a, b)), *new]
        for a, b, *new in concepts.neighbours(List(best))
    ]
    chances = np.array(list(map(probability, covers)))
    assert gains == pytest.approx(np.log(chances[1:] / chances[0]), abs=1e-4)
    assert (gains < 1e-3).all()
    for cover, chance in zip(covers, chances / chances.sum(), strict=True):
        for a, b, c, d in filter(any, cover):
            counts[names.index((" ".join(f[a:b]), " ".join(e[c:d])))] += chance
    slots, shares, _ = concepts.expected_counts(model, (0, 1))
    expected = [counts[slot] for slot in range(len(names))]
    assert np.bincount(slots, shares, len(names)) == pytest.approx(expected, abs=0.01)


def test_an_idiom_is_learnt_as_a_unit():
    people = [(f"p{n}", f"q{n}") for n in range(8)]
    acts = [("kicked the bucket", "starb"), ("kicked", "trat"), ("saw the bucket", "sah den Eimer")]
    pairs = [(f"{p} {f}", f"{q} {e}") for p, q in people for f, e in acts]
    bitext = Bitext.of(*map(list, zip(*pairs, strict=True)))
    table = joint.build_joint_table(bitext)
    entry = table.first_entry[bitext.source_vocab.lines(table.sources).index("kicked the bucket")]
    assert bitext.target_vocab.decode(table.targets.row(entry)) == ["starb"]
    assert np.exp(table.scores[entry, 1]) > 0.9
