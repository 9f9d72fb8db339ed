"""What one score hides, as data."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mtlab.core.ragged import Array
from mtlab.metrics import bleu
from mtlab.metrics.evaluate import Evaluation, SystemScore

SIGNIFICANCE = 0.05
_MOST_BUCKETS = 6
_SENTENCES_PER_BUCKET = 30
_FREQUENCY_EDGES = (0, 1, 2, 5, 10, 100, 1000)


class Buckets(NamedTuple):
    labels: list[str]
    sizes: list[int]
    values: Array  # [systems, buckets]


def ranking(evaluation: Evaluation) -> list[int]:
    """The systems' numbers, best first."""
    return sorted(range(len(evaluation.systems)), key=lambda n: -evaluation.systems[n].bleu)


def verdicts(evaluation: Evaluation) -> list[str]:
    """Each system against those below it in the ranking, in plain words."""
    ranked = [evaluation.systems[number] for number in ranking(evaluation)]
    return [_verdict(system, ranked[place + 1 :]) for place, system in enumerate(ranked[:-1])]


def bleu_by_length(evaluation: Evaluation, lengths: Array, edges: Sequence[int] = ()) -> Buckets:
    """A bucket starts at each edge. By default the buckets are about equally full."""
    if not edges:
        count = int(np.clip(len(lengths) // _SENTENCES_PER_BUCKET, 1, _MOST_BUCKETS))
        edges = np.unique(np.quantile(lengths, np.arange(count) / count, method="lower")).tolist()
    bucket, rows = (
        np.searchsorted(edges, lengths, side="right") - 1,
        evaluation.measured["bleu"].rows,
    )
    sums = np.stack([rows[:, bucket == n].sum(1) for n in range(len(edges))], axis=1)
    return _filled(edges, np.bincount(bucket, minlength=len(edges)), bleu.score(sums))


def word_accuracy(evaluation: Evaluation, frequencies: Counter[str]) -> Buckets:
    """F1 of the output's words against the first reference's, by how frequent the word is."""
    places = np.searchsorted(_FREQUENCY_EDGES, list(frequencies.values()), side="right") - 1
    bucket_of = dict(zip(frequencies, places.tolist(), strict=True))

    def by_bucket(words: Counter[str]) -> Array:
        buckets = np.array([bucket_of.get(word, 0) for word in words], int)
        return np.bincount(buckets, list(words.values()), len(_FREQUENCY_EDGES))

    reference = evaluation.tokenized.references[0]
    wanted, scores = by_bucket(word_counts(reference)), []
    for output in evaluation.tokenized.outputs:
        matches = Counter(
            word
            for line, truth in zip(output, reference, strict=True)
            for word, is_match in zip(line.split(), matched(line.split(), truth), strict=True)
            if is_match
        )
        scores.append(
            200 * by_bucket(matches) / np.maximum(by_bucket(word_counts(output)) + wanted, 1)
        )
    return _filled(_FREQUENCY_EDGES, wanted.astype(int), np.array(scores))


def matched(words: Sequence[str], reference: str) -> list[bool]:
    """Each word of the reference can match once."""
    left, marks = Counter(reference.split()), []
    for word in words:
        marks.append(left[word] > 0)
        left[word] -= 1
    return marks


def word_counts(lines: Sequence[str]) -> Counter[str]:
    return Counter(word for line in lines for word in line.split())


def unknown_percent(lines: Sequence[str], known: Counter[str]) -> float:
    words = word_counts(lines)
    return 100 * sum(n for word, n in words.items() if word not in known) / max(words.total(), 1)


def _verdict(system: SystemScore, below: list[SystemScore]) -> str:
    close = [other.name for other in below if system.p_values.get(other.name, 1) >= SIGNIFICANCE]
    beaten = [other for other in below if other.name not in close]
    claims = []
    if close:
        claims.append(f"cannot be told from {_listed(close)}: the difference may be chance")
    if beaten:
        gap, p = system.bleu - beaten[0].bleu, system.p_values[beaten[0].name]
        rest = ", and the others below it" if len(beaten) > 1 else ""
        claims.append(f"beats {beaten[0].name} by {gap:.1f} BLEU (p = {p:.3f}){rest}")
    return f"{system.name} {'. It '.join(claims)}."


def _listed(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _filled(edges: Sequence[int], sizes: Array, values: Array) -> Buckets:
    labels = [str(a) if b == a + 1 else f"{a}–{b - 1}" for a, b in pairwise(edges)]
    labels.append(f"{edges[-1]}+")
    kept = np.flatnonzero(sizes)
    return Buckets([labels[n] for n in kept], sizes[kept].tolist(), values[:, kept])
