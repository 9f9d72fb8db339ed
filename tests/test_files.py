import bz2
import gzip
import lzma
import os
import subprocess
import sys
import unicodedata

import pytest

from mtlab import MtlabError, open_corpus
from mtlab.text import controlled
from mtlab.text.files import MAX_LINE_CHARACTERS, read_parallel, read_text, split_pairs, stream
from mtlab.text.tokenizers import tokenize
from mtlab.text.writing import write_lines

CLEAN = "café が\nb\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom", "\ufeff" + CLEAN),
        ("crlf", CLEAN.replace("\n", "\r\n")),
        ("unended", CLEAN[:-1]),
        ("decomposed", unicodedata.normalize("NFD", CLEAN)),
        ("日本 語.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.xz", lzma.compress(CLEAN.encode())),
        ("a.bz2", bz2.compress(CLEAN.encode())),
    ],
)
def test_saved_forms_give_the_clean_lines(write, name, content):
    assert read_text(write(name, content)).lines == ["café が", "b"]


def test_only_a_line_feed_ends_a_line(write, cli):
    lines = ["a\u2028b", "a\u0085b", "a\rb"]
    assert read_text(write("text", lines)).lines == lines
    assert cli("tokenize", stdin="\n".join(lines).encode()).stdout == "a b\n" * 3
    with pytest.raises(MtlabError, match="carriage returns"):
        read_text(write("mac", "a\rb\r"))


@pytest.mark.parametrize(
    ("encoding", "text", "line"),
    [
        ("shift_jis", "a\n猫\n", 2),
        ("latin-1", "a\nb\né\n", 3),
        ("utf-16", "a\n猫\n", 1),
        ("utf-16-le", "a\n", 1),
    ],
)
def test_other_encodings_need_the_flag(write, encoding, text, line):
    path = write("text", text.encode(encoding))
    with pytest.raises(MtlabError, match=rf"text, line {line}: .*--encoding"):
        read_text(path)
    assert read_text(path, encoding).lines == text.split()


def test_broken_files_get_messages(write, tmp_path):
    for path, message in [
        (write("cut.gz", gzip.compress(b"abc\n" * 999)[:-9]), "cannot be read"),
        (tmp_path, "cannot be read"),
        (tmp_path / "absent", "no such file"),
        (write("long", "a\n" + "b" * (MAX_LINE_CHARACTERS + 1)), "line 2: longer than"),
    ]:
        with pytest.raises(MtlabError, match=message):
            read_text(path)


def test_lengths_must_match_but_for_blank_lines_at_the_end(write, monkeypatch):
    monkeypatch.setattr("mtlab.text.files._BLOCK_BYTES", 5)
    source = write("a.ja", "猫猫\ny\n")
    texts = read_parallel(stream(source), stream(write("a.en", "1\r\n2\r\n\n \n")))
    assert [text.lines for text in texts] == [["猫猫", "y"], ["1", "2"]]
    with pytest.raises(MtlabError, match=r"b.en has 4 lines but .*a.ja has 2"):
        read_parallel(stream(source), stream(write("b.en", "1\n2\n\n3\n")))


@pytest.mark.parametrize("separator", [" ||| ", "\t"])
def test_one_file_corpus(separator):
    (sides,) = split_pairs(
        stream([f"a | b{separator}c{separator}", "", f"d{separator}".rstrip(" ")])
    )
    assert sides == [["a | b", "", "d"], ["c", "", ""]]
    with pytest.raises(MtlabError, match="line 2"):
        list(split_pairs(stream([f"a{separator}b", "c"])))


def test_a_failed_write_leaves_the_old_file(write):
    path = write("out", "old\n")
    with pytest.raises(ZeroDivisionError):
        write_lines(path, (str(1 / n) for n in (1, 0)))
    assert [file.read_text() for file in path.parent.iterdir()] == ["old\n"]


def test_pipes_and_the_c_locale():
    script = f"'{sys.executable}' -m mtlab tokenize -i <(yes 猫が好き。 | head -30000) | head -1"
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = subprocess.run(["bash", "-c", script], capture_output=True, env=environment)
    assert (result.stdout.decode(), result.stderr) == ("猫 が 好き 。\n", b"")


def test_a_pair_with_an_empty_side_is_left_out_and_reported(notes):
    held = (["鳥"], ["bird"])
    corpus = open_corpus(
        pair="ja-en", train=(["猫", "", "犬"], ["cat", "bird", "dog"]), dev=held, test=held
    )
    assert corpus.train == (["猫", "犬"], ["cat", "dog"])
    assert "line 2" in notes[0]


def test_held_out_sources_leave_the_training_text(notes):
    source = [f"s{n % 60}" for n in range(120)]
    corpus = open_corpus(pair="xx-yy", train=(source, [f"t{n}" for n in range(120)]))
    splits = [set(split.source) for split in (corpus.train, corpus.dev, corpus.test)]
    assert list(map(len, splits)) == [55, 2, 3]
    assert set.union(*splits) == set(source)
    assert [source[line] for line in corpus.train_lines] == corpus.train.source
    assert len(notes) == 2


def test_bundled_test_sentences_are_new_combinations_of_known_words():
    splits = controlled.generate()
    sources = [pair.ja for pairs in splits.values() for pair in pairs]
    assert len(set(sources)) == len(sources)
    train, test = (
        set(" ".join(tokenize([pair.en for pair in splits[name]], "en")).lower().split())
        for name in ("train", "test")
    )
    assert {"who", "that", "not", "will", "did", "?", "because"} <= test <= train
