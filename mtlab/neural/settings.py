"""Training settings, and their defaults. This module does not import torch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from mtlab.core.errors import MtlabError, check_choice

CHOICES = {
    "preset": ("default", "paper"),
    "vocabulary": ("subwords", "words"),
    "precision": ("auto", "fp32", "bf16"),
    "unknown": ("copy", "keep", "dictionary", "position"),
    "attention": ("global", "local-m", "local-p"),
    "score": ("general", "dot", "concat"),
}
_POSITIVE = (
    "epochs max_minutes emb_size hidden_size batch_size vocab_size max_length learning_rate "
    "partition_size candidates window"
)
_LARGE_CORPUS = 100_000  # pairs
_RANGES = {"layers": range(1, 25), "order": range(2, 21)}
_VARIANT = ("layers", "reverse", "attention", "score", "input_feeding", "window", "order")
_FOR_WHOLE_WORDS = ("unknown", "candidates")
_FIXED_BY_A_BASE = (
    "emb_size",
    "hidden_size",
    "vocabulary",
    "vocab_size",
    *_FOR_WHOLE_WORDS,
    *_VARIANT,
)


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
    start_from: str | None = None  # a model to fine-tune
    partition_size: int | None = None  # the words of one softmax in training (Jean et al.)
    candidates: int | None = None  # the frequent words on every sentence's list, in search
    unknown: str | None = None
    # The rest belong to some architectures only.
    layers: int | None = None
    reverse: bool | None = None
    attention: str | None = None
    score: str | None = None
    input_feeding: bool | None = None
    window: int | None = None
    order: int | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, choices)
        for name in _POSITIVE.split():
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise MtlabError(f"The setting {name} must be above 0, not {value}.")
        if not 0 <= (self.dropout or 0) < 1:
            raise MtlabError(f"The setting dropout must be from 0 to below 1, not {self.dropout}.")
        for name, span in _RANGES.items():
            if (value := getattr(self, name)) is not None and value not in span:
                raise MtlabError(f"The setting {name} must be from {span[0]} to {span[-1]}.")
        if self.given(_FOR_WHOLE_WORDS) and self.vocabulary == "subwords":
            raise MtlabError("--unknown and --candidates need --vocabulary words.")
        if self.start_from:
            for name in self.given(_FIXED_BY_A_BASE):
                raise MtlabError(f"With --start-from, {name} is that model's. Leave it out.")

    def given(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := vars(self).get(name)) is not None}

    @staticmethod
    def check_saved(values: Mapping[str, Any]) -> None:
        try:
            NeuralSettings(
                **{name: v for name, v in values.items() if name in vars(NeuralSettings)}
            )
        except MtlabError as error:
            raise ValueError(str(error)) from None


class Traits(NamedTuple):
    """What sets one architecture's training apart."""

    variant: Mapping[str, Any] = {}  # its own settings, with their defaults
    usual: Mapping[str, Any] = {}  # where it departs from the default `Regime`
    published: Mapping[str, Any] | None = None  # the same for the preset `paper`, if it has one
    attends: bool = False
    is_deep: bool = False  # then it starts narrower on a CPU, and its rate falls as it widens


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
    partition_size: int | None = None
    candidates: int | None = None
    unknown: str = "copy"
    variant: Mapping[str, Any] = {}


class Job(NamedTuple):
    """What the defaults depend on."""

    architecture: str
    traits: Traits
    n_pairs: int
    n_target_words: int
    is_raw: bool
    has_gpu: bool


def regime_for(settings: NeuralSettings, job: Job) -> Regime:
    is_small, is_large = job.n_pairs < 10_000, job.n_pairs >= _LARGE_CORPUS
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
    )._replace(**job.traits.usual)
    if job.traits.is_deep:
        regime = _for_depth(regime, settings, job)
    if settings.preset == "paper":
        if job.traits.published is None:
            raise MtlabError(f"{job.architecture} has no preset paper. Set its sizes with flags.")
        shared = {"hidden_size": 1000, "maxout": 500, "learning_rate": 1.0, "dropout": 0.0}
        own: dict[str, Any] = shared | dict(job.traits.published)
        regime = Regime(as_published=True, epochs=regime.epochs, vocabulary="words", **own)
    given = settings.given(Regime._fields)
    given["variant"] = _variant(settings, job)
    if settings.given(_FOR_WHOLE_WORDS):
        given["vocabulary"] = "words"
    if settings.unknown == "dictionary" and not job.traits.attends:
        raise MtlabError(f"{job.architecture} has no attention to follow. Try --unknown position.")
    if settings.max_minutes:  # or the checks alone could take all of a short time
        given["dev_words"] = min(regime.dev_words, 500 + int(1500 * settings.max_minutes))
    return regime._replace(**given)


def _for_depth(regime: Regime, settings: NeuralSettings, job: Job) -> Regime:
    if not job.has_gpu and job.n_pairs < _LARGE_CORPUS:
        regime = regime._replace(
            emb_size=128, hidden_size=128, batch_size=min(regime.batch_size, 64)
        )
    width = max(settings.hidden_size or regime.hidden_size, 128)
    return regime._replace(learning_rate=regime.learning_rate * 256 / width)


def _variant(settings: NeuralSettings, job: Job) -> dict[str, Any]:
    given = settings.given(_VARIANT)
    for name in given.keys() - job.traits.variant.keys():
        raise MtlabError(f"{job.architecture} has no setting {name}.")
    return {**job.traits.variant, **given}


def _usual_batch(job: Job) -> int:
    """Long sentences give a good gradient from fewer of them."""
    return 128 if job.has_gpu or job.n_target_words < 10 * job.n_pairs else 64
