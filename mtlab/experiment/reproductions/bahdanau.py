"""Bahdanau et al. (2014): attention matters most for long sentences."""

from collections.abc import Iterator

import numpy as np

from mtlab.corpora.downloads import get_corpus
from mtlab.corpora.opening import open_corpus
from mtlab.experiment.reproductions.lab import Lab, Part
from mtlab.report.analysis import bleu_by_length


def run(lab: Lab) -> Iterator[Part]:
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
