"""Fetching a corpus of the catalogue into the cache."""

import hashlib
import tarfile
import zlib
from pathlib import Path

import pooch

from mtlab.core import progress, store
from mtlab.core.claims import claimed
from mtlab.core.errors import MtlabError, check_choice
from mtlab.corpora.catalogue import CATALOGUE, Download, Entry, cache_folder, on_disk
from mtlab.corpora.layouts import LAYOUTS

_DAMAGE = (MtlabError, tarfile.TarError, zlib.error, EOFError, OSError, ValueError, KeyError)


def get_corpus(name: str) -> Path:
    """The corpus's folder: under `MTLAB_DATA`, in the cache, or downloaded into it now."""
    if folder := on_disk(name):
        return folder
    check_choice("corpus", name, CATALOGUE)
    entry, folder = CATALOGUE[name], cache_folder() / name
    place = cache_folder().with_name("downloads") / name
    progress.note(f"{name}: {entry.credit}. Terms: {entry.licence}.")
    with claimed(folder):
        files = [_fetched(download, place, entry) for download in entry.downloads]
        try:
            texts, checksum = _checked_texts(entry, files)
        except _DAMAGE as error:
            for file in files:
                file.replace(f"{file}.damaged")
            why = str(error).rstrip(".")
            raise MtlabError(f"The files in {place} are damaged ({why}). Try again.") from None
        store.save(folder, store.Manifest(store.CORPUS, checksum, {"pair": entry.pair}), {}, texts)
    return folder


def _checked_texts(entry: Entry, files: list[Path]) -> tuple[dict[str, str], str]:
    layout = LAYOUTS[entry.layout](files)
    texts = {file: "\n".join([*layout[file], ""]) for file in sorted(layout)}
    checksum = hashlib.sha256("".join(texts.values()).encode()).hexdigest()
    if entry.text_sha256 not in (None, checksum):
        raise ValueError("the checksum is wrong")
    source, target = (layout[f"train.{language}"] for language in entry.pair.split("-"))
    if not source or len(source) != len(target):
        raise ValueError("the two sides do not match")
    return texts, checksum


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
            pooch.retrieve(*download, download.name, place, downloader=downloader)
            return place / download.name
        except (OSError, ValueError) as error:  # the errors of `requests` are OSErrors
            why = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
            addresses = ", ".join(own.url for own in entry.downloads)
            raise MtlabError(
                f"Could not download {download.name} ({why}). Try again, or fetch {addresses} "
                f"some other way and put the files in {place}. MTLAB_DATA may also name a folder "
                f"that holds {place.name} unpacked."
            ) from None
