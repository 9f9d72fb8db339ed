"""Model folders of every released format version must go on opening.

Those under `saved` were trained on the three pairs below. Never write those files again: add a
folder for a new version beside them.
"""

from pathlib import Path

import pytest

import mtlab

SAVED = Path(__file__).with_name("saved")
SOURCE = ["Das Haus.", "Das Buch.", "Ein Buch."]
TARGET = ["The house.", "The book.", "A book."]


@pytest.mark.parametrize("system", ["word", "phrase", "encdec", "rnnsearch"])
def test_version_1_translators(system):
    assert mtlab.load(SAVED / "1" / system).translate(SOURCE) == TARGET


def test_version_2_subwords():
    assert mtlab.load(SAVED / "2/rnnsearch").translate(SOURCE) == TARGET


@pytest.mark.parametrize(
    "system", ["example", "word", "hybrid", "rctm1", "rctm2", "seq2seq", "luong", "transformer"]
)
def test_version_3_translators(system):
    assert mtlab.load(SAVED / "3" / system).translate(SOURCE) == TARGET


@pytest.mark.parametrize("kind", ["feedforward", "recurrent"])
def test_version_3_language_models(kind):
    model = mtlab.load_neural_lm(SAVED / "3" / kind)
    assert mtlab.score_lm(model, ["the book ."]).perplexity == pytest.approx(1.54, abs=0.01)


def test_version_1_aligner():
    aligner = mtlab.load_aligner(SAVED / "1/aligner")
    assert list(mtlab.align_words(SOURCE, TARGET, model=aligner).links.lines()) == ["0-0 1-1"] * 3
