import math
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtlab import MtlabError, score_lm, train_lm
from mtlab.align.classes import induce_classes
from mtlab.core.ragged import Ragged
from mtlab.lm.arpa import read_arpa

sentences = st.lists(st.sampled_from("abcde"), min_size=1, max_size=7).map(" ".join)


def naive_kneser_ney(lines, order):
    """p(word, history), straight from the definition."""
    framed = [("<s>", *line.split(), "</s>") for line in lines]
    raw = Counter(
        s[k : k + n] for s in framed for n in range(1, order + 1) for k in range(len(s) - n + 1)
    )
    left_words = Counter(ngram[1:] for ngram in raw)
    counts = {g: raw[g] if len(g) == order or g[0] == "<s>" else left_words[g] for g in raw}
    del counts["<s>",]

    def discounts(length):
        n = Counter(count for ngram, count in counts.items() if len(ngram) == length)
        if n[1] and n[2] and n[3]:
            d = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(d) > 0:
                return [0, *d]
        return [0, 0.5, 1, 1.5]

    def probability(word, history):
        lower = (
            probability(word, history[1:])
            if history
            else 1 / (sum(len(g) == 1 for g in counts) + 1)
        )
        seen = {ngram[-1]: count for ngram, count in counts.items() if ngram[:-1] == history}
        if not seen:
            return lower
        d, own = discounts(len(history) + 1), seen.get(word, 0)
        freed = sum(d[min(count, 3)] for count in seen.values())
        return (own - d[min(own, 3)] + freed * lower) / sum(seen.values())

    return probability


@given(st.lists(sentences, min_size=1, max_size=25), st.integers(1, 6), sentences)
def test_scores_equal_the_definition(lines, order, sentence):
    probability, words = naive_kneser_ney(lines, order), ("<s>", *sentence.split(), "z", "</s>")
    expected = sum(
        math.log10(probability(words[k], words[max(k - order + 1, 0) : k]))
        for k in range(1, len(words))
    )
    score = score_lm(train_lm(lines, order=order), [f"{sentence} z"])
    assert score.log_probs[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("lines", [["a b", "a c"], ["a b c"] * 50])
def test_tiny_texts_fall_back_and_every_context_sums_to_one(tmp_path, kenlm, notes, lines):
    train_lm(lines, tmp_path / "lm.arpa", order=3)
    assert any("fixed discounts" in note for note in notes)
    model = kenlm.Model(str(tmp_path / "lm.arpa"))
    for history in ["", "a", "a b", "c a", "z"]:
        scores = [
            list(model.full_scores(f"{history} {w}", eos=False))[-1][0]
            for w in ["a", "b", "c", "z", "</s>"]
        ]
        assert sum(10**score for score in scores) == pytest.approx(1, abs=1e-5)


def test_kenlm_and_our_reader_agree_on_our_arpa_file(tmp_path, kenlm, tokenized_pairs):
    path, text = tmp_path / "lm.arpa", tokenized_pairs[1]
    model, test = train_lm(text[100:], path), [*text[:100], "unseen the unseen"]
    expected = list(map(kenlm.Model(str(path)).score, test))
    assert score_lm(model, test).log_probs == pytest.approx(expected, abs=1e-4)
    assert score_lm(path, test).log_probs == pytest.approx(expected, abs=1e-4)


def test_marks_are_ordinary_words(tmp_path):
    lines = ["<s> </s> <unk> NULL &amp; ||| 10\u00a0km &#60;s> a\rb \\end\\", "<unk> a"]
    model = train_lm(lines, tmp_path / "lm.arpa.gz", order=2)
    assert read_arpa(tmp_path / "lm.arpa.gz").vocab.words == model.vocab.words
    assert score_lm(tmp_path / "lm.arpa.gz", lines).unknown == 0


ARPA = (
    "\\data\\\nngram 1=4\nngram 2=1\n\n\\1-grams:\n-1\ta\t-0.5\n-99\t<s>\t-0.25\n-2\t</s>\n-3\tb\n"
    "\n\\2-grams:\n-0.125\ta b\n\n\\end\\\n"
)


def test_a_foreign_arpa_file_by_hand(cli, write):
    files = write("lm.arpa", ARPA), write("text", ["a b", "", "a", "z"])
    scores = cli("lm", "score", *files, "--sentences").stdout
    assert scores.splitlines() == ["-3.375000", "", "-3.750000", "-102.250000"]


@given(st.data())
def test_a_damaged_arpa_file_gives_a_model_or_our_error(write, data):
    at = data.draw(st.integers(0, len(ARPA) - 1))
    damaged = ARPA[:at] + data.draw(st.sampled_from(["", "\n", " x", "9", "nan"])) + ARPA[at + 1 :]
    try:
        assert math.isfinite(score_lm(write("lm.arpa", damaged), ["a b z"]).log_probs[0])
    except MtlabError as error:
        assert "line" in str(error)


@given(st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=6), min_size=1, max_size=8))
def test_no_single_exchange_improves_the_word_classes(rows):
    def likelihood(classes):
        pairs = Counter(p for row in rows for p in pairwise([-1, *(classes[w] for w in row), -1]))
        sizes = Counter(classes[word] for row in rows for word in row)
        return sum(n * np.log(n) for n in pairs.values()) - 2 * sum(
            n * np.log(n) for n in sizes.values()
        )

    classes = induce_classes(Ragged.of(rows), 6, 3).tolist()
    for word in range(6):
        for new in range(3):
            assert (
                likelihood([*classes[:word], new, *classes[word + 1 :]])
                < likelihood(classes) + 1e-6
            )


def test_pruned_contexts_still_sum_to_one(cli, write, kenlm, tokenized_pairs):
    text = tokenized_pairs[1]
    cli("lm", "train", write("text", text), "-o", "lm.arpa", "--order", 3, "--prune", "0,1,2")
    framed = [["<s>", *line.split(), "</s>"] for line in text]
    counts = [
        Counter(tuple(s[k : k + n]) for s in framed for k in range(len(s) - n + 1))
        for n in (1, 2, 3)
    ]
    kept = [sum(count > limit for count in own.values()) for limit, own in enumerate(counts)]
    assert read_arpa("lm.arpa").sizes == [kept[0] + 1, *kept[1:]]
    model, words = kenlm.Model("lm.arpa"), [word.replace("<s>", "unseen") for (word,) in counts[0]]
    for history in (" ".join(line.split()[:3]) for line in text[:20]):
        scores = [list(model.full_scores(f"{history} {word}", eos=False))[-1][0] for word in words]
        assert sum(10**score for score in scores) == pytest.approx(1, abs=1e-4)
    assert (
        "never falling"
        in cli("lm", "train", "text", "-o", "x", "--prune", "0,2,1", fails=True).stderr
    )


def test_working_on_disk_in_small_jobs_gives_the_same_file(
    cli, write, tokenized_pairs, monkeypatch
):
    cli("lm", "train", write("text", tokenized_pairs[1]), "-o", "whole")
    monkeypatch.setattr("mtlab.core.ngrams._TOKENS_PER_JOB", 50)
    cli("lm", "train", "text", "-o", "pieces", "--memory", 1e-6, "--threads", 3)
    assert Path("pieces").read_bytes() == Path("whole").read_bytes()
