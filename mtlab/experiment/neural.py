"""The neural systems, from tokenised text to a trained network."""

from collections.abc import Sequence
from functools import reduce
from pkgutil import resolve_name
from typing import Any, NamedTuple

from mtlab.align.dictionary import Dictionary
from mtlab.core import progress, store
from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.core.team import Team
from mtlab.core.translator import Translator
from mtlab.experiment.model import Model
from mtlab.experiment.model import load as load_model
from mtlab.experiment.systems import SYSTEMS, Attempt, Trained
from mtlab.experiment.workbench import Workbench
from mtlab.neural.devices import choose_device
from mtlab.neural.lessons import prepare
from mtlab.neural.model import SequenceModel
from mtlab.neural.rare_words import RareWords
from mtlab.neural.regime import Job, Regime, regime_for
from mtlab.neural.schedule import Check
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.trainer import Course, Trainer
from mtlab.neural.translator import NeuralTranslator
from mtlab.text.corpus import Split


class Material(NamedTuple):
    """What a network learns from."""

    train: Split
    dev: Split
    is_raw: bool = False
    links: Links | None = None
    base: NeuralTranslator | None = None  # whose sizes and units it keeps


class Fitted(NamedTuple):
    """A `Trained` that is known to be a network."""

    network: NeuralTranslator
    facts: dict[str, Any]
    files: dict[str, str]
    earlier_seconds: float


def train(system: str, bench: Workbench, settings: NeuralSettings, attempt: Attempt) -> Trained:
    text, course = bench.tokenized(), Course(system, architecture_of(system))
    material = Material(text.train, text.dev, not bench.corpus.pretokenized)
    rare = RareWords(settings.unknown or "copy", settings.candidates)
    if settings.start_from:
        base = _base(settings, course, bench)
        course, material = course._replace(start=base.networks[0]), material._replace(base=base)
        rare = RareWords(base.rare.unknown, base.rare.candidates)
    if rare.candidates or rare.unknown in ("dictionary", "position"):
        material = material._replace(links=(links := bench.links("agree")))
        rare = rare._replace(dictionary=Dictionary.of(bench.bitext(), links))
    return Trained(*fit(course._replace(rare=rare), material, settings, attempt))


def fit(course: Course, material: Material, settings: NeuralSettings, attempt: Attempt) -> Fitted:
    """Train a network, from the attempt's checkpoint if it has one."""
    device, base = choose_device(settings.device), material.base
    regime = _regime(course, material, settings, device.type == "cuda")
    saved = None
    if store.read_manifest(attempt.checkpoint):
        manifest, saved = store.load(attempt.checkpoint)
        with store.checking(attempt.checkpoint):  # another device might choose other sizes
            regime = Regime(**manifest.facts["regime"])
    known = (base.source_units, base.target_units) if base else None
    lessons = prepare((material.train, material.dev), regime, known, material.links)
    trainer = Trainer(course, lessons, settings, device)
    if saved:
        with store.checking(attempt.checkpoint):
            trainer.restore(saved)
        progress.note(f"Going on from update {trainer.schedule.updates:,}.")
    earlier_seconds = trainer.schedule.seconds

    def save(parts: store.Parts) -> None:
        if Team.current().leads:
            manifest = store.Manifest("checkpoint", "", {"regime": regime._asdict()})
            store.save(attempt.checkpoint, manifest, parts)

    def best() -> Fitted:
        curve, names = trainer.schedule.curve, (*Check._fields[:-1], course.judge.key)
        facts: dict[str, Any] = {
            course.judge.key: max((check.dev_score for check in curve), default=0.0),
            "regime": regime._asdict(),
            "curve": [dict(zip(names, check, strict=True)) for check in curve],
        }
        return Fitted(trainer.best(), facts, {"curve.tsv": _table(names, curve)}, earlier_seconds)

    try:
        trainer.run(attempt.deadline, save)
    except KeyboardInterrupt:
        attempt.keep(Trained(*best()))
        raise
    epochs = trainer.schedule.curve[-1].epochs
    if trainer.schedule.share == 1 and epochs < regime.epochs:
        progress.note(f"The time allowed {epochs:.3g} of {course.name}'s {regime.epochs} epochs.")
    return best()


def load(system: str, parts: store.Parts, device: str) -> NeuralTranslator:
    return NeuralTranslator.from_parts(architecture_of(system), parts, device)


def architecture_of(system: str) -> type[SequenceModel]:
    architecture: type[SequenceModel] = resolve_name(SYSTEMS[system].network)
    return architecture


def network_of(model: Model, flag: str, bench: Workbench) -> NeuralTranslator:
    """The model's network, which must read the tokens of this corpus."""
    corpus, text = bench.corpus, bench.tokenized()
    if not isinstance(model.translator, NeuralTranslator):
        raise MtlabError(f"{flag} needs a neural model.")
    if (pair := model.facts.get("pair")) != corpus.pair:
        raise MtlabError(f"{flag}: the model is for {pair}, and the corpus is {corpus.pair}.")
    if model.source_style.language != text.source_style.language:
        how = "without" if corpus.pretokenized else "with"
        raise MtlabError(f"{flag}: the model was trained {how} --pretokenized. Do the same here.")
    return model.translator


def ensemble(members: Sequence[Translator]) -> Translator:
    networks = [member for member in members if isinstance(member, NeuralTranslator)]
    if len(networks) < len(members):
        raise MtlabError("Only neural models can form an ensemble.")
    return reduce(NeuralTranslator.joined_by, networks)


def _base(settings: NeuralSettings, course: Course, bench: Workbench) -> NeuralTranslator:
    assert settings.start_from is not None
    base = network_of(load_model(settings.start_from, settings.device), "--start-from", bench)
    if type(base.networks[0]) is not course.start:
        raise MtlabError(f"{settings.start_from} is no {course.name} model. Name its own --arch.")
    return base


def _regime(course: Course, material: Material, settings: NeuralSettings, on_gpu: bool) -> Regime:
    lines, base = material.train.target, material.base
    n_words = sum(line.count(" ") + 1 for line in lines)
    job = Job(course.name, course.start.traits, len(lines), n_words, material.is_raw, on_gpu)
    if base is None:
        return regime_for(settings, job)
    sizes = base.networks[0].sizes
    return regime_for(settings, job)._replace(
        emb_size=sizes.embedding,
        hidden_size=sizes.hidden,
        maxout=sizes.maxout,
        variant=sizes.variant,
        vocabulary="subwords" if base.target_units.pieces else "words",
        unknown=base.rare.unknown,
        candidates=base.rare.candidates,
    )


def _table(names: Sequence[str], curve: Sequence[Check]) -> str:
    rows = [names, *([str(round(value, 4)) for value in check] for check in curve)]
    return "".join("\t".join(row) + "\n" for row in rows)
