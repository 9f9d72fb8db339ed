import csv
import json
from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from mtlab import GoldFormat, MtlabError, aer, evaluate
from mtlab.metrics import bleu
from mtlab.metrics.tokens import Tokens

lines = st.lists(st.sampled_from("abc"), max_size=8).map(" ".join)


@given(st.lists(st.tuples(lines, lines, lines), min_size=1, max_size=5), st.integers(1, 2))
def test_statistics_and_score_equal_sacrebleu(rows, n_references):
    hypotheses, *references = zip(*rows, strict=True)
    references = references[:n_references]
    expected = sacrebleu.corpus_bleu(hypotheses, references, tokenize="none")
    sums = bleu.line_statistics([hypotheses], references)[0].sum(axis=0)
    assert sums.tolist() == [expected.sys_len, expected.ref_len, *expected.counts, *expected.totals]
    assert bleu.score(sums) == pytest.approx(expected.score)


def test_command_gives_intervals_and_paired_tests(cli, write, short_pairs):
    truth = short_pairs[1][:200]
    worse = [line.replace("the", "a") for line in truth]
    files = [write(*file) for file in [("worse", worse), ("copy", worse), ("[red]best", truth)]]
    result = cli("bleu", "-r", files[2], *files, "--json")
    report = json.loads(result.stdout)
    baseline, copy, best = report["systems"]
    assert baseline["bleu"] == pytest.approx(sacrebleu.corpus_bleu(worse, [truth]).score)
    assert baseline["ci"][0] < baseline["bleu"] < baseline["ci"][1] < baseline["bleu"] + 6
    assert (baseline["p_value"], copy["p_value"]) == (None, 1)
    assert best["p_value"] < 0.01
    assert "tok:13a" in report["signature"]
    assert "identical" in result.stderr
    assert "[red]best" in cli("bleu", "-r", files[2], "[red]best").stdout


def test_chrf_and_ter_equal_sacrebleu(cli, write):
    output, truth = ["the cat sat", "a dog"], ["the cat sat down", "the dog"]
    command = "bleu", "-r", write("truth", truth), write("output", output), "--metrics"
    (row,) = json.loads(cli(*command, "bleu,chrF,ter", "--json").stdout)["systems"]
    assert row["chrf"] == sacrebleu.corpus_chrf(output, [truth]).score
    assert row["ter"] == pytest.approx(100 * 2 / 6)
    assert "33.3" in cli(*command, "ter").stdout
    assert "Unknown metric" in cli(*command, "meteor", fails=True).stderr


def test_one_changed_line_is_not_significant(short_pairs):
    truth = short_pairs[1][:100]
    first, second = ["x", *truth[1:]], [truth[0], "x", "x", *truth[3:]]
    assert evaluate({"a": first, "b": second}, [truth]).systems[1].p_value > 0.2


def test_japanese_references_are_scored_by_character():
    result = evaluate({"a": ["私は毎朝公園を歩きます。"]}, [["私は毎朝公園を走ります。"]])
    assert "tok:char" in result.signature
    assert result.systems[0].bleu > 50


def test_tokenised_output_draws_a_warning(notes):
    evaluate({"a": ["It works ."]}, [["It works."]])
    assert "looks tokenised" in notes[0]


def test_aer_by_hand():
    score = aer(["0-0 1-1 2?2 3p3"], ["0-0 2-2 4-4"])
    assert (score.aer, score.precision, score.recall) == pytest.approx((40, 200 / 3, 50))
    assert aer(["0-0 1?1"], ["0-0"]).aer == aer(["0-0 1?1"], ["0-0 1-1"]).aer == 0


link_sets = st.sets(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1)


@given(st.lists(st.tuples(link_sets, link_sets, link_sets), min_size=1, max_size=2))
def test_aer_equals_its_definition_on_sets(rows):
    def spelt(links, mark):
        return [f"{i}{mark}{j}" for i, j in links]

    gold = [" ".join(spelt(sure, "-") + spelt(possible, "?")) for sure, possible, _ in rows]
    links = [" ".join(spelt(own, "-") * 2) for _, _, own in rows]
    right = sum(len(own & sure) + len(own & (sure | possible)) for sure, possible, own in rows)
    total = sum(len(own) + len(sure) for sure, _, own in rows)
    assert aer(gold, links).aer == pytest.approx(100 * (1 - right / total))


def test_short_gold_covers_the_last_pairs():
    links = ["0-0", "1-1", "2-2", ""]
    assert aer(["2-2"], links).aer == aer(["1-1"], links, GoldFormat(skip=1)).aer == 0
    assert aer(["1-1", "2-2", "3-3"], links).recall == pytest.approx(200 / 3)
    assert aer(["1-1", "2-2", "", ""], links).aer == 0
    with pytest.raises(MtlabError, match="--skip 0"):
        aer(["0-0"] * 20, ["0-0"] * 20 + ["1-1"] * 20)
    with pytest.raises(MtlabError, match="covers 2 pairs"):
        aer(["0-0", "1-1"], ["0-0"])


@pytest.mark.parametrize(
    ("gold", "flag"),
    [
        (["1-3 2-1 3-5"] * 10, "--one-based"),
        (["2-0 0-1 4-2"] * 10, "--transposed"),
        (
            [f"{n:04} {link} S" for n in range(1, 11) for link in ("1 3", "2 1", "3 5", "0 2")],
            "--wpt",
        ),
    ],
)
def test_other_gold_formats_need_their_flag(cli, write, gold, flag):
    files = write("gold", gold), write("links", ["0-2 1-0 2-4"] * 10)
    assert flag in cli("aer", *files, fails=True).stderr
    assert json.loads(cli("aer", *files, flag, "--json").stdout)["aer"] == 0


@given(st.lists(st.text("a1.,-&;' \t\u00a0lt<", max_size=12), min_size=1, max_size=4))
def test_tokens_equal_sacrebleus(lines):
    expected = [sacrebleu.BLEU().tokenizer(line.rstrip()).split() for line in lines]
    assert [line.split() for line in Tokens("13a")(lines)] == expected


@given(lines, lines.filter(bool), lines)
def test_sentence_scores_equal_sacrebleu(output, first, second):
    result = evaluate({"a": [output]}, [[first], [second]], metrics=["chrf", "ter", "exact"])
    expected = {
        "bleu": sacrebleu.sentence_bleu(output, [first, second]).score,
        "chrf": sacrebleu.sentence_chrf(output, [first, second]).score,
        "ter": sacrebleu.sentence_ter(output, [first, second]).score,
        "exact": 100 * (output in (first, second)),
    }
    assert {name: result.sentence_scores(name)[0, 0] for name in expected} == pytest.approx(
        expected
    )


def test_every_form_of_output_keeps_names_as_text(cli, write):
    truth, name = write("truth", ["a b c d", "e f g h"]), write("=a_b|c%", ["a b c d", "e"]).name
    command = "bleu", "-r", truth, name, "truth", "--metrics", "exact", "--format"
    first, second = csv.DictReader(cli(*command, "csv").stdout.splitlines())
    assert (first["system"], first["exact"], first["bleu_p_value"]) == (f"'{name}", "50.0", "")
    assert 0 < float(second["exact_p_value"]) < 1
    assert r"| =a\_b\|c% | 54.9 |" in cli(*command, "markdown").stdout
    assert r"=a\_b\textbar{}c\% & 54.9 &" in cli(*command, "latex", "--sentences", "each").stdout
    assert Path("each").read_text().splitlines()[3] == f"2\t'{name}\t4.9787\t0.0"
    assert "also an input" in cli(*command, "csv", "--report", truth, fails=True).stderr
