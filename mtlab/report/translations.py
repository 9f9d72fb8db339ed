"""Translations as lines of text."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mtlab.core.translator import Hypothesis
from mtlab.report.traces import Trace


def nbest_lines(lists: Sequence[Sequence[Hypothesis]], first_id: int = 0) -> Iterator[str]:
    """Moses's format: `id ||| text ||| Name0= unweighted values ||| total`."""
    for number, options in enumerate(lists, first_id):
        for option in options:
            features = " ".join(
                " ".join([f"{name}=", *(f"{value:.6g}" for value in values)])
                for name, values in option.features.items()
            )
            yield f"{number} ||| {option.text} ||| {features} ||| {option.score:.6g}"


def side_by_side(sources: Sequence[str], outputs: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Each sentence through every system, then a blank line."""
    columns = {"source": sources, **outputs}
    width = max(map(len, columns))
    for number in range(len(sources)):
        yield from (f"{name:{width}}  {lines[number]}" for name, lines in columns.items())
        yield ""


def explanation(hypothesis: Hypothesis, weights: Mapping[str, Sequence[float]]) -> Iterator[str]:
    """The translation, its phrases in order with their source positions, and how it was chosen."""
    yield hypothesis.text
    for start, end, source, target in hypothesis.phrases:
        yield f"  {start:3}-{end - 1:<3} {source} -> {target}"
    for source, target in hypothesis.examples:
        yield f"  example {source} -> {target}"
    for name, share in {**shares(hypothesis, weights), "total": hypothesis.score}.items():
        yield f"  {share:9.3f}  {name}"
    yield ""


def shares(hypothesis: Hypothesis, weights: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """What each feature adds to the score."""
    parts = {name: float(np.dot(own, hypothesis.features[name])) for name, own in weights.items()}
    copies = round(hypothesis.score - sum(parts.values())) if parts else 0
    return parts | ({"UnknownWordPenalty0": copies} if copies else {})


def attention_lines(trace: Trace) -> Iterator[str]:
    """The translation, and its heat map if the model attends."""
    from mtlab.report.grids import heat_map

    yield trace.text
    if trace.attention is not None:
        yield from heat_map(trace.source, trace.target, trace.attention)
    yield ""
