"""From each publisher's files to those of a corpus folder."""

import re
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from mtlab.corpora.formats import tanaka_pairs
from mtlab.corpora.numbered import WPT_LANGUAGES, wpt_sentences
from mtlab.corpora.pairs import Request
from mtlab.text.files import Text, read_text

_MAX_UNPACKED_BYTES = 1 << 30
_TED_METADATA = re.compile(r"\s*</?[a-z]+[ >]")

Layout = dict[str, list[str]]
"""The lines of a corpus folder's files, by name."""


def _members(
    archive: Path, pattern: str, encoding: str
) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Matching files are read into memory. No name in an archive ever becomes a path."""
    found, unpacked = {}, 0
    with tarfile.open(archive) as opened:
        for member in opened:
            if (unpacked := unpacked + member.size) > _MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than 1 GB")
            match = re.search(rf"(?:^|/){pattern}$", member.name)
            if match and member.isfile() and (file := opened.extractfile(member)):
                text = file.read().decode(encoding)
                found[member.name] = match, text.removesuffix("\n").split("\n")
        while opened.fileobj and opened.fileobj.read(1 << 20):  # gzip's checksum is at the end
            pass
    return (found[name] for name in sorted(found))


def _plain(files: list[Path]) -> Layout:
    splits = ("train", "train", "dev", "dev", "test", "test")
    return {
        f"{split}.{file.name.split('.')[1]}": read_text(file).lines
        for split, file in zip(splits, files, strict=True)
    }


def _tanaka(files: list[Path]) -> Layout:
    pairs = list(tanaka_pairs(read_text(files[0]), Request(("ja", "en"))))
    return {"train.ja": [p.source for p in pairs], "train.en": [p.target for p in pairs]}


def _kftt(files: list[Path]) -> Layout:
    splits = {"train": "train", "tune": "dev", "dev": "dev2", "test": "test"}
    members = _members(files[0], r"orig/kyoto-(train|tune|dev|test)\.(ja|en)", "utf-8")
    return {f"{splits[name[1]]}.{name[2]}": lines for name, lines in members}


def _ted(files: list[Path]) -> Layout:
    """Lines of the talks' metadata stand between the subtitles, in both files alike."""
    members = _members(files[0], r"train\.tags\.en-ja\.(ja|en)", "utf-8")
    return {
        f"train.{name[1]}": [line.strip() for line in lines if not _TED_METADATA.match(line)]
        for name, lines in members
    }


def _hansards(files: list[Path]) -> Layout:
    layout = defaultdict[str, list[str]](list)
    for name, lines in _members(files[0], r"training/[^/]+\.(e|f)", "latin-1"):
        layout[f"train.{WPT_LANGUAGES[name[1]]}"] += [line.strip(" \r") for line in lines]
    for split, file in zip(("dev", "test"), files[1:], strict=True):
        members = _members(file, r"(?:trial|test)\.(e|f|wa)(?:\.nonullalign)?", "latin-1")
        texts = {name[1]: Text(name[0], lines) for name, lines in members}
        for code, language in WPT_LANGUAGES.items():
            sentences = wpt_sentences(texts[code])
            layout[f"{split}.{language}"] = [text.strip() for text, _ in sentences.values()]
        links: dict[int, list[str]] = {int(number): [] for _, number in sentences}
        for number, english, french, *kind in map(str.split, filter(str.strip, texts["wa"].lines)):
            if int(english) and int(french):
                mark = "?" if kind[:1] == ["P"] else "-"
                links[int(number)].append(f"{int(french) - 1}{mark}{int(english) - 1}")
        layout[f"{split}.gold"] = list(map(" ".join, links.values()))
    return dict(layout)


LAYOUTS: dict[str, Callable[[list[Path]], Layout]] = {
    "plain": _plain,
    "tanaka": _tanaka,
    "kftt": _kftt,
    "ted": _ted,
    "hansards": _hansards,
}
