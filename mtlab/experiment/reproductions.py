"""Classic experiments at a laptop's scale, beside their published figures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mtlab.core.drawing import table_html
from mtlab.core.errors import MtlabError
from mtlab.corpora.downloads import get_corpus
from mtlab.corpora.opening import open_corpus
from mtlab.experiment.compare import claimed_run, compare
from mtlab.experiment.model import Model, load
from mtlab.metrics.evaluate import evaluate
from mtlab.report.analysis import bleu_by_length
from mtlab.report.comparison import Comparison
from mtlab.report.exports import markdown_lines
from mtlab.text.corpus import Corpus, Split
from mtlab.text.files import PathLike, read_text, write_lines

HIDDEN_SIZES = (5, 10, 20, 40, 80)
FULL_SIZE = {"emb_size": 620, "hidden_size": 1000}
_OCH_NEY_SIZES = (500, 8000, 128_000)
_OCH_NEY = {
    "ibm1": (40.6, 33.6, 28.6),
    "ibm2": (46.7, 29.3, 22.0),
    "hmm": (26.3, 23.3, 15.0),
    "ibm3": (27.5, 22.5, 16.6),
    "ibm4": (26.1, 20.2, 13.1),
    "ibm5": (26.5, 20.4, 13.4),
}


class Part(NamedTuple):
    caption: str
    rows: list[list[str]]  # the first is the header
    remark: str


@dataclass(frozen=True)
class Reproduction:
    parts: list[Part]
    path: Path

    def _repr_html_(self) -> str:
        return "".join(
            table_html(rows, f"{caption}. {remark}") for caption, rows, remark in self.parts
        )


class _Lab(NamedTuple):
    folder: Path
    max_minutes: float | None
    device: str
    seed: int

    def compare(self, corpus: Corpus, name: str, share: float = 1, **more: Any) -> Comparison:
        minutes, folder = self.max_minutes and share * self.max_minutes, self.folder / name
        result = compare(
            corpus, folder, seeds=[self.seed], max_minutes=minutes, device=self.device, **more
        )
        for system, why in result.failures.items():
            raise MtlabError(f"{system} failed: {why}")
        return result


def reproduce(
    name: str,
    output: PathLike | None = None,
    *,
    max_minutes: float | None = None,
    device: str = "auto",
    seed: int = 1,
) -> Reproduction:
    """Run the experiment, and write its tables to `results.md` beside its comparisons' folders."""
    if name not in _EXPERIMENTS:
        raise MtlabError(f"Unknown experiment {name}. Choose from {', '.join(_EXPERIMENTS)}.")
    folder = Path(output or Path("runs", name))
    with claimed_run(folder):
        parts = list(_EXPERIMENTS[name](_Lab(folder, max_minutes, device, seed)))
        blocks = (
            [f"## {caption}", "", *markdown_lines(rows), "", remark, ""]
            for caption, rows, remark in parts
        )
        write_lines(folder / "results.md", (line for block in blocks for line in block))
    return Reproduction(parts, folder / "results.md")


def _greenstein_penner(lab: _Lab) -> Iterator[Part]:
    tanaka = _tanaka()
    tanaka = tanaka.sample(1000, lab.seed) if len(tanaka.train.source) > 1000 else tanaka
    corpus, words = open_corpus(), {"system": "rnnsearch", "vocabulary": "words"}
    settings = {
        f"hidden-{size}": words
        | {"hidden_size": size, "emb_size": 64, "dropout": 0, "learning_rate": 0.01}
        for size in HIDDEN_SIZES
    }
    result = lab.compare(corpus, "controlled", 0.5, systems=list(settings), settings=settings)
    rows = [["Hidden size", "Dev BLEU", "BLEU", "Exact", "Second best"]]
    for size, name in zip(HIDDEN_SIZES, settings, strict=True):
        model = load(lab.folder / "controlled" / name, lab.device)
        scores = f"{model.facts['dev_bleu']:.1f}", f"{result.scores[name]:.1f}"
        rows.append([str(size), *scores, *_matches(model, corpus.test)])
    yield Part(
        "Greenstein and Penner (2015): RNNsearch on a controlled corpus",
        [*rows, ["10, as published", "", "73", f"{100 * 21 / 32:.0f}%", f"{100 * 8 / 32:.0f}%"]],
        "Matches are the first and second of a 24-best list. They had 32 test sentences of one "
        "clause, which also chose their hidden size. Ours is the bundled, model-written corpus: "
        "6,000 training and 300 test pairs, with relative and joined clauses.",
    )
    large = words | FULL_SIZE | {"dropout": 0, "learning_rate": 0.001, "batch_size": 32}
    lab.compare(tanaka, "tanaka", 0.5, systems=["full-size"], settings={"full-size": large})
    model = load(lab.folder / "tanaka" / "full-size", lab.device)
    rows = [["Sentences", "BLEU", "Exact"]]
    for name, split in {"training": tanaka.train, "test": tanaka.test}.items():
        output = {name: model.translate(split.source)}
        (score,) = evaluate(output, [split.target], tokenize="none", metrics=["exact"]).systems
        rows.append([name, f"{score.bleu:.1f}", f"{score.other_metrics['exact'].score:.0f}%"])
    yield Part(
        f"The same at full size on {len(tanaka.train.source):,} Tanaka pairs",
        rows,
        "They report no score: some training pairs were memorised, and other sentences came out "
        "wrong. Our pairs are from tanaka-small, and we train with Adam in place of Adadelta.",
    )


def _tanaka() -> Corpus:
    return open_corpus(get_corpus("tanaka-small"), "ja-en", pretokenized=True)


def _matches(model: Model, test: Split) -> Iterator[str]:
    lists = model.nbest(test.source, 24)
    for rank in (0, 1):
        hits = sum(
            [h.text for h in own[rank : rank + 1]] == [truth]
            for own, truth in zip(lists, test.target, strict=True)
        )
        yield f"{100 * hits / len(lists):.0f}%"


def _bahdanau(lab: _Lab) -> Iterator[Part]:
    corpus, names = open_corpus(get_corpus("multi30k"), "de-en"), ["encdec", "rnnsearch"]
    result = lab.compare(
        corpus, "multi30k", systems=names, settings={n: {"epochs": 6} for n in names}
    )
    lengths = np.array([len(line.split()) for line in corpus.test.source])
    labels, sizes, scores = bleu_by_length(result.evaluation, lengths, (0, 8, 12, 16, 20))
    rows = [
        *zip(labels, map(str, sizes), *scores, strict=True),
        ("all", str(len(lengths)), *result.scores.values()),
        ("all, as published", "", 17.82, 26.75),
    ]
    yield Part(
        "Bahdanau et al. (2014): BLEU by source length, without and with attention",
        [
            ["Source words", "Sentences", *names, "Ratio"],
            *(
                [label, n, f"{a:.1f}", f"{b:.1f}", f"{a / max(b, 0.1):.2f}"]
                for label, n, a, b in rows
            ),
        ],
        "They found that only the model without attention collapses on long sentences, so the "
        "ratio should fall. They used WMT14 English-French, with sentences of up to 50 words and "
        "1,000 hidden units. We use German-English image captions, 256 units and 6 epochs.",
    )


def _och_ney(lab: _Lab) -> Iterator[Part]:
    from mtlab.align.api import align_words, read_bitext
    from mtlab.metrics.aer import aer

    folder = get_corpus("hansards")
    train, test = (
        [read_text(folder / f"{split}.{code}").lines for code in ("fr", "en")]
        for split in ("train", "test")
    )
    sizes = [size for size in _OCH_NEY_SIZES if size <= len(train[0])]
    rows = {model: [model] for model in (*_OCH_NEY, "agree")}
    for place, size in enumerate(sizes):
        bitext = read_bitext(train[0][:size] + test[0], train[1][:size] + test[1])
        for model, row in rows.items():
            is_theirs = model in _OCH_NEY
            links = align_words(
                bitext, model=model, symmetrize="reverse" if is_theirs else None
            ).links
            published = f" ({_OCH_NEY[model][place]})" if is_theirs else ""
            row.append(f"{aer(folder / 'test.gold', links).aer:.1f}{published}")
    yield Part(
        "Och and Ney (2003): AER by model and corpus size",
        [["Model", *(f"{size:,} pairs" for size in sizes)], *rows.values()],
        "Their Table 5 is in brackets. French is generated from English; agree, which came later, "
        "uses both directions. The gold links are theirs. The training pairs are the first of the "
        "2003 shared task's Hansards, which are not the pairs that they used.",
    )


def _koehn_knowles(lab: _Lab) -> Iterator[Part]:
    corpus, names = _tanaka(), ["phrase", "rnnsearch"]
    total = len(corpus.train.source)
    sizes = [total // part for part in (64, 16, 4) if total >= part]
    scores = lab.compare(corpus, "tanaka-small", systems=names, sizes=sizes).findings.bleu_by_size
    words = sum(len(line.split()) for line in corpus.train.target) / total
    behind = [size for size, own in scores.items() if own["rnnsearch"] <= own["phrase"]]
    ahead = [size for size in scores if size > max(behind, default=0)]
    if behind and ahead:
        crossover = f"rnnsearch overtakes phrase between {behind[-1]:,} and {ahead[0]:,} pairs."
    else:
        crossover = f"There is no crossover: {names[bool(ahead)]} leads at the largest size."
    yield Part(
        "Koehn and Knowles (2017): BLEU by corpus size",
        [
            ["Pairs", "Target words", *names],
            *(
                [f"{n:,}", f"{n * words:,.0f}", *(f"{own[name]:.1f}" for name in names)]
                for n, own in scores.items()
            ),
            ["as published", "0.4 million", "16.4", "1.6"],
            ["as published", "24 million", "24.7", "25.7"],
        ],
        f"{crossover} Their figures, for English-Spanish, are quoted from memory and have not "
        "been checked against the paper. Our sentences are short, with a small vocabulary, and "
        "our network's size and batches shrink with the corpus. Both favour the network, while "
        "Japanese word order is hard for phrases.",
    )


_EXPERIMENTS: dict[str, Callable[[_Lab], Iterator[Part]]] = {
    "greenstein-penner": _greenstein_penner,
    "bahdanau": _bahdanau,
    "och-ney": _och_ney,
    "koehn-knowles": _koehn_knowles,
}
