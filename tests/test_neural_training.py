"""The trainer, and what can be done with its models, through the commands."""

import errno
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import mtlab
from mtlab.core import store
from mtlab.core.progress import Task
from mtlab.neural import learner

TINY = {"emb_size": 16, "hidden_size": 16, "batch_size": 100, "epochs": 2, "device": "cpu"}
TINY |= {"learning_rate": 0.03}  # enough for the last weights to be the best
FLAGS = [part for name, value in TINY.items() for part in (f"--{name.replace('_', '-')}", value)]

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture(scope="module")
def finished(one_thread, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("neural") / "model"
    mtlab.train("rnnsearch", corpus, folder, **TINY)
    return folder


@pytest.fixture
def train(cli, corpus_folder):
    command = "train-nmt", corpus_folder, "--pair", "ja-en", "--threads", 1, *FLAGS
    return lambda *flags, **more: cli(*command, *flags, **more)


def weights(folder):
    return np.concatenate([np.load(file).ravel() for file in sorted(Path(folder).glob("wei*.npy"))])


def stopping_at(update, error):
    def listener(event):
        is_training = isinstance(event, Task) and event.unit == "updates" and not event.finished
        if is_training and event.done == update:
            raise error

    return mtlab.listening(listener)


def test_ctrl_c_keeps_a_model_and_the_same_command_ends_with_the_same_weights(
    corpus, finished, train, cli
):
    with pytest.raises(KeyboardInterrupt), stopping_at(7, KeyboardInterrupt):
        mtlab.train("rnnsearch", corpus, "model", **TINY)
    assert "interrupted" in cli("translate", "model", stdin="本").stderr
    assert not np.array_equal(weights("model"), weights(finished))
    assert "Going on from update 7" in train("-o", "model").stderr
    assert np.array_equal(weights("model"), weights(finished))
    losses = [[c["loss"] for c in mtlab.load(own).facts["curve"]] for own in ("model", finished)]
    assert losses[0] == losses[1]
    assert [path.name for path in Path().iterdir()] == ["model"]


def test_bfloat16_learns_alike_and_warns_without_its_hardware(corpus, notes, tmp_path, monkeypatch):
    def last_loss(precision):
        model = mtlab.train("rnnsearch", corpus, tmp_path / precision, precision=precision, **TINY)
        return model.facts["curve"][-1]["loss"]

    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    exact = last_loss("fp32")
    assert "bfloat16" not in "".join(notes)
    rounded = last_loss("bf16")
    assert "bfloat16" in "".join(notes)
    assert rounded != exact
    assert rounded == pytest.approx(exact, rel=0.02)


def test_ctrl_c_does_not_replace_a_finished_model(corpus, train):
    train("-o", "model")
    before = weights("model")
    with pytest.raises(KeyboardInterrupt), stopping_at(3, KeyboardInterrupt):
        mtlab.train("rnnsearch", corpus, "model", force=True, seed=2, **TINY)
    assert np.array_equal(weights("model"), before)


def test_a_full_disk_loses_only_the_last_stretch(finished, train, cli, monkeypatch):
    room, save = iter(range(23)), np.save

    def save_while_there_is_room(path, *arguments, **options):
        if next(room, None) is None:
            path.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(store.np, "save", save_while_there_is_room)
        assert "No space left" in train("-o", "model", fails=True).stderr
    assert "not finished" in cli("translate", "model", stdin="本", fails=True).stderr
    assert "Going on from update 4" in train("-o", "model").stderr
    assert np.array_equal(weights("model"), weights(finished))


def test_the_clock_ends_a_run_and_the_log_holds_its_curve(train):
    assert "time allowed" in train("--epochs", 10**6, "--max-minutes", 0.01, "-o", "brief").stderr
    header, *rows = (line.split("\t") for line in Path("brief/curve.tsv").read_text().splitlines())
    assert {"updates", "tokens_per_second", "loss", "dev_bleu"} < set(header)
    assert int(rows[-1][0]) == mtlab.load("brief").facts["curve"][-1]["updates"] < 10**4


def test_failures_end_with_advice(train, monkeypatch):
    assert "--learning-rate" in train("--learning-rate", 1e4, "-o", "a", fails=True).stderr
    assert "GB of memory" in train("--hidden-size", 500_000, "-o", "b", fails=True).stderr
    assert "--device auto" in train("--device", "cuda:99", "-o", "c", fails=True).stderr
    monkeypatch.setattr(learner, "padded", lambda *_: learner.torch.empty(1 << 60))
    assert "Lower --batch-size" in train("-o", "d", fails=True).stderr
    assert not any(Path(name).exists() for name in "abcd")


@pytest.mark.parametrize("architecture", ["rnnsearch", "encdec"])
def test_the_paper_preset_learns_and_loads(train, architecture):
    train("--preset", "paper", "--arch", architecture, "--learning-rate", 1, "-o", "model")
    model = mtlab.load("model")
    assert model.facts["curve"][-1]["loss"] < model.facts["curve"][0]["loss"] - 0.05
    assert model.translator.networks[0].sizes.maxout == 500
    assert model.translator.source_units.pieces is None


def test_two_processes_and_pieces_of_batches_make_the_same_updates(
    train, corpus_folder, monkeypatch
):
    # 820 pairs in batches of 91 leave a last batch of one, so one process gets none of it.
    exact = "--dropout", 0, "--precision", "fp32", "--batch-size", 91, "--epochs", 1
    monkeypatch.setattr(learner, "_ACTIVATIONS_AT_ONCE", 50_000)
    train(*exact, "-o", "alone")
    launcher = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2
    loopback = (
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    )
    command = "-m", "mtlab", "train-nmt", corpus_folder, "--pair", "ja-en", *FLAGS, *exact
    result = subprocess.run(
        list(map(str, [*launcher, *loopback, *command, "-o", "shared"])),
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("shared: dev BLEU") == 1
    assert np.allclose(weights("shared"), weights("alone"), atol=1e-3)


def test_scores_of_given_pairs_are_those_of_the_search(train, cli, write, corpus):
    train("--vocabulary", "words", "-o", "model")
    source = write("source", corpus.test.source[:3])
    rows = [
        line.split(" ||| ")
        for line in cli("translate", "model", "-i", source, "--nbest", 1).stdout.splitlines()
    ]
    model = mtlab.load("model")
    traces = model.trace(source)
    tokens = [[" ".join(getattr(own, side)) for own in traces] for side in ("source", "target")]
    searched = [float(row[2].split()[1]) for row in rows]
    assert model.translator.score(*tokens) == pytest.approx(searched, rel=1e-3)
    target = write("target", corpus.test.target[:3])
    printed = list(map(float, cli("score", "model", source, target).stdout.split()))
    assert printed == pytest.approx(model.score(source, target), abs=1e-3)
    assert "3 lines" in cli("score", "model", source, write("short", ["a"]), fails=True).stderr


def test_an_ensemble_of_twins_is_the_model(finished, train, cli, corpus):
    text = "\n".join(corpus.test.source)
    alone = cli("translate", finished, stdin=text).stdout
    assert cli("translate", finished, "--ensemble", finished, stdin=text).stdout == alone
    train("--seed", 2, "--arch", "encdec", "-o", "other")
    assert cli("translate", finished, "--ensemble", "other", stdin=text).stdout != alone
    train("--vocabulary", "words", "-o", "words")
    refused = cli("translate", finished, "--ensemble", "words", stdin=text, fails=True)
    assert "same vocabularies" in refused.stderr


def test_attention_as_data_and_as_a_heat_map(finished, cli):
    text = "Zorroは本を読みます。\n\n" + "本を読みます。" * 40
    short, blank, long = map(
        json.loads, cli("translate", finished, "--json", stdin=text).stdout.splitlines()
    )
    assert (blank["text"], blank["attention"]) == ("", None)
    for trace in (short, long):
        attention = np.array(trace["attention"])
        assert attention.shape == (len(trace["target"]), len(trace["source"]))
        assert ((attention.sum(1) > 0.3) & (attention.sum(1) < 1.01)).all()
    drawn = cli("translate", finished, "--explain", stdin="本を読みます。").stdout
    assert "本" in drawn
    assert "░░" in drawn


def test_fine_tuning_starts_from_the_base_and_keeps_its_words(finished, cli, write, corpus):
    target = [line.replace("the", "a") for line in corpus.train.target]
    files = write("s", corpus.train.source), write("t", target)
    command = "train-nmt", "--train", *files, "--start-from", finished, "--threads", 1
    cli(*command, "--pair", "ja-en", "--epochs", 1, "--learning-rate", 1e-12, "-o", "still")
    assert np.allclose(weights("still"), weights(finished), atol=1e-6)
    cli(*command, "--pair", "ja-en", "--epochs", 1, "-o", "tuned")
    base, tuned = map(mtlab.load, (finished, "tuned"))
    assert tuned.translator.target_units == base.translator.target_units
    assert sum(tuned.score(*files)) > sum(base.score(*files))
    assert "is for ja-en" in cli(*command, "--pair", "ja-de", "-o", "other", fails=True).stderr


@pytest.mark.parametrize("unknown", ["dictionary", "position"])
def test_rare_words_come_back_through_the_dictionary(unknown, train, corpus):
    rare = "--vocab-size", 60, "--partition-size", 55, "--candidates", 20, "--unknown", unknown
    train(*rare, "--epochs", 8, "--batch-size", 32, "-o", "model")
    model = mtlab.load("model")
    written = {word for trace in model.trace(corpus.test.source) for word in trace.target}
    beyond = written - set(model.translator.target_units.vocab.words)
    assert any(word.isascii() and word.isalpha() for word in beyond)


@pytest.mark.parametrize("kind", ["feedforward", "recurrent"])
def test_a_neural_lm_is_a_distribution_that_can_rescore(kind, cli, write, tokenized_pairs, corpus):
    text = write("text", [*tokenized_pairs[1], "once only"])
    cli(
        "lm",
        "train",
        text,
        "--model",
        kind,
        "-o",
        "lm",
        "--threads",
        1,
        *FLAGS[:-2],
        "--batch-size",
        8,
    )
    cli("lm", "train", text, "--order", 1, "-o", "unigrams")
    ours, theirs = (
        json.loads(
            cli("lm", "score", model, write("test", ["the book zzz once ."]), "--json").stdout
        )
        for model in ("lm", "unigrams")
    )
    assert (ours["tokens"], ours["unknown"]) == (theirs["tokens"], theirs["unknown"]) == (6, 1)
    model = mtlab.load_neural_lm("lm")
    assert mtlab.score_lm(model, text).perplexity < mtlab.score_lm("unigrams", text).perplexity
    # The two words left out and the unknown word share UNK evenly.
    (whole,), (share,) = (own.score([""], ["once"]) for own in (model.network, model))
    assert share == pytest.approx(whole - np.log(len(model.rare) + 1))
    assert {"once", "only"} <= set(model.rare.words)
    mtlab.train("phrase", corpus, "rescored", rescore_with=["lm"])
    assert mtlab.load("rescored").nbest(["本"], 1)[0][0].features["Neural0"][0] < 0


def test_damaged_neural_models_are_refused(finished, tmp_path):
    manifest, parts = store.load(finished)
    for number, change in enumerate(
        [
            {"sizes": parts["sizes"] | {"hidden": 10**5}},
            {"sizes": parts["sizes"] | {"embedding": -1}},
            {"source_pieces": parts["source_pieces"][::-1]},
            {"target_words": parts["target_words"][1:]},
            {"weights": parts["weights"] | {"energy": np.full(16, np.nan)}},
        ]
    ):
        store.save(tmp_path / str(number), manifest, parts | change)
        with pytest.raises(mtlab.MtlabError, match="damaged"):
            mtlab.load(tmp_path / str(number))
