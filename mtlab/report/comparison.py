"""The results of a comparison, as data. The terminal and the HTML report only draw them."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from mtlab.metrics.evaluate import Evaluation, SystemScore
from mtlab.text.corpus import Corpus

SIGNIFICANCE = 0.05


class Costs(NamedTuple):
    idea: str
    training_seconds: float  # with the shared steps that the system uses, without compiling
    sentences_per_second: float
    model_bytes: int


class Example(NamedTuple):
    line: int  # from 1
    source: str
    reference: str
    outputs: dict[str, str]


@dataclass(frozen=True)
class Comparison:
    corpus: Corpus
    evaluation: Evaluation
    outputs: dict[str, list[str]]
    costs: dict[str, Costs]
    failures: dict[str, str]
    setup: dict[str, Any]
    report_path: Path
    smaller: dict[int, "Comparison"]  # by the size of a sample of the training text

    def ranking(self) -> list[SystemScore]:
        return sorted(self.evaluation.systems, key=lambda system: -system.bleu)

    def verdicts(self) -> list[str]:
        """Each system against the next in the ranking, in plain words."""
        sentences = []
        for better, worse in pairwise(self.ranking()):
            gap, p = better.bleu - worse.bleu, better.p_values[worse.name]
            claim = (
                "beats {} by {:.1f} BLEU"
                if p < SIGNIFICANCE
                else "and {} differ by {:.1f} BLEU, which may be chance"
            )
            sentences.append(f"{better.name} {claim.format(worse.name, gap)} (p = {p:.3f}).")
        return sentences

    def bleu_by_size(self) -> dict[int, dict[str, float]]:
        runs = {**self.smaller, len(self.corpus.train.source): self}
        return {
            size: {s.name: s.bleu for s in run.evaluation.systems} for size, run in runs.items()
        }

    def size_rows(self) -> list[list[str]]:
        """The same as a table, with its header."""
        rows = [
            [
                f"{size:,}",
                *(f"{scores[name]:.1f}" if name in scores else "failed" for name in self.outputs),
            ]
            for size, scores in self.bleu_by_size().items()
        ]
        return [["Training pairs", *self.outputs], *rows]

    def examples(self, count: int) -> list[Example]:
        """Test sentences spread evenly from short to long, whatever their translations."""
        source, reference = self.corpus.test
        by_length = sorted(
            (n for n, s in enumerate(source) if s.strip()), key=lambda n: len(source[n])
        )
        picks = dict.fromkeys(
            by_length[(2 * k + 1) * len(by_length) // (2 * count)] for k in range(count)
        )
        return [
            Example(
                n + 1, source[n], reference[n], {name: o[n] for name, o in self.outputs.items()}
            )
            for n in picks
        ]

    def corpus_facts(self) -> dict[str, Any]:
        corpus = self.corpus
        seen = set(corpus.train.source)
        return {
            "name": corpus.name,
            "pair": corpus.pair,
            "caveat": corpus.caveat,
            "pairs": {
                split: len(getattr(corpus, split).source) for split in ("train", "dev", "test")
            },
            "test_sources_in_training": sum(line in seen for line in corpus.test.source),
            "training_digest": corpus.training_digest,
        }

    def as_json(self) -> dict[str, Any]:
        scores = self.evaluation.as_json()
        scores["systems"] = [row | self.costs[row["name"]]._asdict() for row in scores["systems"]]
        return scores | {
            "failures": self.failures,
            "corpus": self.corpus_facts(),
            "setup": self.setup,
            "bleu_by_size": self.bleu_by_size(),
        }
