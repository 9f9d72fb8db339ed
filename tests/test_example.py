"""Translation by analogy."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtlab.core.bitext import Bitext
from mtlab.core.links import Links
from mtlab.core.numbering import number_words
from mtlab.example.analogy import Analogist
from mtlab.example.fragments import Memory
from mtlab.example.friction import Friction
from mtlab.example.matching import Index, nearest, occurrences
from mtlab.example.thesaurus import word_vectors

sentences = st.lists(st.sampled_from("abcde"), min_size=1, max_size=6).map(" ".join)
PAIRS = [
    ("he eats bread", "er isst Brot"),
    ("acid eats iron", "Säure zerfrisst Eisen"),
    *(
        (f"fresh {f} tastes", f"frisch {e} schmeckt")
        for f, e in [("bread", "Brot"), ("rice", "Reis")]
    ),
    *((f"hot {f} bends", f"heiss {e} biegt") for f, e in [("iron", "Eisen"), ("zinc", "Zink")]),
]


def analogist(**flags):
    bitext = Bitext.of(*map(list, zip(*PAIRS, strict=True)))
    links = Links.of([[(0, 0), (1, 1), (2, 2)]] * len(PAIRS))
    vectors = word_vectors(bitext.source, len(bitext.source_vocab))
    return Analogist(Memory(bitext, links, vectors), **flags)


def test_a_new_sentence_is_made_of_stored_ones():
    (best,) = analogist().search(["he eats rice"], 1, None)[0]
    assert best.text == "er isst Reis"
    assert best.examples == (PAIRS[0], PAIRS[3])
    assert analogist(adapts=False).search(["he eats rice"], 1, None)[0][0].text == "er isst Brot"


@given(st.lists(sentences, min_size=1, max_size=4), st.lists(sentences | st.just(""), min_size=1))
def test_friction_counts_the_ngrams_that_are_not_stored(stored, outputs):
    def ngrams(line):
        words = ["|", *line.split(), "|"]
        return [tuple(words[at : at + n]) for n in (2, 3) for at in range(len(words) - n + 1)]

    (vocab, text), seen = number_words(stored), {own for line in stored for own in ngrams(line)}
    expected = [sum(own not in seen for own in ngrams(line)) for line in outputs]
    assert Friction(text, len(vocab)).of(vocab.encode(outputs)).tolist() == expected


def test_an_ambiguous_verb_follows_the_closest_arguments():
    lists = analogist().search(["Zorro eats rice", "Zorro eats zinc"], 1, None)
    assert [own[0].text for own in lists] == ["Zorro isst Reis", "Zorro zerfrisst Zink"]


@given(st.lists(sentences, min_size=1, max_size=8), sentences)
def test_retrieval_equals_a_scan_of_all_examples(lines, line):
    vocab, text = number_words(lines)
    index, words = Index.of(text, word_vectors(text, len(vocab))), vocab.lookup(line.split())
    weights, vectors = index.weights, index.vectors

    @cache
    def distance(a, b):
        if not (a and b):
            return sum(weights[word] for word in a + b)
        change = (a[0] != b[0]) * (1 - 0.7 * max(vectors[a[0]] @ vectors[b[0]], 0))
        return min(
            distance(a[1:], b[1:]) + change * (weights[a[0]] + weights[b[0]]) / 2,
            distance(a[1:], b) + weights[a[0]],
            distance(a, b[1:]) + weights[b[0]],
        )

    sharing = [n for n, row in enumerate(text.rows()) if set(row) & set(words)] or [0]
    expected = {n: distance(tuple(words), tuple(text.row(n))) for n in sharing}
    found = {match.example: match.distance for match in nearest(index, words, 99)}
    assert found == pytest.approx(expected, abs=1e-4)

    run = text.row(0)[:2]
    starts = [
        offset + at
        for offset, row in zip(text.offsets, text.rows(), strict=False)
        for at in range(len(row))
        if np.array_equal(row[at : at + len(run)], run)
    ]
    assert occurrences(index, run, 99).tolist() == starts
