"""Whole commands in processes of their own: kills, installs, and the manual's examples."""

import os
import random
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import mtlab

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
TRAININGS = {
    "train-word": "train-word CORPUS --pair ja-en -o model",
    "train-phrase": "train-phrase CORPUS --pair ja-en -o model",
    "train-nmt": "train-nmt CORPUS --pair ja-en -o model --epochs 3 --hidden-size 32 --emb-size 32",
    "align": "align CORPUS/train.ja CORPUS/train.en --save model",
    "lm": "lm train CORPUS/train.en -o model",
}


def contents(model):
    files = [model] if model.is_file() else sorted([*model.glob("*.npy"), *model.glob("cont*")])
    return [file.read_bytes() for file in files]


@pytest.mark.parametrize("name", TRAININGS)
def test_after_twenty_kills_the_result_is_the_same(name, corpus_folder, tmp_path):
    arguments = TRAININGS[name].replace("CORPUS", str(corpus_folder)).split()
    command = [sys.executable, "-m", "mtlab", *arguments, "--quiet", "--threads", "1"]

    def run(folder, seconds=None):
        folder.mkdir(exist_ok=True)
        subprocess.run(command, cwd=folder, timeout=seconds, check=True, stdout=subprocess.DEVNULL)
        return contents(folder / "model")

    run(tmp_path / "compiling")
    started, expected = time.perf_counter(), run(tmp_path / "whole")
    seconds, moments, kills = time.perf_counter() - started, random.Random(1), 0
    folder = tmp_path / "killed"
    while kills < 20:
        try:
            assert run(folder, moments.uniform(0.3, 1) * seconds) == expected
            shutil.rmtree(folder)
        except subprocess.TimeoutExpired:  # which kills it
            kills += 1
            assert contents(folder / "model") in ([], expected)
    assert run(folder) == expected


@pytest.mark.parametrize("page", PAGES)
def test_the_manuals_examples_run(page, corpus_folder, tokenized_pairs, tmp_path, monkeypatch):
    """Each page's blocks run in order, in a folder that holds the files they name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MTLAB_DATA", str(tmp_path))
    lay_out(corpus_folder, tokenized_pairs)
    blocks = re.findall(
        r"^```(sh|python|toml)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M
    )
    for language, code in blocks:
        if language == "toml":
            Path("study.toml").write_text(code)
        elif language == "python":
            subprocess.run([sys.executable, "-c", code], check=True)
        else:  # the make targets and the benchmarks run this suite, or need real data
            own = [line for line in code.splitlines() if not re.match(r"make |\.venv/", line)]
            subprocess.run(["bash", "-euo", "pipefail", "-c", "\n".join(own)], check=True)


def lay_out(corpus_folder, tokenized_pairs):
    def write(name, lines):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    corpus = mtlab.open_corpus(corpus_folder, "ja-en")
    for split, size in (("train", 150), ("dev", 10), ("test", 10)):
        for side, code in enumerate(("ja", "en")):
            write(f"my-corpus/{split}.{code}", getattr(corpus, split)[side][:size])
            write(f"tanaka-small/{split}.{code}", tokenized_pairs[side][:size])
    source, target = (side[:10] for side in corpus.test)
    write("input.ja", source)
    for name in ("reference.en", "test.en", "baseline.en", "ours.en", "theirs.en"):
        write(name, target)
    write(
        "pairs.csv",
        ["Japanese,English", *(f'{a},"{b}"' for a, b in zip(*corpus.test, strict=True))],
    )
    for name, side in {"corpus.fr": 0, "tokens.ja": 0, "corpus.en": 1, "tokens.en": 1}.items():
        write(name, tokenized_pairs[side][:50])
    write("gold", mtlab.align_words("corpus.fr", "corpus.en").links.lines())


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_fresh_install_compares_without_a_compiler(origin, corpus_folder, tmp_path, monkeypatch):
    """Of the committed tree. torch is the build that this environment has."""
    import torch

    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "fresh"], check=True)
    url, pip = f"git+{ROOT.as_uri()}", ["fresh/bin/pip", "-q"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", url], check=True)
        url = next(Path().glob("*.whl"))
    no_compiler = os.environ | {"CC": "false", "CXX": "false"}
    subprocess.run(
        [*pip, "install", f"torch=={torch.__version__}", url], check=True, env=no_compiler
    )
    (package,) = Path("fresh").glob("lib/*/site-packages/mtlab")
    before = sorted(package.rglob("*"))
    subprocess.run(["chmod", "-R", "a-w", package], check=True)
    try:
        command = f"fresh/bin/mtlab compare {corpus_folder} --pair ja-en -o run --max-minutes 0.2"
        subprocess.run(command.split(), check=True, env=os.environ | {"PATH": "/nowhere"})
        assert sorted(package.rglob("*")) == before  # root may write whatever the mode says
        assert Path("run/report.html").stat().st_size > 10_000
    finally:
        subprocess.run(["chmod", "-R", "u+w", package], check=True)
