"""Och and Ney (2003): alignment error by model and corpus size."""

from collections.abc import Iterator

from mtlab.align.api import align_words, read_bitext
from mtlab.corpora.downloads import get_corpus
from mtlab.experiment.reproductions.lab import Lab, Part
from mtlab.metrics.aer import aer
from mtlab.text.files import read_text

SIZES = (500, 8000, 128_000)
_PUBLISHED = {
    "ibm1": (40.6, 33.6, 28.6),
    "ibm2": (46.7, 29.3, 22.0),
    "hmm": (26.3, 23.3, 15.0),
    "ibm3": (27.5, 22.5, 16.6),
    "ibm4": (26.1, 20.2, 13.1),
    "ibm5": (26.5, 20.4, 13.4),
}


def run(lab: Lab) -> Iterator[Part]:
    folder = get_corpus("hansards")
    train, test = (
        [read_text(folder / f"{split}.{code}").lines for code in ("fr", "en")]
        for split in ("train", "test")
    )
    sizes = [size for size in SIZES if size <= len(train[0])]
    rows = {model: [model] for model in (*_PUBLISHED, "agree")}
    for place, size in enumerate(sizes):
        bitext = read_bitext(train[0][:size] + test[0], train[1][:size] + test[1])
        for model, row in rows.items():
            is_theirs = model in _PUBLISHED
            links = align_words(
                bitext, model=model, symmetrize="reverse" if is_theirs else None
            ).links
            published = f" ({_PUBLISHED[model][place]})" if is_theirs else ""
            row.append(f"{aer(folder / 'test.gold', links).aer:.1f}{published}")
    yield Part(
        "Och and Ney (2003): AER by model and corpus size",
        [["Model", *(f"{size:,} pairs" for size in sizes)], *rows.values()],
        "Their Table 5 is in brackets. French is generated from English; agree, which came later, "
        "uses both directions. The gold links are theirs. The training pairs are the first of the "
        "2003 shared task's Hansards, which are not the pairs that they used.",
    )
