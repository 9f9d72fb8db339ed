"""Public corpora that mtlab knows by name."""

import os
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path


class Download(NamedTuple):
    url: str
    sha256: str | None = None  # of the file as it is served

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


class Entry(NamedTuple):
    pair: str
    about: str
    credit: str
    licence: str
    layout: str  # the function in `layouts` that makes a corpus folder of the files
    downloads: list[Download]
    is_tokenized: bool = False
    text_sha256: str | None = None  # of the folder's files in the order of their names


_ODA = "https://raw.githubusercontent.com/odashi/small_parallel_enja"
_ODA_COMMIT = "312408a11c5fbcbc09443bebb18121f7efdcd61e"
_MULTI30K = "https://raw.githubusercontent.com/multi30k/dataset"
_MULTI30K_COMMIT = "a3d2e0d26b56f3846f66a952536ffed4e401d05a"

CATALOGUE = {
    "tanaka-small": Entry(
        "ja-en",
        "50,000 short everyday sentences, tokenised",
        "Yusuke Oda's small_parallel_enja, from the Tanaka corpus",
        "CC BY, as the Tanaka corpus",
        "plain",
        [
            Download(f"{_ODA}/{_ODA_COMMIT}/{split}.{language}")
            for split in ("train", "dev", "test")
            for language in ("ja", "en")
        ],
        is_tokenized=True,
        text_sha256="30445d59a1307a614e79d6eeac656bdc86eb10b16b38ef7f8fefa765dd8e9d99",
    ),
    "tanaka": Entry(
        "ja-en",
        "about 150,000 everyday sentences",
        "Yasuhito Tanaka and his students; kept by the EDRDG and Tatoeba",
        "CC BY",
        "tanaka",
        [Download("http://ftp.edrdg.org/pub/Nihongo/examples.utf.gz")],
    ),
    "kftt": Entry(
        "ja-en",
        "440,000 sentences of Wikipedia articles on Kyoto",
        "Graham Neubig, from NICT's Kyoto Wikipedia corpus",
        "CC BY-SA 3.0",
        "kftt",
        [
            Download(
                "https://www.phontron.com/kftt/download/kftt-data-1.0.tar.gz",
                "fcfcaa670d6d59aa691b0e909c0d7c393852dd2fb1d6310fda9b3282dc6d1638",
            )
        ],
    ),
    "ted": Entry(
        "ja-en",
        "subtitles of TED talks",
        "TED and its translators; WIT3 (Cettolo et al. 2012)",
        "CC BY-NC-ND",
        "ted",
        [Download("http://data.statmt.org/wmt20/translation-task/ja-en/ted.en-ja.tgz")],
    ),
    "multi30k": Entry(
        "de-en",
        "29,000 image captions",
        "Elliott et al. 2016",
        "non-commercial research",
        "plain",
        [
            Download(f"{_MULTI30K}/{_MULTI30K_COMMIT}/data/task1/raw/{split}.{language}.gz")
            for split in ("train", "val", "test_2016_flickr")
            for language in ("de", "en")
        ],
        text_sha256="d07bce75912a96486b83229c613f459d57ec37295646bdf908e4d864b369e5dc",
    ),
    "hansards": Entry(
        "fr-en",
        "1.1 million sentences of Canada's parliament, tokenised, with gold links",
        "Germann; Mihalcea and Pedersen; links by Och and Ney",
        "see the 2003 word alignment shared task",
        "hansards",
        [
            Download(f"http://web.eecs.umich.edu/~mihalcea/wpt/data/English-French.{part}.tar.gz")
            for part in ("training", "trial", "test")
        ],
        is_tokenized=True,
    ),
}


def cache_folder() -> Path:
    return user_cache_path("mtlab") / "corpora"


def on_disk(name: str) -> Path | None:
    """The corpus's folder under `MTLAB_DATA`, or else in the cache."""
    roots = [Path(root) for root in (os.environ.get("MTLAB_DATA"), cache_folder()) if root]
    return next((root / name for root in roots if name and (root / name).is_dir()), None)
