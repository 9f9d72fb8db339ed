import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import mtlab
from mtlab.cli.main import mtlab as command_line
from mtlab.core.progress import Note
from mtlab.corpora import catalogue
from mtlab.text import controlled

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_corpus_cache(tmp_path, monkeypatch):
    """No test sees the corpora of the user who runs it."""
    monkeypatch.delenv("MTLAB_DATA", raising=False)
    monkeypatch.setattr(catalogue, "user_cache_path", lambda name: tmp_path / "cache")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty folder. It must succeed, or else fail with one clean message."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None, fails=False):
        result = CliRunner().invoke(
            command_line, list(map(str, arguments)), input=stdin, catch_exceptions=False
        )
        assert (result.exit_code != 0) == fails, result.output
        assert result.stderr.count("Error:") == fails
        return result

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        if isinstance(content, list):
            content = "".join(f"{line}\n" for line in content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def notes():
    found = []
    with mtlab.listening(lambda event: isinstance(event, Note) and found.append(event.text)):
        yield found


@pytest.fixture(scope="session")
def kenlm():
    if os.environ.get("MTLAB_REQUIRE_KENLM"):
        return __import__("kenlm")
    return pytest.importorskip("kenlm")


@pytest.fixture(scope="session")
def short_pairs():
    """Raw (Japanese, English) lines of the bundled corpus."""
    pairs = [pair for pair in controlled.generate()["train"] if len(pair.en) < 45][:900]
    return [pair.ja for pair in pairs], [pair.en for pair in pairs]


@pytest.fixture(scope="session")
def tokenized_pairs(short_pairs):
    return mtlab.tokenize(short_pairs[0], "ja"), mtlab.tokenize(short_pairs[1], "en")


@pytest.fixture(scope="session")
def corpus_folder(short_pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for language, lines in zip(("ja", "en"), short_pairs, strict=True):
        for split, part in (("dev", lines[:40]), ("test", lines[40:80]), ("train", lines[80:])):
            (folder / f"{split}.{language}").write_text("\n".join(part) + "\n", "utf-8")
    return folder


@pytest.fixture(scope="module")
def corpus(corpus_folder):
    return mtlab.open_corpus(corpus_folder, "ja-en")


@pytest.fixture(scope="module")
def one_thread():
    with mtlab.using_threads(1):  # test files run side by side
        yield
