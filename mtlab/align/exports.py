"""An alignment in the forms that other tools and people read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtlab.align.api import Alignment
from mtlab.align.training import Iteration
from mtlab.core.grouping import group
from mtlab.core.spreadsheets import delimited_lines


class Entry(NamedTuple):
    source: str
    target: str
    links: int
    target_given_source: float
    source_given_target: float


def posterior_lines(alignment: Alignment) -> Iterator[str]:
    """`i-j:p` items."""
    posteriors = iter(alignment.confidence.posteriors.tolist())
    for line in alignment.links.lines():
        yield " ".join(f"{item}:{next(posteriors):.4f}" for item in line.split())


def score_lines(alignment: Alignment) -> Iterator[str]:
    """A pair that lacks a side gets -inf, so that any threshold drops it."""
    scores = np.where(alignment.linker.cell_index.places < 0, -np.inf, alignment.confidence.scores)
    return (f"{score:.4f}" for score in scores.tolist())


def a3_lines(alignment: Alignment) -> Iterator[str]:
    """GIZA++'s A3 format: three lines a pair, with target positions from 1."""
    for number, score in enumerate(alignment.confidence.scores.tolist()):
        source, target = alignment.bitext.words(number)
        links = alignment.links.pair(number)
        cepts = [sorted(set(range(len(target))) - {j for _, j in links}), *([] for _ in source)]
        for i, j in links:
            cepts[i + 1].append(j)
        yield (
            f"# Sentence pair ({number + 1}) source length {len(source)} "
            f"target length {len(target)} alignment score : {np.exp(score * len(target)):.6g}"
        )
        yield "".join(f"{word} " for word in target)
        yield "".join(
            f"{word} ({{ {''.join(f'{j + 1} ' for j in cept)}}}) "
            for word, cept in zip(["NULL", *source], cepts, strict=True)
        )


def dictionary(alignment: Alignment) -> list[Entry]:
    """The linked word pairs: frequent source words first, each with its best translation first."""
    keep_case = alignment.linker.aligner.keep_case
    bitext = alignment.bitext if keep_case else alignment.bitext.merged(str.lower)
    source_tokens, target_tokens = bitext.linked_tokens(alignment.links)
    source, target = bitext.source.values[source_tokens], bitext.target.values[target_tokens]
    source_total, target_total = np.bincount(source).tolist(), np.bincount(target).tolist()
    _, firsts, counts = group(source.astype(np.int64) * len(bitext.target_vocab) + target)
    rows = np.column_stack([source[firsts], target[firsts], counts])
    source_words, target_words = bitext.source_vocab.words, bitext.target_vocab.words
    return [
        Entry(source_words[s], target_words[t], n, n / source_total[s], n / target_total[t])
        for s, t, n in rows[np.lexsort((-counts, source[firsts]))].tolist()
    ]


def dictionary_lines(alignment: Alignment) -> Iterator[str]:
    """TSV with a header."""
    header = "source", "target", "links", "p(target|source)", "p(source|target)"
    rows = ([*entry[:3], *(f"{p:.4f}" for p in entry[3:])] for entry in dictionary(alignment))
    return delimited_lines([header, *rows], "\t")


def best_translations(
    iteration: Iteration, n_words: int, n_each: int
) -> dict[str, dict[str, float]]:
    """The top of t(target | source) for the most frequent source words."""
    lexicon, bitext, table = iteration.lexicon, iteration.bitext, {}
    for word, spelling in enumerate(bitext.source_vocab.words[:n_words]):
        counts = lexicon.counts[slice(*lexicon.partners.offsets[word : word + 2]), 0]
        top = np.argsort(-counts, kind="stable")[:n_each]
        translations = bitext.target_vocab.decode(lexicon.partners.row(word)[top])
        shares = counts[top] / max(counts.sum(), 1e-30)
        table[spelling] = dict(zip(translations, shares.tolist(), strict=True))
    return table
