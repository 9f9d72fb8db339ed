"""The neural systems, from tokenised text to a trained network."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from mtlab.core import progress, store
from mtlab.core.errors import MtlabError
from mtlab.core.team import Team
from mtlab.core.translator import Translator
from mtlab.experiment.systems import Attempt, Trained
from mtlab.experiment.workbench import Workbench
from mtlab.neural.devices import choose_device
from mtlab.neural.lessons import prepare
from mtlab.neural.schedule import Check
from mtlab.neural.settings import Job, NeuralSettings, Regime, regime_for
from mtlab.neural.trainer import Trainer
from mtlab.neural.translator import NeuralTranslator


def train(system: str, bench: Workbench, settings: NeuralSettings, attempt: Attempt) -> Trained:
    device, text = choose_device(settings.device), bench.tokenized()
    n_words = sum(line.count(" ") + 1 for line in text.train.target)
    is_raw, has_gpu = not bench.corpus.pretokenized, device.type == "cuda"
    regime = regime_for(settings, Job(system, len(text.train.source), n_words, is_raw, has_gpu))
    saved = None
    if store.read_manifest(attempt.checkpoint):
        manifest, saved = store.load(attempt.checkpoint)
        with store.checking(attempt.checkpoint):  # another device might choose other sizes
            regime = Regime(**manifest.facts["regime"])
    trainer = Trainer(system, prepare(text.train, text.dev, regime), settings, device)
    if saved:
        with store.checking(attempt.checkpoint):
            trainer.restore(saved)
        progress.note(f"Going on from update {trainer.schedule.updates:,}.")
    earlier_seconds = trainer.schedule.seconds

    def save(parts: store.Parts) -> None:
        if Team.current().leads:
            manifest = store.Manifest("checkpoint", "", {"regime": regime._asdict()})
            store.save(attempt.checkpoint, manifest, parts)

    def best() -> Trained:
        curve = trainer.schedule.curve
        facts: dict[str, Any] = {
            "dev_bleu": max((check.dev_bleu for check in curve), default=0.0),
            "regime": regime._asdict(),
            "curve": [check._asdict() for check in curve],
        }
        return Trained(trainer.best(), facts, {"curve.tsv": _table(curve)}, earlier_seconds)

    try:
        trainer.run(attempt.deadline, save)
    except KeyboardInterrupt:
        attempt.keep(best())
        raise
    epochs = trainer.schedule.curve[-1].epochs
    if trainer.schedule.share == 1 and epochs < regime.epochs:
        progress.note(f"The time allowed {epochs:.3g} of {system}'s {regime.epochs} epochs.")
    return best()


def load(parts: store.Parts, device: str) -> NeuralTranslator:
    return NeuralTranslator.from_parts(parts, device)


def ensemble(members: Sequence[Translator]) -> Translator:
    networks = [member for member in members if isinstance(member, NeuralTranslator)]
    if len(networks) < len(members):
        raise MtlabError("Only neural models can form an ensemble.")
    return reduce(NeuralTranslator.joined_by, networks)


def _table(curve: Sequence[Check]) -> str:
    rows = [Check._fields, *([str(round(value, 4)) for value in check] for check in curve)]
    return "".join("\t".join(row) + "\n" for row in rows)
