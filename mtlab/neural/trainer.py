"""One trainer for every architecture."""

import copy
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.numbering import number_words
from mtlab.core.ragged import Array
from mtlab.core.vocab import Vocab
from mtlab.metrics.bleu import corpus_bleu
from mtlab.neural.batching import epoch_batches, padded
from mtlab.neural.devices import choose_device, has_fast_bfloat16
from mtlab.neural.model import N_MARKS, PAD, SequenceModel, Sizes
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.translator import ARCHITECTURES, NeuralTranslator, network_ids
from mtlab.text.corpus import Split

MAX_TRAINING_TOKENS = 100
MAX_VOCABULARY = 30_000
_LABEL_SMOOTHING = 0.1
_WEIGHT_DECAY = 0.05
_WARM_UP_SHARE = 0.04
_CHECKS = 14
_PATIENCE = 4


@dataclass(frozen=True)
class Checkpoint:
    updates: int
    loss: float
    dev_bleu: float


def train_network(
    architecture: str, train: Split, dev: Split, settings: NeuralSettings
) -> tuple[NeuralTranslator, list[Checkpoint]]:
    """Train on tokenised text. Returns the weights with the best dev BLEU, and the curve."""
    return _Trainer(architecture, train, dev, settings).run()


def shortlist(lines: Sequence[str]) -> Vocab:
    """The most frequent words. Those seen once teach UNK, unless they are much of the text."""
    vocab, ids = number_words(lines)
    singletons = int((np.bincount(ids.values) == 1).sum())
    dropped = singletons if singletons < 0.05 * len(ids.values) else 0
    return Vocab(vocab.words[: min(len(vocab) - dropped, MAX_VOCABULARY)])


def loss_per_word(network: SequenceModel, source: Tensor, target: Tensor) -> Tensor:
    previous = torch.nn.functional.pad(target[:, :-1], (1, 0), value=PAD)
    logits = network.logits(network(source, previous.T))
    return torch.nn.functional.cross_entropy(
        logits.flatten(0, 1), target.T.flatten(), ignore_index=PAD, label_smoothing=_LABEL_SMOOTHING
    )


def _completed(settings: NeuralSettings, n_pairs: int) -> NeuralSettings:
    is_small = n_pairs < 10_000
    return replace(
        settings,
        epochs=settings.epochs or (20 if is_small else 14 if n_pairs < 100_000 else 8),
        emb_size=settings.emb_size or (128 if is_small else 256),
        hidden_size=settings.hidden_size or (128 if is_small else 256),
        batch_size=settings.batch_size or int(np.clip(n_pairs // 100, 8, 128)),
    )


class _Trainer:
    def __init__(
        self, architecture: str, train: Split, dev: Split, settings: NeuralSettings
    ) -> None:
        self.started = time.perf_counter()
        self.dev = dev
        self.device = choose_device(settings.device)
        self.bfloat16 = has_fast_bfloat16(self.device)
        source_vocab, target_vocab = shortlist(train.source), shortlist(train.target)
        source = network_ids(source_vocab, train.source)
        target = network_ids(target_vocab, train.target)
        fits = np.flatnonzero(np.maximum(source.lengths, target.lengths) <= MAX_TRAINING_TOKENS)
        if len(fits) == 0:
            raise MtlabError(f"No training pair is within {MAX_TRAINING_TOKENS} tokens a side.")
        if left_out := source.n_rows - len(fits):
            pairs = progress.counted(left_out, "pair")
            progress.note(f"{architecture} leaves out {pairs} over {MAX_TRAINING_TOKENS} tokens.")
        self.source, self.target = source.take(fits), target.take(fits)

        self.settings = settings = _completed(settings, len(fits))
        assert settings.epochs and settings.emb_size and settings.hidden_size
        assert settings.batch_size
        self.batch_size = settings.batch_size
        self.total_updates = settings.epochs * math.ceil(len(fits) / settings.batch_size)
        self.updates = 0
        torch.manual_seed(settings.seed)
        self.random = np.random.default_rng(settings.seed)
        sizes = Sizes(
            len(source_vocab) + N_MARKS,
            len(target_vocab) + N_MARKS,
            settings.emb_size,
            settings.hidden_size,
            settings.dropout,
        )
        self.network = ARCHITECTURES[architecture](sizes).to(self.device)
        self.translator = NeuralTranslator(architecture, self.network, source_vocab, target_vocab)
        self.optimizer = torch.optim.AdamW(
            self.network.parameters(), betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        )

    def run(self) -> tuple[NeuralTranslator, list[Checkpoint]]:
        curve: list[Checkpoint] = []
        batches: list[Array] = []
        title, best_at, best_weights = f"Training {self.translator.architecture}", 0, {}
        with progress.task(title, self.total_updates, "updates") as task:
            while self._share_done() < 1 or not curve:
                self.network.train()
                losses: list[Tensor] = []
                while not losses or self._share_done() < min(1, (len(curve) + 1) / _CHECKS):
                    batches = batches or epoch_batches(
                        self.source, self.target, self.batch_size, self.random
                    )
                    losses.append(self._update(batches.pop()))
                    task.total = round(self.updates / self._share_done())
                    task.advance()
                curve.append(self._checkpoint(losses))
                task.advance(0, f"loss {curve[-1].loss:.2f}, dev BLEU {curve[-1].dev_bleu:.1f}")
                if curve[-1].dev_bleu >= curve[best_at].dev_bleu:
                    best_at, best_weights = len(curve) - 1, copy.deepcopy(self.network.state_dict())
                # Early BLEU is too noisy to stop on, and the falling rate brings late gains.
                elif len(curve) - 1 - max(best_at, _CHECKS // 2) >= _PATIENCE:
                    break
        self.network.load_state_dict(best_weights)
        return self.translator, curve

    def _share_done(self) -> float:
        """Of the updates, or of the time if that runs out first."""
        minutes = (time.perf_counter() - self.started) / 60
        by_clock = minutes / self.settings.max_minutes if self.settings.max_minutes else 0
        return min(1.0, max(self.updates / self.total_updates, by_clock))

    def _update(self, pairs: Array) -> Tensor:
        done = self._share_done()
        self.updates += 1
        rise = (done + 1 / self.total_updates) / _WARM_UP_SHARE
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * min(1, rise, 1.5 * (1 - done))
        source = padded(self.source.take(pairs), self.device)
        target = padded(self.target.take(pairs), self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            loss = loss_per_word(self.network, source, target)
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        return loss.detach()

    def _checkpoint(self, losses: list[Tensor]) -> Checkpoint:
        loss = float(torch.stack(losses).mean())
        if not math.isfinite(loss):
            raise MtlabError("Training diverged. Try a lower --learning-rate.")
        output = [options[0].text for options in self.translator.search(self.dev.source, 1, 1)]
        return Checkpoint(self.updates, loss, corpus_bleu(output, self.dev.target))
