"""Training settings, and their defaults. This module does not import torch."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from mtlab.core.errors import MtlabError

CHOICES = {
    "preset": ("default", "paper"),
    "vocabulary": ("subwords", "words"),
    "precision": ("auto", "fp32", "bf16"),
}
_POSITIVE = "epochs max_minutes emb_size hidden_size batch_size vocab_size max_length learning_rate"


@dataclass(frozen=True)
class NeuralSettings:
    """What is left as None comes from the preset, the corpus and the device."""

    preset: str = "default"
    epochs: int | None = None
    max_minutes: float | None = None
    emb_size: int | None = None
    hidden_size: int | None = None
    batch_size: int | None = None
    vocabulary: str | None = None  # subwords for raw text, and words for given tokens
    vocab_size: int | None = None
    max_length: int | None = None  # of the training pairs, in words
    learning_rate: float | None = None
    dropout: float | None = None
    precision: str = "auto"
    device: str = "auto"
    seed: int = 1

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise MtlabError(f"Unknown {name} {value}. Choose from {', '.join(choices)}.")
        for name in _POSITIVE.split():
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise MtlabError(f"The setting {name} must be above 0, not {value}.")
        if not 0 <= (self.dropout or 0) < 1:
            raise MtlabError(f"The setting dropout must be from 0 to below 1, not {self.dropout}.")


class Regime(NamedTuple):
    """Every choice of one training run."""

    as_published: bool  # the papers' initialisation, and Adadelta without a schedule
    epochs: int
    emb_size: int
    hidden_size: int
    batch_size: int
    vocabulary: str
    vocab_size: int | None
    learning_rate: float
    dropout: float
    max_length: int = 100
    maxout: int | None = None
    label_smoothing: float = 0.0
    weight_decay: float = 0.0
    dev_words: int = 16_000  # a larger dev set is sampled for the checks
    averaged_share: float = 0.0  # of the updates so far, whose weights are averaged


_PUBLISHED: dict[str, dict[str, Any]] = {
    "rnnsearch": {"emb_size": 620, "batch_size": 80, "vocab_size": 30_000, "max_length": 50},
    "encdec": {"emb_size": 100, "batch_size": 64, "vocab_size": 15_000},
}


class Job(NamedTuple):
    """What the defaults depend on."""

    architecture: str
    n_pairs: int
    n_target_words: int
    is_raw: bool
    has_gpu: bool


def regime_for(settings: NeuralSettings, job: Job) -> Regime:
    is_small, is_large = job.n_pairs < 10_000, job.n_pairs >= 100_000
    size = 128 if is_small else 512 if is_large and job.has_gpu else 256
    regime = Regime(
        as_published=False,
        epochs=20 if is_small else 8 if is_large else 16,
        emb_size=size,
        hidden_size=size,
        batch_size=min(max(job.n_pairs // 100, 8), _usual_batch(job)),
        vocabulary="subwords" if job.is_raw else "words",
        vocab_size=None,
        learning_rate=0.0025,
        dropout=0.1 if is_large else 0.25,
        label_smoothing=0.1,
        weight_decay=0.05,
        averaged_share=0.1,
    )
    if settings.preset == "paper":
        shared = {"hidden_size": 1000, "maxout": 500, "learning_rate": 1.0, "dropout": 0.0}
        own: dict[str, Any] = shared | _PUBLISHED[job.architecture]
        regime = Regime(as_published=True, epochs=regime.epochs, vocabulary="words", **own)
    given = {n: v for n, v in vars(settings).items() if v is not None and n in Regime._fields}
    if settings.max_minutes:  # or the checks alone could take all of a short time
        given["dev_words"] = min(regime.dev_words, 500 + int(1500 * settings.max_minutes))
    return regime._replace(**given)


def _usual_batch(job: Job) -> int:
    """Long sentences give a good gradient from fewer of them."""
    return 128 if job.has_gpu or job.n_target_words < 10 * job.n_pairs else 64
