"""Greenstein and Penner (2015): RNNsearch works on a controlled corpus, and fails on Tanaka."""

from collections.abc import Iterator

from mtlab.corpora.opening import open_corpus
from mtlab.experiment.model import Model, load
from mtlab.experiment.reproductions.lab import Lab, Part, tanaka_small
from mtlab.metrics.evaluate import evaluate
from mtlab.text.corpus import Corpus, Split

HIDDEN_SIZES = (5, 10, 20, 40, 80)
FULL_SIZE = {"emb_size": 620, "hidden_size": 1000}
_NETWORK = {"system": "rnnsearch", "vocabulary": "words", "dropout": 0}


def run(lab: Lab) -> Iterator[Part]:
    tanaka = tanaka_small()  # first, so that a missing corpus is found at once
    yield _controlled(lab)
    yield _full_size(
        lab, tanaka.sample(1000, lab.seed) if len(tanaka.train.source) > 1000 else tanaka
    )


def _controlled(lab: Lab) -> Part:
    corpus, small = open_corpus(), _NETWORK | {"emb_size": 64, "learning_rate": 0.01}
    settings = {f"hidden-{size}": small | {"hidden_size": size} for size in HIDDEN_SIZES}
    result = lab.compare(corpus, "controlled", 0.5, systems=list(settings), settings=settings)
    rows = [["Hidden size", "Dev BLEU", "BLEU", "Exact", "Second best"]]
    for size, name in zip(HIDDEN_SIZES, settings, strict=True):
        model = load(lab.folder / "controlled" / name, lab.device)
        scores = f"{model.facts['dev_bleu']:.1f}", f"{result.scores[name]:.1f}"
        rows.append([str(size), *scores, *_matches(model, corpus.test)])
    return Part(
        "Greenstein and Penner (2015): RNNsearch on a controlled corpus",
        [*rows, ["10, as published", "", "73", f"{100 * 21 / 32:.0f}%", f"{100 * 8 / 32:.0f}%"]],
        "Matches are the first and second of a 24-best list. They had 32 test sentences of one "
        "clause, which also chose their hidden size. Ours is the bundled, model-written corpus: "
        "6,000 training and 300 test pairs, with relative and joined clauses.",
    )


def _full_size(lab: Lab, tanaka: Corpus) -> Part:
    large = _NETWORK | FULL_SIZE | {"learning_rate": 0.001, "batch_size": 32}
    lab.compare(tanaka, "tanaka", 0.5, systems=["full-size"], settings={"full-size": large})
    model = load(lab.folder / "tanaka" / "full-size", lab.device)
    rows = [["Sentences", "BLEU", "Exact"]]
    for name, split in {"training": tanaka.train, "test": tanaka.test}.items():
        output = {name: model.translate(split.source)}
        (score,) = evaluate(output, [split.target], tokenize="none", metrics=["exact"]).systems
        rows.append([name, f"{score.bleu:.1f}", f"{score.other_metrics['exact'].score:.0f}%"])
    return Part(
        f"The same at full size on {len(tanaka.train.source):,} Tanaka pairs",
        rows,
        "They report no score: some training pairs were memorised, and other sentences came out "
        "wrong. Our pairs are from tanaka-small, and we train with Adam in place of Adadelta.",
    )


def _matches(model: Model, test: Split) -> Iterator[str]:
    lists = model.nbest(test.source, 24)
    for rank in (0, 1):
        hits = sum(
            [h.text for h in own[rank : rank + 1]] == [truth]
            for own, truth in zip(lists, test.target, strict=True)
        )
        yield f"{100 * hits / len(lists):.0f}%"
