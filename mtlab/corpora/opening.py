"""From a folder, a catalogue name or given texts to a `Corpus`."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mtlab.core import progress, store
from mtlab.core.errors import MtlabError
from mtlab.corpora.catalogue import CATALOGUE, on_disk
from mtlab.text import controlled
from mtlab.text.corpus import (
    Corpus,
    Split,
    held_out_sources,
    languages_of,
    note_empty_pairs,
    source_key,
)
from mtlab.text.files import PathLike, Text, TextSource, read_parallel, stream

BUNDLED = "controlled"
_SPLITS = ("train", "dev", "test")
_FILE_NAME = re.compile(r"(train|dev|test)\.(\w+)(\.(?:gz|xz|bz2|zst))?")

Sources = dict[str, tuple[TextSource, TextSource]]


@dataclass(frozen=True)
class Located:
    name: str
    languages: tuple[str, str]
    pretokenized: bool
    sources: Sources  # by split
    caveat: str = ""

    def texts(self, split: str, encoding: str) -> list[Text]:
        source, target = self.sources[split]
        return read_parallel(
            stream(source, encoding, "the source"), stream(target, encoding, "the target")
        )

    def read(self, encoding: str) -> dict[str, Split]:
        names = [name for name in _SPLITS if name in self.sources]
        return {name: Split(*(text.lines for text in self.texts(name, encoding))) for name in names}


def open_corpus(
    corpus: PathLike | None = None,
    pair: str | None = None,
    *,
    pretokenized: bool = False,
    encoding: str = "utf-8",
    seed: int = 1,
    **given: tuple[TextSource, TextSource] | None,
) -> Corpus:
    """Read a folder, a corpus of the catalogue, or texts given as `train`, `dev` and `test`.

    With none of these, the bundled corpus. A missing dev or test set is split off the training
    text, by `seed`.
    """
    found = locate(corpus, pair, pretokenized, given)
    started, splits, lines = time.perf_counter(), {}, {}
    for split in found.sources:
        source, target = found.texts(split, encoding)
        lines[split] = _whole_pairs(source, target, keep_lines=split == "test")
        splits[split] = Split(source.lines, target.lines).take(lines[split])
    train_lines = lines["train"]
    for split in ("test", "dev"):
        if split not in splits:
            held, rest = _hold_out(splits["train"], split, seed)
            splits[split], splits["train"] = splits["train"].take(held), splits["train"].take(rest)
            train_lines = [train_lines[number] for number in rest]
    return Corpus(
        found.name,
        *found.languages,
        found.pretokenized,
        train=splits["train"],
        dev=splits["dev"],
        test=splits["test"],
        caveat=found.caveat,
        train_lines=train_lines,
        encoding=encoding,
        seconds_to_open=time.perf_counter() - started,
    )


def locate(
    corpus: PathLike | None,
    pair: str | None,
    pretokenized: bool,
    given: Mapping[str, tuple[TextSource, TextSource] | None],
) -> Located:
    if unknown := given.keys() - set(_SPLITS):
        raise TypeError(f"unexpected arguments: {sorted(unknown)}")
    sources = {name: texts for name, texts in given.items() if texts}
    if corpus is None and "train" in sources:
        return Located("corpus", languages_of(pair), pretokenized, sources)
    if corpus is None or (corpus == BUNDLED and not Path(corpus).is_dir()):
        languages = languages_of(pair or "ja-en")
        own = _bundled(languages, pretokenized)
        return Located(BUNDLED, languages, False, own | sources, controlled.CAVEAT)
    folder, entry = Path(corpus), CATALOGUE.get(str(corpus))
    if not folder.is_dir():
        folder = _named(str(corpus))
        if entry and entry.is_tokenized and not pretokenized:
            progress.note(f"{corpus} is published as tokens, so they are kept.")
            pretokenized = True
    pair = pair or (entry.pair if entry else None)
    if pair is None and (manifest := store.read_manifest(folder)):
        pair = str(manifest.facts.get("pair"))
    languages = languages_of(pair)
    own = _files_in(folder, languages, needs_train="train" not in sources)
    return Located(folder.resolve().name, languages, pretokenized, own | sources)


def _named(name: str) -> Path:
    if folder := on_disk(name):
        return folder
    if name in CATALOGUE:
        from mtlab.corpora.downloads import get_corpus

        return get_corpus(name)
    if Path(name).is_file():
        raise MtlabError(f"{name} is a file. Make a corpus folder of it with mtlab corpus import.")
    raise MtlabError(
        f"{name}: no such folder. Give a folder with files such as train.ja and train.en, "
        "or a name from mtlab corpus list."
    )


def _bundled(languages: tuple[str, str], pretokenized: bool) -> Sources:
    if sorted(languages) != ["en", "ja"]:
        raise MtlabError("The bundled corpus has --pair ja-en and --pair en-ja only.")
    if pretokenized:
        raise MtlabError("The bundled corpus is raw text. Leave out --pretokenized.")
    return {
        name: Split(*([getattr(pair, language) for pair in pairs] for language in languages))
        for name, pairs in controlled.generate().items()
    }


def _files_in(folder: Path, languages: tuple[str, str], needs_train: bool) -> Sources:
    files: dict[tuple[str, str], Path] = {}
    for path in sorted(folder.iterdir()):
        match = _FILE_NAME.fullmatch(path.name)
        if match and files.setdefault((match[1], match[2]), path) != path and match[2] in languages:
            other = files[match[1], match[2]].name
            raise MtlabError(f"{folder} holds both {other} and {path.name}. Remove one of them.")
    found: Sources = {}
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
    keys = list(map(source_key, train.source))
    first_pair = {key: number for number, key in reversed(list(enumerate(keys)))}
    if len(first_pair) < 2:
        raise MtlabError(
            f"The training text is too small to spare a {name} set. Give one with --{name}."
        )
    held = set(held_out_sources(list(first_pair), seed))
    pairs = progress.counted(len(held), "pair")
    progress.note(f"No {name} set: took {pairs} from the training text.")
    rest = [number for number, key in enumerate(keys) if key not in held]
    return sorted(first_pair[key] for key in held), rest
