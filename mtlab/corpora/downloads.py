"""Fetching a corpus of the catalogue, and laying it out as a corpus folder."""

import hashlib
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import pooch

from mtlab.core import progress, store
from mtlab.core.claims import claimed
from mtlab.core.errors import MtlabError
from mtlab.corpora.catalogue import CATALOGUE, Download, Entry, cache_folder, on_disk
from mtlab.corpora.formats import tanaka_pairs, wpt_sentences
from mtlab.corpora.importing import KIND
from mtlab.corpora.pairs import Request
from mtlab.text.files import Text, read_text

_MAX_UNPACKED_BYTES = 1 << 30
_TED_METADATA = re.compile(r"\s*</?[a-z]+[ >]")

Layout = dict[str, list[str]]
"""The lines of a corpus folder's files, by name."""


def get_corpus(name: str) -> Path:
    """The corpus's folder: under `MTLAB_DATA`, in the cache, or downloaded into it now."""
    if folder := on_disk(name):
        return folder
    if name not in CATALOGUE:
        raise MtlabError(f"Unknown corpus {name}. Choose from {', '.join(CATALOGUE)}.")
    entry, folder = CATALOGUE[name], cache_folder() / name
    place = cache_folder().with_name("downloads") / name
    progress.note(f"{name}: {entry.credit}. Terms: {entry.licence}.")
    with claimed(folder):
        files = [_fetched(download, place, entry) for download in entry.downloads]
        try:
            layout = _LAYOUTS[entry.layout](files)
            texts = {file: "\n".join([*layout[file], ""]) for file in sorted(layout)}
            checksum = hashlib.sha256("".join(texts.values()).encode()).hexdigest()
            if entry.text_sha256 not in (None, checksum):
                raise ValueError("its checksum is wrong")
            source, target = (layout[f"train.{language}"] for language in entry.pair.split("-"))
            if not source or len(source) != len(target):
                raise ValueError("its two sides do not match")
        except (
            MtlabError,
            tarfile.TarError,
            zlib.error,
            EOFError,
            OSError,
            ValueError,
            KeyError,
        ) as error:
            for file in files:
                file.replace(f"{file}.damaged")
            why = str(error).rstrip(".")
            raise MtlabError(f"The files in {place} are damaged ({why}). Try again.") from None
        store.save(folder, store.Manifest(KIND, checksum, {"pair": entry.pair}), {}, texts)
    return folder


class _Meter:
    """What pooch expects of a progress bar."""

    def __init__(self, task: progress.Task) -> None:
        self._task, self._bytes, self.total = task, 0, 0

    def update(self, n_bytes: int) -> None:
        self._bytes += n_bytes
        self._task.total = self.total // 1000 or None
        self._task.advance(self._bytes // 1000 - self._task.done)

    def reset(self) -> None:
        self._bytes = 0

    def close(self) -> None:
        pass


def _fetched(download: Download, place: Path, entry: Entry) -> Path:
    pooch.get_logger().setLevel("ERROR")
    with progress.task(f"Downloading {download.name}", None, "kB") as task:
        downloader = pooch.HTTPDownloader(progressbar=_Meter(task), chunk_size=1 << 16, timeout=20)
        try:
            return Path(
                pooch.retrieve(
                    download.url, download.sha256, download.name, place, downloader=downloader
                )
            )
        except (OSError, ValueError) as error:  # the errors of `requests` are OSErrors
            why = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
            addresses = ", ".join(own.url for own in entry.downloads)
            raise MtlabError(
                f"Could not download {download.name} ({why}). Try again, or fetch {addresses} "
                f"some other way and put the files in {place}. MTLAB_DATA may also name a folder "
                f"that holds {place.name} unpacked."
            ) from None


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
                found[member.name] = (
                    match,
                    file.read().decode(encoding).removesuffix("\n").split("\n"),
                )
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
    languages, layout = {"e": "en", "f": "fr"}, defaultdict[str, list[str]](list)
    for name, lines in _members(files[0], r"training/[^/]+\.(e|f)", "latin-1"):
        layout[f"train.{languages[name[1]]}"] += [line.strip(" \r") for line in lines]
    for split, file in zip(("dev", "test"), files[1:], strict=True):
        members = _members(file, r"(?:trial|test)\.(e|f|wa)(?:\.nonullalign)?", "latin-1")
        texts = {name[1]: Text(name[0], lines) for name, lines in members}
        for code, language in languages.items():
            sentences = wpt_sentences(texts[code])
            layout[f"{split}.{language}"] = [text.strip() for text, _ in sentences.values()]
        links: dict[int, list[str]] = {int(number): [] for _, number in sentences}
        for number, english, french, *kind in map(str.split, filter(str.strip, texts["wa"].lines)):
            if int(english) and int(french):
                mark = "?" if kind[:1] == ["P"] else "-"
                links[int(number)].append(f"{int(french) - 1}{mark}{int(english) - 1}")
        layout[f"{split}.gold"] = list(map(" ".join, links.values()))
    return dict(layout)


_LAYOUTS: dict[str, Callable[[list[Path]], Layout]] = {
    "plain": _plain,
    "tanaka": _tanaka,
    "kftt": _kftt,
    "ted": _ted,
    "hansards": _hansards,
}
