"""Downloads, against a server on loopback that can truncate and corrupt."""

import gzip
import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import mtlab
from mtlab.corpora.catalogue import CATALOGUE, Download


def archive(members):
    saved = io.BytesIO()
    with tarfile.open(fileobj=saved, mode="w:gz") as opened:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            opened.addfile(member, io.BytesIO(content))
    return saved.getvalue()


def wpt(part, answers):
    return archive(
        {
            f"E/{part}/{part}.e": b"<s snum=0007> green tea </s>\n",
            f"E/{part}/{part}.f": b"<s snum=0007> th\xe9 vert </s>\n",
            answers: b"0007 1 2 S\n0007 2 1 P\n",
        }
    )


CAT = {"ja": "猫\n".encode(), "en": b"cat\n"}
KFTT = {
    f"k/data/{form}/kyoto-{split}.{code}": CAT[code] * n
    for form, n in (("orig", 1), ("tok", 2))
    for split in ("train", "tune", "dev", "test")
    for code in CAT
}
FILES = {
    **{f"{split}.{code}": CAT[code] for split in ("train", "dev", "test") for code in CAT},
    **{
        f"{split}.{code}.gz": gzip.compress(text)
        for split in ("train", "val", "test_2016_flickr")
        for code, text in (("de", b"Katze\n"), ("en", b"cat\n"))
    },
    "examples.utf.gz": gzip.compress("A: 猫\tcat#ID=1\nB: 猫\n".encode()),
    "kftt-data-1.0.tar.gz": archive(KFTT | {"../../escaped": b"x"}),
    "ted.en-ja.tgz": archive(
        {
            f"en-ja/train.tags.en-ja.{code}": b"<url>x</url>\n" + CAT[code] + b"</doc>\n"
            for code in CAT
        }
    ),
    "English-French.training.tar.gz": archive(
        {"E/training/1.e": b"cat \n", "E/training/1.f": b"chat \n"}
    ),
    "English-French.trial.tar.gz": wpt("trial", "E/trial/trial.wa"),
    "English-French.test.tar.gz": wpt("test", "E/answers/test.wa.nonullalign"),
}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        content = FILES[self.path[1:]]
        self.server.requests += 1
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(self.server.spoil(content))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """Every entry of the catalogue points at it, with the checksums of its files."""
    served = HTTPServer(("127.0.0.1", 0), Publisher)
    served.requests, served.spoil = 0, bytes
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, entry in CATALOGUE.items():
        downloads = [
            Download(
                f"http://127.0.0.1:{served.server_port}/{own.name}",
                own.sha256 and hashlib.sha256(FILES[own.name]).hexdigest(),
            )
            for own in entry.downloads
        ]
        text = {"tanaka-small": "cat\n猫\n", "multi30k": "Katze\ncat\n"}.get(name)
        checksum = text and hashlib.sha256(text.encode() * 3).hexdigest()
        monkeypatch.setitem(
            CATALOGUE, name, entry._replace(downloads=downloads, text_sha256=checksum)
        )
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_corpus_is_laid_out_and_then_cached(cli, server, name, tmp_path):
    folder = Path(cli("corpus", "get", name).stdout.strip())
    assert (folder / "train.en").read_text() == "cat\n"
    assert mtlab.corpus_stats(name)["train"].pairs == 1
    assert server.requests == len(CATALOGUE[name].downloads)
    assert str(folder) in cli("corpus", "list").stdout
    assert not list(tmp_path.rglob("escaped"))


def test_hansard_links_become_zero_based_and_french_first(server):
    folder = mtlab.get_corpus("hansards")
    assert (folder / "test.fr").read_text("utf-8") == "thé vert\n"
    assert (folder / "test.gold").read_text() == "1-0 0?1\n"


@pytest.mark.parametrize("name", ["kftt", "ted", "tanaka", "tanaka-small"])
@pytest.mark.parametrize(
    "spoil", [lambda b: b[:-3], lambda b: b[:-6] + bytes([b[-6:][0] ^ 1]) + b[-6:][1:]]
)
def test_a_spoilt_download_never_becomes_a_corpus(cli, server, name, spoil):
    server.spoil = spoil
    assert "again" in cli("corpus", "get", name, fails=True).stderr
    assert cli("corpus", "list").stdout.count("not downloaded") == len(CATALOGUE)
    server.spoil = bytes
    assert (mtlab.get_corpus(name) / "train.en").read_text() == "cat\n"


def test_without_a_network_the_message_says_where_the_file_goes(cli, server):
    server.shutdown()
    server.server_close()
    message = cli("corpus", "get", "kftt", fails=True).stderr
    place = Path(message.partition("put the files in ")[2].partition(". MTLAB_DATA")[0])
    (place / "kftt-data-1.0.tar.gz").write_bytes(FILES["kftt-data-1.0.tar.gz"])
    assert mtlab.open_corpus("kftt").dev.target == ["cat"]


def test_mtlab_data_comes_before_any_download(cli, server, corpus_folder, monkeypatch):
    Path("data").mkdir()
    Path("data/kftt").symlink_to(corpus_folder)
    monkeypatch.setenv("MTLAB_DATA", "data")
    assert len(mtlab.open_corpus("kftt").train.source) == 820
    assert server.requests == 0
    assert "Choose from" in cli("corpus", "get", "other", fails=True).stderr
