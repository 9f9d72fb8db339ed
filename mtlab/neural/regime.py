"""From the settings, the architecture, the corpus and the device to every choice of a run."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mtlab.core.errors import MtlabError
from mtlab.neural.settings import FOR_WHOLE_WORDS, VARIANT, NeuralSettings

_LARGE_CORPUS = 100_000  # pairs


class Traits(NamedTuple):
    """What sets one architecture's training apart."""

    variant: Mapping[str, Any] = {}  # its own settings, with their defaults
    usual: Mapping[str, Any] = {}  # where it departs from the default `Regime`
    published: Mapping[str, Any] | None = None  # the same for the preset `paper`, if it has one
    attends: bool = False
    is_deep: bool = False  # then it starts narrower on a CPU, and its rate falls as it widens
    is_replayable: bool = False  # training reads no tensor's values in Python: see graphs.py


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
    if settings.given(FOR_WHOLE_WORDS):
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
    given = settings.given(VARIANT)
    for name in given.keys() - job.traits.variant.keys():
        raise MtlabError(f"{job.architecture} has no setting {name}.")
    return {**job.traits.variant, **given}


def _usual_batch(job: Job) -> int:
    """Long sentences give a good gradient from fewer of them."""
    return 128 if job.has_gpu or job.n_target_words < 10 * job.n_pairs else 64
