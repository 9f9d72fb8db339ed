"""Each experiment runs through, on stand-ins for its corpus."""

from pathlib import Path

import pytest

import mtlab
from mtlab.experiment.reproductions import greenstein_penner, och_ney


@pytest.fixture(autouse=True)
def stand_ins(write, tokenized_pairs, tmp_path, monkeypatch):
    monkeypatch.setenv("MTLAB_DATA", str(tmp_path))
    for name, code in (("tanaka-small", "ja"), ("multi30k", "de"), ("hansards", "fr")):
        for language, lines in zip((code, "en"), tokenized_pairs, strict=True):
            for split, part in (
                ("dev", lines[:10]),
                ("test", lines[10:20]),
                ("train", lines[20:80]),
            ):
                write(f"{name}/{split}.{language}", part)
    ends = zip(*(lines[10:20] for lines in tokenized_pairs), strict=True)
    write("hansards/test.gold", [f"{ja.count(' ')}-{en.count(' ')}" for ja, en in ends])
    monkeypatch.setattr(greenstein_penner, "HIDDEN_SIZES", (4,))
    monkeypatch.setattr(greenstein_penner, "FULL_SIZE", {"emb_size": 8, "hidden_size": 8})
    monkeypatch.setattr(och_ney, "SIZES", (50, 8000, 128_000))


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("greenstein-penner", "66%"),
        ("bahdanau", "26.8"),
        ("och-ney", "(40.6)"),
        ("koehn-knowles", "16.4"),
    ],
)
def test_our_figures_stand_beside_the_published(cli, name, published):
    printed = cli("reproduce", name, "--max-minutes", 0.01, "--threads", 1).stdout
    assert published in printed
    assert published in Path("runs", name, "results.md").read_text("utf-8")


def test_an_unknown_experiment_is_named():
    with pytest.raises(mtlab.MtlabError, match="och-ney"):
        mtlab.reproduce("other")
