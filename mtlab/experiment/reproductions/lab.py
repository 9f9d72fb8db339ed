"""What the experiments share."""

from pathlib import Path
from typing import Any, NamedTuple

from mtlab.core.errors import MtlabError
from mtlab.corpora.downloads import get_corpus
from mtlab.corpora.opening import open_corpus
from mtlab.experiment.compare import compare
from mtlab.report.comparison import Comparison
from mtlab.text.corpus import Corpus


class Part(NamedTuple):
    caption: str
    rows: list[list[str]]  # the first is the header
    remark: str


class Lab(NamedTuple):
    folder: Path
    max_minutes: float | None
    device: str
    seed: int

    def compare(self, corpus: Corpus, name: str, share: float = 1, **more: Any) -> Comparison:
        minutes, folder = self.max_minutes and share * self.max_minutes, self.folder / name
        result = compare(
            corpus, folder, seeds=[self.seed], max_minutes=minutes, device=self.device, **more
        )
        for system, why in result.failures.items():
            raise MtlabError(f"{system} failed: {why}")
        return result


def tanaka_small() -> Corpus:
    return open_corpus(get_corpus("tanaka-small"), "ja-en", pretokenized=True)
