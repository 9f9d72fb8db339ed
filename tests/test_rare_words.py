"""Partitioned softmax, candidate lists and the replacement of unknown words."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from networks import batch, random_network

from mtlab.align.dictionary import Dictionary
from mtlab.core.bitext import Bitext
from mtlab.core.links import Links
from mtlab.core.ragged import Ragged
from mtlab.core.vocab import Vocab
from mtlab.neural.loss import summed_loss
from mtlab.neural.model import N_MARKS, UNK
from mtlab.neural.rare_words import RareWords, partitions, with_pointers
from mtlab.neural.reading import Reading
from mtlab.neural.search import Found
from mtlab.neural.translator import NeuralTranslator
from mtlab.neural.units import Units

LINKS = Links.of([[(0, 2), (1, 1), (2, 0)]])
DICTIONARY = Dictionary.of(Bitext.of(["a b C"], ["z y x"]), LINKS)


def read(sentence, found, units, rare):
    source = Units(Vocab("ab")).encode([sentence])
    return Reading(sentence, source, 0, rare).hypotheses([found], units, 1)[0].text


@given(st.lists(st.lists(st.integers(3, 20), max_size=4), min_size=1), st.integers(4, 20))
def test_a_partition_holds_its_targets_and_no_more_than_its_size(rows, size):
    vocabularies = partitions(Ragged.of(rows), np.arange(len(rows))[:, None], size)
    for row, words in zip(rows, vocabularies, strict=True):
        assert {0, 1, 2, *row} <= set(words)
        assert len(words) <= N_MARKS + size
    if len({word for row in rows for word in row}) <= size:
        assert len({tuple(words) for words in vocabularies}) == 1


def test_a_partitioned_softmax_leaves_other_words_alone():
    net, pair = random_network("rnnsearch", maxout=2).requires_grad_(), (batch([3]), batch([6, 4]))
    assert torch.isclose(summed_loss(net, pair, 0, torch.arange(7)), summed_loss(net, pair, 0))
    summed_loss(net, pair, 0, torch.tensor([0, 1, 2, 4, 6])).backward()
    assert (~net.own_output.weight.grad.any(1)).nonzero()[:, 0].tolist() == [3, 5]


def test_a_search_keeps_to_each_sentences_own_list():
    rare, units = RareWords("copy", 1, DICTIONARY), (Units(Vocab("ab")), Units(Vocab("wxyz")))
    lists = NeuralTranslator([random_network("rnnsearch")], *units, rare).search(["a", "b"], 9, 9)
    words = [{word for option in own for word in option.text.split()} for own in lists]
    assert words == [{"w", "x"}, {"w", "y"}]


@pytest.mark.parametrize(
    ("unknown", "expected"), [("keep", "<unk> <unk> <unk>"), ("dictionary", "y C new")]
)
def test_an_unknown_word_follows_the_attention(unknown, expected):
    found, rare = Found([UNK] * 3, [1, 2, 3], 0), RareWords(unknown, None, DICTIONARY)
    assert read("a b C new", found, Units(Vocab("w")), rare) == expected


def test_pointers_restore_the_words_that_they_replaced():
    units, rare = Units(Vocab("y")), RareWords("position", None, DICTIONARY)
    units, target = with_pointers(units, units.encode(["z y x"]).ids, LINKS)
    assert units.vocab.decode(target.values - N_MARKS) == ["unkpos -2", "y", "unkpos 2"]
    found = Found(target.values.tolist(), [-1] * 3, 0)
    assert read("a b C", found, units, rare) == "z y x"
    assert read("a", found, units, rare) == "y x"  # the first points past the sentence
