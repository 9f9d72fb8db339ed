"""The one evaluator: any systems' output against the same references."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.metrics import bleu, significance
from mtlab.text.files import Text, TextSource, read_parallel, stream
from mtlab.text.scripts import primary_language, sample_of, unspaced_language

TOKENIZERS = ("13a", "none", "char", "intl", "zh", "ja-mecab", "ko-mecab")
_LOOSE_PUNCTUATION = re.compile(r" [.,](?: |$)")


@dataclass(frozen=True)
class SystemScore:
    name: str
    bleu: float
    ci: tuple[float, float]
    p_value: float | None  # against the first system
    p_values: dict[str, float]  # against every other system
    precisions: list[float]
    length_ratio: float
    other_metrics: dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    signature: str
    systems: list[SystemScore]
    other_signatures: dict[str, str]

    def as_json(self) -> dict[str, Any]:
        rows = [dict(vars(system)) for system in self.systems]
        for row in rows:
            row |= row.pop("other_metrics")
        signatures = {f"{name}_signature": text for name, text in self.other_signatures.items()}
        return {"signature": self.signature, **signatures, "systems": rows}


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

    `metrics` may add sacreBLEU's `chrf` and `ter`, as plain scores.
    """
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
    tokenize = tokenize or _default_tokenizer(language, truths[0].lines)
    tokens, signature = _tokenized(texts, tokenize, lowercase, len(truths))

    others = {
        name: _metric(name, truths, tokenize, lowercase) for name in metrics if name != "bleu"
    }
    rows = bleu.line_statistics(tokens[: len(names)], tokens[len(names) :])
    sums = rows.sum(axis=1)
    scores, resampled = bleu.score(sums), bleu.score(significance.resampled_sums(rows, seed))

    def p_value(a: int, b: int) -> float:
        return significance.paired_p_value(scores[a] - scores[b], resampled[a] - resampled[b])

    results = [
        SystemScore(
            name,
            float(scores[own]),
            significance.interval(resampled[own]),
            p_value(own, 0) if own else None,
            {other: p_value(own, n) for n, other in enumerate(names) if n != own},
            (100 * bleu.precisions(sums[own])).tolist(),
            float(sums[own, bleu.LENGTH] / max(sums[own, bleu.REFERENCE_LENGTH], 1)),
            {
                n: metric.corpus_score(outputs[own].lines, None).score
                for n, metric in others.items()
            },
        )
        for own, name in enumerate(names)
    ]
    return Evaluation(signature, results, {n: str(m.get_signature()) for n, m in others.items()})


def _metric(name: str, references: list[Text], tokenizer: str, lowercase: bool) -> Any:
    from sacrebleu.metrics.chrf import CHRF
    from sacrebleu.metrics.ter import TER

    lines, is_unspaced = (
        [text.lines for text in references],
        tokenizer in ("char", "zh", "ja-mecab"),
    )
    if name == "chrf":
        return CHRF(lowercase=lowercase, references=lines)
    if name == "ter":
        return TER(normalized=is_unspaced, asian_support=is_unspaced, references=lines)
    raise MtlabError(f"Unknown metric {name}. Choose from bleu, chrf and ter.")


def _default_tokenizer(language: str | None, reference: list[str]) -> str:
    language = primary_language(language) if language else unspaced_language(reference)
    return {"ja": "char", "zh": "zh"}.get(language or "", "13a")


def _tokenized(
    texts: list[Text], tokenizer: str, lowercase: bool, n_references: int
) -> tuple[list[list[str]], str]:
    from sacrebleu.metrics.bleu import BLEU

    if tokenizer not in TOKENIZERS:
        raise MtlabError(f"Unknown tokeniser {tokenizer}. Choose from {', '.join(TOKENIZERS)}.")
    try:
        metric = BLEU(lowercase=lowercase, tokenize=tokenizer)
    except RuntimeError:
        extra = f"pip install 'sacrebleu[{tokenizer[:2]}]'"
        raise MtlabError(f"--tokenize {tokenizer} needs MeCab. Run: {extra}") from None
    metric.num_refs = n_references

    def tokens(line: str) -> str:
        return " ".join(metric.tokenizer((line.lower() if lowercase else line).rstrip()).split())

    return [list(map(tokens, text.lines)) for text in texts], str(metric.get_signature())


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
