"""Koehn and Knowles (2017): networks need more text than phrase tables do."""

from collections.abc import Iterator

from mtlab.experiment.reproductions.lab import Lab, Part, tanaka_small


def run(lab: Lab) -> Iterator[Part]:
    corpus, names = tanaka_small(), ["phrase", "rnnsearch"]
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
