"""The manual against the code. `test_slow.py` runs its commands."""

import importlib
import re
import runpy
from itertools import pairwise
from pathlib import Path

import pytest

import mtlab
from mtlab.align.chains import CHAINS

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture
def extend(tmp_path, monkeypatch):
    """Imports one of the files in extending.md."""
    page = (ROOT / "docs/extending.md").read_text("utf-8")
    for name, code in re.findall(r"^```python\n# (\S+)\n(.*?)^```", page, re.S | re.M):
        (tmp_path / name).write_text(code, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    before = [(table, set(table)) for table in (CHAINS, mtlab.SYSTEMS)]
    yield importlib.import_module
    for table, names in before:
        for name in table.keys() - names:
            del table[name]


def test_a_new_alignment_model(extend, tokenized_pairs, tmp_path):
    extend("null_model")
    passes = []
    result = mtlab.align_words(*tokenized_pairs, model="null", watch=passes.append)
    assert all(a.perplexities > b.perplexities for a, b in pairwise(passes))
    assert result.linker.aligner.stages[-1][0].tables["null"][0] < 0.45
    result.save_model(tmp_path / "saved")
    again = mtlab.align_words(*tokenized_pairs, model=mtlab.load_aligner(tmp_path / "saved"))
    assert list(again.links.lines()) == list(result.links.lines())


def test_a_new_decoder_feature(extend, corpus, tmp_path):
    extend("even_phrases")
    assert mtlab.compare(corpus, tmp_path / "run", systems=["even"]).scores["even"] > 70
    (best,) = mtlab.load(tmp_path / "run/even").nbest(corpus.test.source[:1], 1)[0]
    gaps = [abs(len(own.source.split()) - len(own.target.split())) for own in best.phrases]
    assert best.features["TranslationModel0"][-1] == -sum(gaps) < 0


def test_a_new_architecture(extend, corpus, tmp_path):
    extend("bag_of_words")
    settings = {"emb_size": 48, "hidden_size": 48, "batch_size": 32, "learning_rate": 0.005}
    run = mtlab.compare(corpus, tmp_path / "run", systems=["bag"], settings={"bag": settings})
    assert run.scores["bag"] > 10


def test_the_reference_pages_are_current():
    for name, text in runpy.run_path(ROOT / "docs/reference.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "Run make docs."
        assert " | None |" not in text  # a flag without help


def test_the_lineage_has_every_system_and_pages_name_real_files():
    lineage = (ROOT / "docs/lineage.md").read_text("utf-8")
    assert all(f"| `{name}` |" in lineage for name in mtlab.SYSTEMS)
    for page in ROOT.glob("docs/*.md"):
        for name in re.findall(r"`((?:\w+/)+\w+\.py)`", page.read_text("utf-8")):
            assert (ROOT / name).is_file() or (ROOT / "mtlab" / name).is_file(), name
