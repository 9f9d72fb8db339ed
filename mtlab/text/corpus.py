"""A parallel corpus: training, dev and test text for one language pair."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mtlab.core import progress, store
from mtlab.core.errors import MtlabError
from mtlab.text import controlled
from mtlab.text.files import PathLike, Text, TextSource, read_parallel, stream

BUNDLED = "controlled"
_SPLITS = ("train", "dev", "test")
_FILE_NAME = re.compile(r"(train|dev|test)\.(\w+)(\.(?:gz|xz|bz2|zst))?")
_MAX_HELD_OUT = 1000


class Split(NamedTuple):
    source: list[str]
    target: list[str]

    def take(self, numbers: Sequence[int]) -> "Split":
        return Split([self.source[n] for n in numbers], [self.target[n] for n in numbers])


@dataclass(frozen=True)
class Corpus:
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


def open_corpus(
    corpus: PathLike | None = None,
    pair: str | None = None,
    *,
    pretokenized: bool = False,
    encoding: str = "utf-8",
    seed: int = 1,
    **given: tuple[TextSource, TextSource] | None,
) -> Corpus:
    """Read a corpus folder, the bundled corpus, or texts given as `train`, `dev` and `test`.

    A missing dev or test set is split off the training text, by `seed`.
    """
    if unknown := given.keys() - set(_SPLITS):
        raise TypeError(f"open_corpus() got unexpected arguments: {sorted(unknown)}")
    sources = {name: texts for name, texts in given.items() if texts}
    is_folder = corpus is not None and Path(corpus).is_dir()
    splits, caveat = {}, ""
    if is_folder:
        assert corpus is not None
        name = Path(corpus).resolve().name
        languages = _languages(pair)
        sources = _files_in(Path(corpus), languages, needs_train="train" not in sources) | sources
    elif corpus is None and "train" in sources:
        name, languages = "corpus", _languages(pair)
    elif corpus in (None, BUNDLED):
        name, languages, caveat = BUNDLED, _languages(pair or "ja-en"), controlled.CAVEAT
        splits = _bundled(languages, pretokenized)
    else:
        raise MtlabError(
            f"{corpus}: no such folder. Give a folder with files such as train.ja and train.en, "
            f"or the bundled corpus, '{BUNDLED}'."
        )
    lines: dict[str, Sequence[int]] = {split: range(len(splits[split].source)) for split in splits}
    for split, texts in sources.items():
        source, target = read_parallel(
            stream(texts[0], encoding, "the source"), stream(texts[1], encoding, "the target")
        )
        lines[split] = _whole_pairs(source, target, keep_lines=split == "test")
        splits[split] = Split(source.lines, target.lines).take(lines[split])
    train_lines = lines["train"]
    for split in ("test", "dev"):
        if split not in splits:
            held, rest = _hold_out(splits["train"], split, seed)
            splits[split], splits["train"] = splits["train"].take(held), splits["train"].take(rest)
            train_lines = [train_lines[number] for number in rest]
    train, dev, test = (splits[split] for split in _SPLITS)
    return Corpus(name, *languages, pretokenized, train, dev, test, caveat, train_lines, encoding)


def note_empty_pairs(numbers: list[int], name: str, outcome: str) -> None:
    if numbers:
        shown = ", ".join(str(n + 1) for n in numbers[:5]) + (", ..." if len(numbers) > 5 else "")
        pairs = progress.counted(len(numbers), "pair")
        progress.note(f"{name}: {pairs} with an empty side {outcome} (line {shown}).")


def _languages(pair: str | None) -> tuple[str, str]:
    match = re.fullmatch(r"(\w+)-(\w+)", pair or "")
    if match is None:
        raise MtlabError("Name the source and target languages with --pair, as in --pair ja-en.")
    return match[1], match[2]


def _bundled(languages: tuple[str, str], pretokenized: bool) -> dict[str, Split]:
    if sorted(languages) != ["en", "ja"]:
        raise MtlabError("The bundled corpus has --pair ja-en and --pair en-ja only.")
    if pretokenized:
        raise MtlabError("The bundled corpus is raw text. Leave out --pretokenized.")
    return {
        name: Split(*([getattr(pair, language) for pair in pairs] for language in languages))
        for name, pairs in controlled.generate().items()
    }


def _files_in(
    folder: Path, languages: tuple[str, str], needs_train: bool
) -> dict[str, tuple[TextSource, TextSource]]:
    files: dict[tuple[str, str], Path] = {}
    for path in sorted(folder.iterdir()):
        match = _FILE_NAME.fullmatch(path.name)
        if match and files.setdefault((match[1], match[2]), path) != path and match[2] in languages:
            other = files[match[1], match[2]].name
            raise MtlabError(f"{folder} holds both {other} and {path.name}. Remove one of them.")
    found: dict[str, tuple[TextSource, TextSource]] = {}
    for split in _SPLITS:
        missing = [f"{split}.{code}" for code in languages if (split, code) not in files]
        if not missing:
            found[split] = (files[split, languages[0]], files[split, languages[1]])
        elif len(missing) == 1 or (split == "train" and needs_train):
            held = ", ".join(path.name for path in files.values()) or "no such files"
            raise MtlabError(
                f"--pair {'-'.join(languages)} needs {' and '.join(missing)} in {folder}, "
                f"which has {held}."
            )
    return found


def _whole_pairs(source: Text, target: Text, keep_lines: bool) -> Sequence[int]:
    """The lines that have both sides. A test set keeps the others too, to match its files."""
    split = Split(source.lines, target.lines)
    is_whole = [bool(s.strip() and t.strip()) for s, t in zip(*split, strict=True)]
    if not any(is_whole):
        raise MtlabError(f"{source.name} and {target.name} hold no sentence pairs.")
    end = max(n for n, line in enumerate(zip(*split, strict=True)) if "".join(line).strip()) + 1
    if keep_lines:
        return range(end)
    note_empty_pairs([n for n in range(end) if not is_whole[n]], source.name, "left out")
    return [n for n in range(end) if is_whole[n]]


def _hold_out(train: Split, name: str, seed: int) -> tuple[list[int], list[int]]:
    """The pairs to hold out, and those left: no other translation of a held source stays."""
    keys = ["".join(line.split()) for line in train.source]
    first_pair = {key: number for number, key in reversed(list(enumerate(keys)))}
    if len(first_pair) < 2:
        raise MtlabError(
            f"The training text is too small to spare a {name} set. Give one with --{name}."
        )
    size = min(max(len(first_pair) // 20, 1), _MAX_HELD_OUT)
    held = set(random.Random(seed).sample(list(first_pair), size))
    progress.note(f"No {name} set: took {progress.counted(size, 'pair')} from the training text.")
    return sorted(first_pair[key] for key in held), [
        n for n, key in enumerate(keys) if key not in held
    ]
