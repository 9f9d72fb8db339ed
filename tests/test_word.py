"""Model 4 as a channel, and both searches against enumeration."""

import math
from dataclasses import replace
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtlab import train_lm
from mtlab.align.classes import N_CLASSES
from mtlab.core.bitext import Bitext
from mtlab.core.links import Links
from mtlab.core.ragged import Ragged
from mtlab.decode.cepts import REACH
from mtlab.lm.target import TargetModel
from mtlab.word.channel import NULL, estimate_channel
from mtlab.word.decoder import WordDecoder
from mtlab.word.scoring import NOISY_CHANNEL

BITEXT = Bitext.of(["a b c", "a", "c b a", "b c"], ["z x y", "x", "w y", "y z w"])
LINKS = Links.of([[(0, 1), (1, 1)], [(0, 0)], [(0, 0), (2, 1)], [(0, 0), (1, 2)]])
inputs = st.lists(st.sampled_from("abc"), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def decoder():
    model = train_lm(BITEXT.target_vocab.lines(BITEXT.target), order=2)
    return WordDecoder(
        source_vocab=BITEXT.source_vocab,
        target_vocab=BITEXT.target_vocab,
        lm=TargetModel.of(model, BITEXT.target_vocab),
        weights=np.array(NOISY_CHANNEL),
        distortion_limit=6,
        channel=estimate_channel(BITEXT, LINKS),
    )


def log_probability(decoder, f, e, a):
    """log P(e) P(f, a | e), as Brown et al. write it."""
    channel, m, from_null = decoder.channel, len(f), a.count(NULL)
    if 2 * from_null > m:
        return -math.inf
    f, e = decoder.source_vocab.lookup(f), decoder.target_vocab.lookup(e)
    total = math.log(10) * decoder.lm.lookup.score(Ragged.of([decoder.lm.ids[e]]))[0]
    total += math.log(math.comb(m - from_null, from_null))
    total += channel.null_odds @ [m - 2 * from_null, from_null]
    for word, i in zip(f, a, strict=True):
        t = dict(zip(channel.translations[word], channel.log_t[word], strict=True))
        total += channel.log_t_null[word] if i == NULL else t.get(e[i], -50)
    center, before = -1, N_CLASSES
    for i, word in enumerate(e):
        cept = [j for j in range(m) if a[j] == i]
        total += channel.log_n[word, min(len(cept), 5)]
        if cept:
            classes = channel.source_classes[f]
            total += channel.log_head[before, classes[cept[0]], REACH + cept[0] - center]
            total += sum(channel.log_tail[classes[j], j - last] for last, j in pairwise(cept))
            center, before = math.ceil(np.mean(cept)), channel.target_classes[word]
    return total


def translations(f):
    """Every (e, a) whose cepts do not interleave, with the one zero-fertility word where seen."""
    for owners in product(range(-1, len(f)), repeat=len(f)):
        linked = [own for own in owners if own != NULL]
        if linked != sorted(linked) or set(linked) != set(range(len(set(linked)))):
            continue
        count = len(set(linked))
        for order, words in product(
            permutations(range(count)), product(["x", "y", "w", "zx", "zw"], repeat=count)
        ):
            ends = np.cumsum([len(words[cept]) for cept in order]) - 1
            a = [NULL if own == NULL else ends[order.index(own)] for own in owners]
            yield list("".join(words[cept] for cept in order)), a


def test_the_channel_by_hand(decoder):
    entries = dict(decoder.look_up(["a"]))
    # x has three links. The fertilities' counts plus one are (4, 6, 2, 1, 1, 1), with weight 2.
    assert entries["x"] == pytest.approx([2 / 3, (1 + 2 * 6 / 15) / 4])
    assert entries.keys() == {"x", "y"}
    assert dict(decoder.look_up(["b"]))[""] == pytest.approx([1 / 2, 2 / 7])
    head = decoder.channel.log_head[N_CLASSES, decoder.channel.source_classes[0]]
    assert head.argmax() == REACH + 1  # every first cept starts at the first word


@settings(max_examples=20)
@given(inputs)
def test_a_wide_stack_search_is_exhaustive(decoder, f):
    best = max(log_probability(decoder, f, e, a) for e, a in translations(f))
    assert decoder.search([" ".join(f)], 1, 2000)[0][0].score == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("method", ["stack", "greedy"])
@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=20))
def test_a_reported_score_is_that_of_its_alignment(decoder, method, f):
    for found in replace(decoder, method=method).search([" ".join(f)], 3, None)[0]:
        a = [dict(found.links).get(j, NULL) for j in range(len(f))]
        if 2 * a.count(NULL) <= len(f):
            expected = log_probability(decoder, f, found.text.split(), a)
            assert found.score == pytest.approx(expected, abs=1e-3)


@given(inputs)
def test_the_greedy_search_climbs_from_the_gloss_until_no_swap_helps(decoder, f):
    (found,) = replace(decoder, method="greedy").search([" ".join(f)], 1, None)[0]
    gloss = [decoder.look_up([word])[0][0] for word in f]
    assert found.score > log_probability(decoder, f, gloss, list(range(len(f)))) - 1e-3
    e, a = found.text.split(), [dict(found.links).get(j, NULL) for j in range(len(f))]
    for i in range(len(e) - 1):
        swapped = [*e[:i], e[i + 1], e[i], *e[i + 2 :]]
        moved = [{i: i + 1, i + 1: i}.get(own, own) for own in a]
        assert found.score > log_probability(decoder, f, swapped, moved) - 1e-3


@pytest.mark.parametrize("method", ["stack", "greedy"])
def test_an_unknown_word_is_copied(decoder, method):
    assert "Zorro" in replace(decoder, method=method).search(["a Zorro"], 1, None)[0][0].text
