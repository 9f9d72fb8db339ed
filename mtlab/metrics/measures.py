"""The metrics. Each gives additive statistics for every sentence, and scores their sums."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mtlab.core.ragged import Array
from mtlab.metrics import bleu
from mtlab.metrics.tokens import Tokens


class Texts(NamedTuple):
    """Lists of lines, by system and by reference."""

    outputs: list[list[str]]
    references: list[list[str]]


class Measured(NamedTuple):
    rows: Array  # [systems, sentences, width]
    score: Callable[[Array], Array]  # [..., width] to [...], from 0 to 100
    sentence_score: Callable[[Array], Array]
    signature: str


def _bleu(raw: Texts, tokenized: Texts, tokens: Tokens) -> Measured:
    rows = bleu.line_statistics(*tokenized)
    return Measured(rows, bleu.score, bleu.sentence_score, tokens.signature(len(raw.references)))


def _exact(raw: Texts, tokenized: Texts, tokens: Tokens) -> Measured:
    """The share of sentences whose tokens equal those of a reference."""
    truths = [[line.split() for line in lines] for lines in zip(*tokenized.references, strict=True)]
    rows = [
        [(line.split() in own, 1) for line, own in zip(output, truths, strict=True)]
        for output in tokenized.outputs
    ]

    def percent(sums: Array) -> Array:
        return np.asarray(100 * sums[..., 0] / sums[..., 1])

    case = "lc" if tokens.lowercase else "mixed"
    return Measured(np.array(rows), percent, percent, f"case:{case}|tok:{tokens.name}")


def _chrf(raw: Texts, tokenized: Texts, tokens: Tokens) -> Measured:
    from sacrebleu.metrics.chrf import CHRF

    return _by_sacrebleu(CHRF(lowercase=tokens.lowercase, references=raw.references), raw)


def _ter(raw: Texts, tokenized: Texts, tokens: Tokens) -> Measured:
    from sacrebleu.metrics.ter import TER

    is_unspaced = tokens.name in ("char", "zh", "ja-mecab")
    metric = TER(normalized=is_unspaced, asian_support=is_unspaced, references=raw.references)
    return _by_sacrebleu(metric, raw)


def _by_sacrebleu(metric: Any, raw: Texts) -> Measured:
    """Through the two methods that sacreBLEU's own significance tests use."""
    rows = np.array([metric._extract_corpus_statistics(output, None) for output in raw.outputs])

    def score(sums: Array) -> Array:
        flat = sums.reshape(-1, sums.shape[-1]).tolist()
        scores = [metric._compute_score_from_stats(row).score for row in flat]
        return np.reshape(scores, sums.shape[:-1])

    return Measured(rows, score, score, str(metric.get_signature()))


METRICS = {"bleu": _bleu, "chrf": _chrf, "ter": _ter, "exact": _exact}
TITLES = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER", "exact": "Exact match"}
