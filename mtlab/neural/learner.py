"""One update: a batch, its gradient, and the optimiser's step."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mtlab.core.ragged import Array
from mtlab.core.team import Team
from mtlab.neural import distributed
from mtlab.neural.batching import epoch_batches, padded
from mtlab.neural.devices import refuse_beyond_memory, seed_on, training_dtype, working_on
from mtlab.neural.graphs import Replayed
from mtlab.neural.lessons import Lessons
from mtlab.neural.model import SequenceModel, Sizes
from mtlab.neural.rare_words import partitions
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.weights import Weights

_ACTIVATIONS_AT_ONCE = 1 << 26
_TIMES_AS_MANY_ON_A_GPU = 16
_BYTES_PER_WEIGHT = 36  # the copies in `Weights`, and the gradient


class _Share(NamedTuple):
    """The pairs that one process works on at once."""

    source: Tensor
    target: Tensor
    weight: int = 1
    n_tokens: int = 0


class Learner:
    """Batches and dropout follow from the seed and the update's number, so need no saving."""

    def __init__(
        self,
        start: type[SequenceModel] | SequenceModel,
        lessons: Lessons,
        settings: NeuralSettings,
        device: torch.device,
    ) -> None:
        """`start` is an architecture, or a network to go on from."""
        regime = lessons.regime
        self._lessons, self._device = lessons, device
        self._seed, self._team = settings.seed, Team.current()
        self._epoch = -1
        self._replayed: Replayed | None = None
        self.updates_per_epoch = math.ceil(lessons.source.n_rows / regime.batch_size)
        # A constant divisor, so that a word counts the same in a short and in a long batch.
        per_pair = 1 if regime.as_published else 1 + float(lessons.target.lengths.mean())
        self._divisor = regime.batch_size * per_pair
        # The papers' first weights are too small for bfloat16 to tell their effects apart.
        is_exact = regime.as_published and settings.precision == "auto"
        dtype = training_dtype("fp32" if is_exact else settings.precision, device)
        self.weights = Weights(self._new_network(start), regime, dtype)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Joins the other processes, if any."""
        own = distributed.Objective(self.weights.working, self._lessons.regime.label_smoothing)
        is_alone_on_a_gpu = self._device.type == "cuda" and self._team.size == 1
        with working_on(self._device), distributed.shared(own, self._team, self._device) as shared:
            self._objective: nn.Module = shared
            if is_alone_on_a_gpu and own.network.traits.is_replayable:
                self._replayed = Replayed(self._whole_gradient, self._device)
            try:
                yield
            finally:
                self._replayed = None  # its graphs hold memory

    def update(self, done: int, rate: float) -> tuple[Tensor, int]:
        """The one after `done` others. Returns this process's summed loss and count of tokens."""
        entropy = np.random.SeedSequence([self._seed, done, self._team.rank])
        seed_on(self._device, int(entropy.generate_state(1)[0]))
        batch, partition = self._batch(done)
        shares = [self._own_share(piece) for piece in self._pieces(batch)]
        if self._replayed and len(shares) == 1 and partition is None:
            loss = self._replayed(shares[0].source, shares[0].target)
        else:
            loss = torch.stack([self._add_gradient(own, partition) for own in shares]).sum()
            self.weights.take_gradient()
        self.weights.update(done + 1, rate)
        return loss, sum(own.n_tokens for own in shares)

    def _new_network(self, start: type[SequenceModel] | SequenceModel) -> SequenceModel:
        regime, (source, target) = self._lessons.regime, self._lessons.units
        layers = regime.emb_size, regime.hidden_size, regime.dropout, regime.maxout, regime.variant
        architecture = type(start) if isinstance(start, SequenceModel) else start
        sizes = Sizes(len(source), len(target), *layers)
        with torch.device("meta"):
            n_weights = sum(parameter.numel() for parameter in architecture(sizes).parameters())
        refuse_beyond_memory(_BYTES_PER_WEIGHT * n_weights, self._device)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self._seed)
            network = architecture(sizes)
            network.initialize(regime.as_published)
        if isinstance(start, SequenceModel):
            network.load_state_dict(start.state_dict())
        return network.to(self._device)

    def _batch(self, done: int) -> tuple[Array, Tensor | None]:
        """Its pairs, and the words of its softmax if those are not all."""
        epoch, position = divmod(done, self.updates_per_epoch)
        if epoch != self._epoch:
            regime, _, source, target, _ = self._lessons
            random, size = np.random.default_rng([self._seed, epoch]), regime.partition_size
            self._epoch = epoch
            self._batches = epoch_batches(source, target, regime.batch_size, random)
            self._partitions = partitions(target, self._batches, size) if size else []
        words = self._partitions[position] if self._partitions else None
        partition = None if words is None else torch.from_numpy(words).to(self._device)
        return self._batches[position], partition

    def _pieces(self, batch: Array) -> list[Array]:
        """Attention keeps H numbers for each two positions, so long pairs go a few at a time."""
        lessons = self._lessons
        source, target = (side.take(batch).lengths for side in (lessons.source, lessons.target))
        size = len(batch) * int(source.max() * target.max()) * lessons.regime.hidden_size
        most = self._team.size * _ACTIVATIONS_AT_ONCE
        most *= _TIMES_AS_MANY_ON_A_GPU if self._device.type == "cuda" else 1
        n_pieces = min(size // most + 1, len(batch))
        return np.array_split(batch[source.argsort(kind="stable")], n_pieces)

    def _own_share(self, pairs: Array) -> _Share:
        own = pairs[self._team.rank :: self._team.size]
        # A process that is left without a pair must still join in the gradients' mean.
        own, weight = (own, self._team.size) if len(own) else (pairs[:1], 0)
        source, target = self._lessons.source.take(own), self._lessons.target.take(own)
        n_tokens = len(target.values) + len(own)
        return _Share(padded(source, self._device), padded(target, self._device), weight, n_tokens)

    def _add_gradient(self, share: _Share, partition: Tensor | None = None) -> Tensor:
        loss: Tensor = self._objective(share.source, share.target, partition)
        (loss * (share.weight / self._divisor)).backward()
        return loss.detach()

    def _whole_gradient(self, source: Tensor, target: Tensor) -> Tensor:
        loss = self._add_gradient(_Share(source, target))
        self.weights.take_gradient()
        return loss
