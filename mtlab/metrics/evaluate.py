"""The one evaluator: any systems' output against the same references."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mtlab.core import progress
from mtlab.core.drawing import table_html
from mtlab.core.errors import MtlabError, check_choice
from mtlab.core.ragged import Array
from mtlab.metrics import bleu, significance
from mtlab.metrics.measures import METRICS, TITLES, Measured, Texts
from mtlab.metrics.tokens import Tokens, default_tokenizer
from mtlab.text.files import Text, TextSource, read_parallel, stream
from mtlab.text.scripts import sample_of

_LOOSE_PUNCTUATION = re.compile(r" [.,](?: |$)")


class Estimate(NamedTuple):
    score: float
    ci: tuple[float, float]
    p_value: float | None  # against the first system
    p_values: dict[str, float]  # against every other system


@dataclass(frozen=True)
class SystemScore:
    name: str
    bleu: float
    ci: tuple[float, float]
    p_value: float | None
    p_values: dict[str, float]
    precisions: list[float]
    length_ratio: float
    other_metrics: dict[str, Estimate]

    def estimates(self) -> dict[str, Estimate]:
        own = Estimate(self.bleu, self.ci, self.p_value, self.p_values)
        return {"bleu": own, **self.other_metrics}


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns. Each of `systems` has a `name`, `bleu`, `ci` and `p_value`."""

    signature: str
    systems: list[SystemScore]
    measured: dict[str, Measured] = field(repr=False)
    raw: Texts = field(repr=False)
    tokenized: Texts = field(repr=False)
    tokens: Tokens = field(repr=False)

    def sentence_scores(self, metric: str = "bleu") -> Array:
        """[systems, sentences]."""
        return self.measured[metric].sentence_score(self.measured[metric].rows)

    def table(self) -> list[list[str]]:
        """Rounded for reading, with a header."""
        header, is_paired = ["System"], len(self.systems) > 1
        for metric in self.measured:
            header += [TITLES[metric], "95% interval", *["p against first"] * is_paired]
        rows = [[system.name] for system in self.systems]
        for row, system in zip(rows, self.systems, strict=True):
            for score, (low, high), p_value, _ in system.estimates().values():
                p_cell = "" if p_value is None else f"{p_value:.3f}"
                row += [f"{score:.1f}", f"{low:.1f} to {high:.1f}", *[p_cell] * is_paired]
        return [header, *rows]

    def signatures(self) -> list[str]:
        others = [f"{TITLES[name]}: {own.signature}" for name, own in self.measured.items()]
        return [self.signature, *others[1:]]

    def as_json(self) -> dict[str, Any]:
        rows = [dict(vars(system)) for system in self.systems]
        for row in rows:
            for name, own in row.pop("other_metrics").items():
                row |= {name: own.score, f"{name}_ci": own.ci, f"{name}_p_value": own.p_value}
        others = {f"{n}_signature": m.signature for n, m in self.measured.items() if n != "bleu"}
        return {"signature": self.signature, **others, "systems": rows}

    def _repr_html_(self) -> str:
        return table_html(self.table(), self.signature)


def evaluate(
    systems: Mapping[str, TextSource] | Sequence[str | os.PathLike[str]],
    references: Sequence[TextSource],
    *,
    tokenize: str | None = None,
    language: str | None = None,
    lowercase: bool = False,
    metrics: Sequence[str] = ("bleu",),
    encoding: str = "utf-8",
    seed: int = 1,
) -> Evaluation:
    """BLEU with 95% intervals and paired tests. `systems` are files, or texts by name.

    `metrics` may add `chrf`, `ter` and `exact`.
    """
    for name in metrics:
        check_choice("metric", name, METRICS)
    if isinstance(systems, str) or isinstance(references, str) or not (systems and references):
        raise MtlabError("Give a list of one or more systems, and a list of references.")
    named = systems.items() if isinstance(systems, Mapping) else [(str(p), p) for p in systems]
    names = [name for name, _ in named]
    texts = read_parallel(
        *(stream(source, encoding, name) for name, source in named),
        *(stream(source, encoding, "the reference") for source in references),
    )
    outputs, truths = texts[: len(names)], texts[len(names) :]
    if not any(line.strip() for line in truths[0].lines):
        raise MtlabError(f"{truths[0].name} is empty: there is nothing to score.")
    while not any(text.lines[-1].strip() for text in texts):
        for text in texts:
            text.lines.pop()
    _note_suspicions(names, outputs, truths[0])
    tokens = Tokens(tokenize or default_tokenizer(language, truths[0].lines), lowercase)
    raw = Texts([text.lines for text in outputs], [text.lines for text in truths])
    tokenized = Texts(*([tokens(lines) for lines in side] for side in raw))
    measured = {m: METRICS[m](raw, tokenized, tokens) for m in dict.fromkeys(["bleu", *metrics])}
    estimates = {metric: _estimates(own, names, seed) for metric, own in measured.items()}
    results = [
        SystemScore(
            name,
            *estimates["bleu"][number],
            (100 * bleu.precisions(sums)).tolist(),
            float(sums[bleu.LENGTH] / max(sums[bleu.REFERENCE_LENGTH], 1)),
            {metric: own[number] for metric, own in estimates.items() if metric != "bleu"},
        )
        for number, (name, sums) in enumerate(zip(names, measured["bleu"].rows.sum(1), strict=True))
    ]
    return Evaluation(measured["bleu"].signature, results, measured, raw, tokenized, tokens)


def _estimates(measured: Measured, names: list[str], seed: int) -> list[Estimate]:
    scores = measured.score(measured.rows.sum(axis=1))
    resampled = measured.score(significance.resampled_sums(measured.rows, seed))

    def p_value(a: int, b: int) -> float:
        return significance.paired_p_value(scores[a] - scores[b], resampled[a] - resampled[b])

    return [
        Estimate(
            float(scores[own]),
            significance.interval(resampled[own]),
            p_value(own, 0) if own else None,
            {other: p_value(own, n) for n, other in enumerate(names) if n != own},
        )
        for own in range(len(names))
    ]


def _note_suspicions(names: list[str], outputs: list[Text], reference: Text) -> None:
    def share_tokenized(text: Text) -> float:
        lines = sample_of(text.lines)
        return sum(bool(_LOOSE_PUNCTUATION.search(line)) for line in lines) / len(lines)

    for number, (name, output) in enumerate(zip(names, outputs, strict=True)):
        if share_tokenized(output) > share_tokenized(reference) + 0.5:
            progress.note(
                f"Warning: {name} looks tokenised (spaces before punctuation) and "
                f"{reference.name} does not. Detokenise it, or its score may be too low."
            )
        for earlier_name, earlier in zip(names[:number], outputs, strict=False):
            if earlier.lines == output.lines:
                progress.note(f"{name} and {earlier_name} are identical.")
                break
