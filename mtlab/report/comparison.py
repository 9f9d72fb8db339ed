"""The results of a comparison, as data. The terminal and the HTML report only draw them."""

import statistics
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mtlab.core.drawing import table_html
from mtlab.metrics.evaluate import Evaluation
from mtlab.report import units
from mtlab.text.corpus import Corpus, Split, source_key


class Costs(NamedTuple):
    training_seconds: float  # with the shared steps that the system uses, without compiling
    sentences_per_second: float
    model_bytes: int

    def readable(self) -> list[str]:
        speed = f"{self.sentences_per_second:,.0f}"
        return [units.duration(self.training_seconds), speed, units.size(self.model_bytes)]


class Record(NamedTuple):
    """What is known of a system that mtlab trained, beyond its output."""

    idea: str
    year: int
    costs: Costs
    settings: dict[str, Any]
    curve: list[dict[str, float]]
    traces: list[Any]  # as `Trace.packed` gives them


@dataclass(frozen=True)
class Findings:
    """All that a report shows. Only the evaluation is needed."""

    evaluation: Evaluation
    title: str = "Scores"
    source: list[str] | None = None
    training: Split | None = None
    languages: tuple[str, str] = ("", "")
    notes: list[str] = field(default_factory=list)
    records: dict[str, Record] = field(default_factory=dict)
    bleu_by_size: dict[int, dict[str, float]] = field(default_factory=dict)
    bleu_by_seed: dict[int, dict[str, float]] = field(default_factory=dict)
    setup: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def seen_in_training(self) -> list[bool]:
        """For each test line: by its source, or by its reference if there is no source."""
        side = 1 if self.source is None else 0
        known = set(map(source_key, self.training[side])) - {""} if self.training else set()
        lines = self.evaluation.raw.references[0] if self.source is None else self.source
        return [source_key(line) in known for line in lines]

    def size_rows(self) -> list[list[str]]:
        rows = [
            [
                f"{size:,}",
                *(f"{own[name]:.1f}" if name in own else "failed" for name in self.records),
            ]
            for size, own in self.bleu_by_size.items()
        ]
        return [["Training pairs", *self.records], *rows]

    def seed_rows(self) -> list[list[str]]:
        rows = [["System", *(f"Seed {seed}" for seed in self.bleu_by_seed), "Mean", "Deviation"]]
        for name in self.records:
            each = [own.get(name) for own in self.bleu_by_seed.values()]
            scores = [score for score in each if score is not None]
            spread = f"{statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
            cells = ("failed" if score is None else f"{score:.1f}" for score in each)
            rows.append([name, *cells, f"{statistics.mean(scores):.1f}", spread])
        return rows


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns. `scores` and `outputs` are by system."""

    corpus: Corpus
    findings: Findings
    failures: dict[str, str]
    report_path: Path

    @property
    def evaluation(self) -> Evaluation:
        return self.findings.evaluation

    @property
    def scores(self) -> dict[str, float]:
        return {system.name: system.bleu for system in self.evaluation.systems}

    @property
    def outputs(self) -> dict[str, list[str]]:
        return dict(zip(self.scores, self.evaluation.raw.outputs, strict=True))

    def table(self) -> list[list[str]]:
        rows, records = [row[:3] for row in self.evaluation.table()], self.findings.records
        rows[0] += ["Training", "Sentences/s", "Model"]
        for row in rows[1:]:
            row += records[row[0]].costs.readable() if row[0] in records else [""] * 3
        return rows

    def examples(self, count: int) -> list[dict[str, str]]:
        """Test sentences spread evenly from short to long, whatever their translations."""
        source, reference = self.corpus.test
        by_length = sorted(
            (n for n, s in enumerate(source) if s.strip()), key=lambda n: len(source[n])
        )
        picks = (by_length[(2 * k + 1) * len(by_length) // (2 * count)] for k in range(count))
        columns = {"source": source, "reference": reference, **self.outputs}
        return [{name: lines[n] for name, lines in columns.items()} for n in dict.fromkeys(picks)]

    def as_json(self) -> dict[str, Any]:
        scores, corpus, findings = self.evaluation.as_json(), self.corpus, self.findings
        for row in scores["systems"]:
            if record := findings.records.get(row["name"]):
                row |= {"idea": record.idea, "year": record.year, **record.costs._asdict()}
        sizes = {name: len(getattr(corpus, name).source) for name in ("train", "dev", "test")}
        return scores | {
            "failures": self.failures,
            "corpus": {
                "name": corpus.name,
                "pair": corpus.pair,
                "caveat": corpus.caveat,
                "pairs": sizes,
                "test_sources_in_training": sum(findings.seen_in_training),
                "training_digest": corpus.training_digest,
            },
            "setup": findings.setup,
            "bleu_by_size": findings.bleu_by_size,
            "bleu_by_seed": findings.bleu_by_seed,
        }

    def _repr_html_(self) -> str:
        return table_html(self.table(), " ".join(self.findings.notes))
