"""A parallel corpus: training, dev and test text for one language pair."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from mtlab.core import progress, store
from mtlab.core.errors import MtlabError

_MAX_HELD_OUT = 1000


class Split(NamedTuple):
    source: list[str]
    target: list[str]

    def take(self, numbers: Sequence[int]) -> "Split":
        return Split([self.source[n] for n in numbers], [self.target[n] for n in numbers])


@dataclass(frozen=True)
class Corpus:
    """What `open_corpus` returns. Each split has lines of `source` and `target`."""

    name: str
    source_language: str
    target_language: str
    pretokenized: bool
    train: Split
    dev: Split
    test: Split
    caveat: str = ""  # shown wherever the corpus's scores are
    train_lines: Sequence[int] = ()  # where the training pairs stand in their files, from 0
    encoding: str = "utf-8"  # of its files, and of further text given with it
    seconds_to_open: float = field(default=0.0, compare=False)  # counts towards a time limit

    @property
    def pair(self) -> str:
        return f"{self.source_language}-{self.target_language}"

    def sample(self, size: int, seed: int) -> "Corpus":
        """With this many training pairs. A larger sample holds every smaller one."""
        total = len(self.train.source)
        if not 0 < size < total:
            raise MtlabError(f"--sizes {size}: give sizes below the corpus's {total:,} pairs.")
        kept = sorted(random.Random(seed).sample(range(total), total)[:size])
        return replace(
            self, train=self.train.take(kept), train_lines=[self.train_lines[n] for n in kept]
        )

    @cached_property
    def training_digest(self) -> str:
        """Of all that a model depends on, which leaves out the test set."""
        return store.digest(self.pair, self.pretokenized, self.train, self.dev)


def note_empty_pairs(numbers: list[int], name: str, outcome: str) -> None:
    if numbers:
        shown = ", ".join(str(n + 1) for n in numbers[:5]) + (", ..." if len(numbers) > 5 else "")
        pairs = progress.counted(len(numbers), "pair")
        progress.note(f"{name}: {pairs} with an empty side {outcome} (line {shown}).")


def languages_of(pair: str | None) -> tuple[str, str]:
    match = re.fullmatch(r"(\w+)-(\w+)", pair or "")
    if match is None:
        raise MtlabError("Name the source and target languages with --pair, as in --pair ja-en.")
    return match[1], match[2]


def source_key(line: str) -> str:
    """Sources that differ only in their spaces count as the same sentence."""
    return "".join(line.split())


def held_out_sources(keys: Sequence[str], seed: int, size: int | None = None) -> list[str]:
    """Some of these distinct keys: by default a twentieth, within a limit."""
    return random.Random(seed).sample(keys, size or min(max(len(keys) // 20, 1), _MAX_HELD_OUT))
