"""Awkward inputs, through every command that they concern."""

import bz2
import gzip
import lzma
import os
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

import mtlab

SAVED = Path(__file__).with_name("saved")
TARGET = "the house is small\nthe book is big\na book\nthe café\n"
SOURCE = "das Haus ist klein\ndas Buch ist groß\nein Buch\ndas Café\n"
TRAIN = "--train IN target --dev IN target --test IN target --pair de-en -o made"
# Each command reads IN, and prints its result or leaves it in `made`.
COMMANDS = {
    "align": "align IN target",
    "bleu": "bleu -r source IN --format latex --metrics chrf",
    "tokenize": "tokenize -i IN --lang de",
    "lm train": "lm train IN -o made --order 2",
    "lm score": "lm score lm.arpa IN",
    "translate phrase": f"translate {SAVED}/1/phrase -i IN",
    "translate neural": f"translate {SAVED}/1/rnnsearch -i IN",
    "score": f"score {SAVED}/1/rnnsearch IN target",
    "corpus import": "corpus import IN target --pair de-en -o made --no-split",
    "corpus stats": "corpus stats --train IN target --pair de-en",
    "train-word": f"train-word {TRAIN}",
    "train-phrase": f"train-phrase {TRAIN}",
    "train-nmt": f"train-nmt {TRAIN} --epochs 1 --hidden-size 4 --emb-size 4",
}
PARALLEL = [name for name, line in COMMANDS.items() if "IN target" in line] + ["bleu"]
SAME_TEXT = {
    "in.bom": "\ufeff" + SOURCE,
    "in.crlf": SOURCE.replace("\n", "\r\n"),
    "in.unended": SOURCE.rstrip(),
    "in.spaced": SOURCE.replace(" ", "  ").replace("\n", " \n"),
    "in.decomposed": unicodedata.normalize("NFD", SOURCE),
    "in.日本語 ファイル": SOURCE,
    "in.gz": gzip.compress(SOURCE.encode()),
    "in.xz": lzma.compress(SOURCE.encode()),
    "in.bz2": bz2.compress(SOURCE.encode()),
}


@pytest.fixture
def result_of(cli, write):
    write("source", SOURCE)
    write("target", TARGET)
    mtlab.train_lm("source", "lm.arpa", order=2)

    def run(command, name, content, *flags, fails=False):
        write(name, content)
        made = Path("made")
        shutil.rmtree(made) if made.is_dir() else made.unlink(missing_ok=True)
        words = [name if word == "IN" else word for word in COMMANDS[command].split()]
        result = cli(*words, "--threads", 1, *flags, fails=fails)
        if fails:
            assert not made.exists()
            return result.stderr
        files = [made] if made.is_file() else sorted([*made.glob("*.npy"), *made.glob("train.*")])
        return result.stdout.replace(name, "IN"), [file.read_bytes() for file in files]

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_saved_forms_give_the_clean_files_result(result_of, command):
    clean = result_of(command, "in.clean", SOURCE)
    assert any(clean)
    for name, content in SAME_TEXT.items():
        assert result_of(command, name, content) == clean, name


@pytest.mark.parametrize("command", COMMANDS)
def test_other_encodings_need_the_flag(result_of, write, command):
    clean = result_of(command, "in.clean", SOURCE)
    message = result_of(command, "in.latin", SOURCE.encode("latin-1"), fails=True)
    assert "in.latin, line 2" in message
    assert "--encoding" in message
    write("source", SOURCE.encode("utf-16"))
    write("target", TARGET.encode("utf-16"))
    assert result_of(command, "in.wide", SOURCE.encode("utf-16"), "--encoding", "utf-16") == clean


@pytest.mark.parametrize("command", COMMANDS)
def test_faulty_files_are_refused_by_name(result_of, command):
    assert "carriage returns" in result_of(
        command, "in.old", SOURCE.replace("\n", "\r"), fails=True
    )
    too_long = SOURCE.replace("ein Buch", "x" * 100_001)
    assert "in.long, line 3" in result_of(command, "in.long", too_long, fails=True)


@pytest.mark.parametrize("command", PARALLEL)
def test_files_must_match_but_for_blank_lines_at_the_end(result_of, command):
    message = result_of(command, "in.more", SOURCE + "mehr\n", fails=True)
    assert "in.more has 5 lines" in message
    assert "has 4" in message
    clean = result_of(command, "in.clean", SOURCE)
    assert result_of(command, "in.blank", SOURCE + "\n \n") == clean


@pytest.mark.parametrize(
    "command", ["align", "tokenize", "translate phrase", "translate neural", "score"]
)
def test_one_line_out_for_each_line_in(result_of, command):
    odd = "a\u2028b a\u0085b a\rb\n\n<s> </s> <unk> NULL ||| | &amp; [x]\n10\u00a0km 私 \u3000 猫\n"
    lines = result_of(command, "in.odd", odd)[0].split("\n")[:-1]
    assert len(lines) == 4
    assert (lines[1] == "") == (command != "score")


@pytest.mark.parametrize("system", ["word", "phrase", "rnnsearch"])
def test_given_tokens_survive_training_saving_and_loading(cli, write, system):
    tokens = ["|||", "|", "<s>", "</s>", "<unk>", "NULL", "&amp;", "[x]", "10\u00a0km", "\u3000x"]
    pair = tokens * 8, tokens * 8
    corpus = mtlab.open_corpus(None, "xx-yy", pretokenized=True, train=pair, dev=pair, test=pair)
    small = {"hidden_size": 16, "emb_size": 16, "learning_rate": 0.03, "dropout": 0}
    with mtlab.using_threads(1):
        mtlab.train(system, corpus, "model", **small if system == "rnnsearch" else {})
    assert cli("translate", "model", "-i", write("in", tokens)).stdout.split("\n")[:-1] == tokens


@pytest.mark.parametrize("system", ["phrase", "rnnsearch"])
def test_translate_answers_each_line_as_it_arrives(system):
    command = sys.executable, "-m", "mtlab", "translate", SAVED / "1" / system
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes, text=True, env=os.environ | {"LC_ALL": "C"}) as process:
        for line, answer in [("Das Haus.", "The house."), ("", ""), ("Ein Buch.", "A book.")]:
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{answer}\n"
        process.stdin.close()
        assert process.wait() == 0


def test_the_shell_completes_commands_and_choices():
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        environment = os.environ | words | {"_MTLAB_COMPLETE": "bash_complete"}
        return subprocess.check_output([sys.executable, "-m", "mtlab"], env=environment, text=True)

    assert completions("mtlab train-n") == "plain,train-nmt\n"
    assert completions("mtlab train-nmt --arch rnn") == "plain,rnnsearch\n"


def test_every_public_name_exists():
    assert "compare" in dir(mtlab)
    assert all(getattr(mtlab, name) is not None for name in mtlab.__all__)
