"""Strangers' files, two commands at once, and Ctrl-C."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mtlab
from mtlab.core import store
from mtlab.core.claims import claimed, work_folder
from mtlab.experiment.runs import claimed_run

SAVED = Path(__file__).with_name("saved")
MODELS = ["1/word", "1/phrase", "1/encdec", "2/rnnsearch", "1/aligner"]
MODELS += ["3/example", "3/word", "3/hybrid", "3/luong", "3/transformer"]
odd_values = st.sampled_from(
    [None, -1, 0, 1, 7, 10**9, 2**70, 0.5, float("nan"), True, "", "x", "../up", [], [3], ["x"], {}]
)


@mtlab.using_threads(1)  # test files run side by side
def use(folder):
    if folder.name == "aligner":
        mtlab.align_words(["Das Haus."], ["The house."], model=mtlab.load_aligner(folder))
    else:
        mtlab.load(folder).trace(["Das Haus.", "Ein neues Buch."])


def places_in(node):
    keys = node if isinstance(node, dict) else range(min(len(node), 2))
    for key in keys:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


@pytest.fixture
def copy_of(tmp_path):
    def copy(model):
        shutil.rmtree(tmp_path / model, ignore_errors=True)
        return shutil.copytree(SAVED / model, tmp_path / model)

    return copy


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=80)
@given(data=st.data())
def test_a_changed_manifest_gives_a_translation_or_our_error(copy_of, model, data):
    file = copy_of(model) / data.draw(st.sampled_from(["contents.json", "mtlab.json"]))
    tree = json.loads(file.read_bytes())
    node, key = data.draw(st.sampled_from(list(places_in(tree))))
    node[key] = data.draw(odd_values)
    file.write_text(json.dumps(tree))
    with suppress(mtlab.MtlabError):
        use(file.parent)


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=50)
@given(data=st.data())
def test_a_changed_array_gives_a_translation_or_our_error(copy_of, model, data):
    file = data.draw(st.sampled_from(sorted(copy_of(model).glob("*.npy"))))
    array = np.load(file)
    changes = [array[:-1], array[:0], array[None], array[::-1], np.repeat(array, 2, axis=0)]
    changes += [np.full(array.shape, value).astype(array.dtype) for value in (0, -1, 10**8)]
    np.save(file, data.draw(st.sampled_from([*changes, np.zeros(array.shape, "U1")])))
    with suppress(mtlab.MtlabError):
        use(file.parent)


def test_a_model_names_no_file_outside_its_folder(copy_of, tmp_path):
    folder = copy_of("1/encdec")
    (folder / "weights.output_bias.npy").rename(tmp_path / "outside.npy")
    contents = folder / "contents.json"
    contents.write_text(
        contents.read_text().replace("weights.output_bias", str(tmp_path / "outside"))
    )
    with pytest.raises(mtlab.MtlabError, match="damaged"):
        mtlab.load(folder)


link_items = st.from_regex(r"[0-9]{1,12}[-?p:]?[0-9]{0,12}|[SP²٣-]", fullmatch=True)


@given(st.lists(st.lists(link_items, max_size=4).map(" ".join), max_size=3), st.booleans())
def test_any_links_give_a_score_or_our_error(lines, wpt):
    with suppress(mtlab.MtlabError):
        assert 0 <= mtlab.aer(lines, ["0-0"] * 3, mtlab.GoldFormat(wpt=wpt)).aer <= 100
    with suppress(mtlab.MtlabError):
        assert mtlab.read_links(lines).n_pairs == len(lines)


TABLES = [
    *'\n\t,;|"{} ',
    "ja",
    "en",
    "猫",
    "cat",
    " ||| ",
    "sep=",
    "A: ",
    "#ID=",
    '{"ja": "\\ud800"}',
]
MARKUP = [
    "<s snum=1>",
    "</s>",
    "<tmx>",
    "</tmx>",
    "<art><sen/></art>",
    '<srcset><seg id="1">',
    "</seg>",
]
pieces = st.sampled_from(TABLES + MARKUP)


@settings(max_examples=400)
@given(st.lists(pieces, max_size=14).map("".join), st.sampled_from(["csv", "txt", "xml", "jsonl"]))
def test_any_file_gives_a_corpus_or_our_error(write, tmp_path, text, suffix):
    for files in ([write(f"a.{suffix}", text)], [write("a.ja", text), write("a.en", text[::-1])]):
        with suppress(mtlab.MtlabError):
            assert mtlab.import_corpus(files, "ja-en", tmp_path / "out", force=True).splits["train"]


def test_no_command_overwrites_an_input(cli, write, copy_of):
    model, text, links = copy_of("1/rnnsearch"), write("text", ["a b"]), write("links", ["0-0"])
    for command in [
        ("translate", model, "-i", text, "-o", text),
        ("translate", model, "-i", text, "-o", model / "contents.json"),
        ("score", model, text, text, "-o", text),
        ("align", text, text, "--load", copy_of("1/aligner"), "-o", "1/aligner/mtlab.json"),
        ("symmetrize", links, links, "-o", links),
        ("tokenize", "-i", text, "-o", text),
        ("lm", "train", text, "-o", text),
        ("bleu", "-r", text, text, "--sentences", text),
    ]:
        assert "also an input" in cli(*command, fails=True).stderr
    assert "did not make" in cli("train-word", "controlled", "-o", text, fails=True).stderr


def test_a_strangers_run_cannot_write_outside_itself(cli, write):
    victim = write("victim", "mine")
    with claimed_run(Path("run")):
        Path("run/report.html").symlink_to(victim)
    assert "symbolic link" in cli("compare", "-o", "run", fails=True).stderr
    earlier = write("run/phrase/test.hyp", ["a"])
    assert "also an input" in cli("compare", "-o", "run", "--outside", earlier, fails=True).stderr
    assert victim.read_text() == "mine"


def test_a_second_writer_is_refused(cli):
    def second(*arguments):
        command = [sys.executable, "-m", "mtlab", *arguments, "controlled", "-o", "out"]
        return subprocess.run(command, capture_output=True, text=True).stderr

    with claimed(Path("out")):
        assert "Another mtlab command" in second("train-word")
        assert work_folder(Path("out")).exists()
    with claimed_run(Path("out")):
        assert "Another mtlab command" in second("compare")


def test_a_kill_between_the_renames_loses_no_file_of_the_users(tmp_path):
    folder, manifest = tmp_path / "model", store.Manifest("kind", "recipe", {})
    store.save(folder, manifest, {"a": 1})
    (folder / "notes.txt").write_text("mine")
    work_folder(folder).mkdir()
    folder.rename(work_folder(folder) / "old")
    store.save(folder, manifest, {"a": 2})
    assert (folder / "notes.txt").read_text() == "mine"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


ENDLESS_KERNEL = """
import signal
import numba
from mtlab.cli.interrupts import leave_promptly_on_interrupt

@numba.njit(nogil=True)
def wander(steps, x=0.3):
    for _ in range(steps):
        x = 3.9 * x * (1 - x)
    return x

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits 'ignore'
leave_promptly_on_interrupt()
wander(1)
print(flush=True)
wander(10**15)
"""


def test_ctrl_c_ends_a_kernel_that_never_returns():
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_KERNEL], stdout=subprocess.PIPE
    ) as process:
        try:
            process.stdout.readline()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
