"""Model folders of every released format version must go on opening.

`saved/1` and `saved/2` were trained on the three pairs below. Never write those files again: add a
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


def test_version_1_aligner():
    aligner = mtlab.load_aligner(SAVED / "1/aligner")
    assert list(mtlab.align_words(SOURCE, TARGET, model=aligner).links.lines()) == ["0-0 1-1"] * 3
