"""A corpus in figures."""

from collections import Counter
from dataclasses import dataclass

from mtlab.core.vocab import split_tokens
from mtlab.corpora.opening import locate
from mtlab.corpora.suspicions import suspicions
from mtlab.text.corpus import source_key
from mtlab.text.files import PathLike, TextSource
from mtlab.text.tokenizers import tokenize


@dataclass(frozen=True)
class SideStats:
    tokens: int
    mean_length: float
    max_length: int
    vocabulary: int
    unknown_percent: float  # of the tokens, by the training text's vocabulary


@dataclass(frozen=True)
class SplitStats:
    pairs: int
    sides: dict[str, SideStats]  # by language
    shared_sources: dict[str, int]  # pairs whose source is also in an earlier split
    suspicions: list[str]


def corpus_stats(
    corpus: PathLike | None = None,
    pair: str | None = None,
    *,
    pretokenized: bool = False,
    encoding: str = "utf-8",
    **given: tuple[TextSource, TextSource] | None,
) -> dict[str, SplitStats]:
    """By split, for the files as they are: nothing is left out or split off."""
    found = locate(corpus, pair, pretokenized, given)
    known: dict[str, Counter[str]] = {}
    sources: dict[str, set[str]] = {}
    results = {}
    for name, split in found.read(encoding).items():
        sides = {}
        for language, lines in zip(found.languages, split, strict=True):
            words, longest = Counter[str](), 0
            for line in tokenize(lines, None if found.pretokenized else language):
                tokens = split_tokens(line)
                words.update(tokens)
                longest = max(longest, len(tokens))
            in_training, total = known.setdefault(language, words), words.total()
            unknown = sum(count for word, count in words.items() if word not in in_training)
            mean, share = total / max(len(lines), 1), 100 * unknown / max(total, 1)
            sides[language] = SideStats(total, mean, longest, len(words), share)
        keys = list(filter(None, map(source_key, split.source)))
        shared = {other: sum(key in own for key in keys) for other, own in sources.items()}
        sources[name] = set(keys)
        doubts = list(suspicions(split, found.languages))
        results[name] = SplitStats(len(split.source), sides, shared, doubts)
    return results
