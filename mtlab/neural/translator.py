"""Trained networks with their vocabularies, as a `Translator`."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
import torch

from mtlab.core.checks import checked_numbers
from mtlab.core.errors import MtlabError
from mtlab.core.ragged import Array, ranges
from mtlab.core.store import Parts
from mtlab.core.threads import parallel_map, using_threads
from mtlab.core.translator import Hypothesis
from mtlab.neural import forced
from mtlab.neural.batching import batches_by_length, padded
from mtlab.neural.devices import advice_on_memory, choose_device
from mtlab.neural.model import LengthFirst, SequenceModel, Sizes
from mtlab.neural.rare_words import RareWords
from mtlab.neural.reading import Reading
from mtlab.neural.search import Allowed, beam_search
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.units import Units

DEFAULT_BEAM = 5
_HYPOTHESES_PER_BATCH = 320
_TOKENS_PER_BATCH = 8000
_SHORTEST_LIST, _LONGEST_LIST = 10, 1000  # of one source's translations, to be scored together

Result = TypeVar("Result")


@dataclass
class NeuralTranslator:
    networks: list[SequenceModel]  # more than one in an ensemble
    source_units: Units
    target_units: Units
    rare: RareWords = field(default_factory=RareWords)

    def search(
        self, sentences: Sequence[str], nbest: int, beam: int | None
    ) -> list[list[Hypothesis]]:
        width = max(beam or DEFAULT_BEAM, nbest)
        source = self.source_units.encode(sentences)

        def translations(rows: Array) -> list[list[Hypothesis]]:
            words = padded(source.ids.take(rows), self.device)
            allowed = self._allowed([sentences[row] for row in rows])
            lists = beam_search(self.networks, words, width, allowed)
            readings = (Reading(sentences[row], source, row, self.rare) for row in rows)
            return [
                reading.hypotheses(options, self.target_units, nbest)
                for reading, options in zip(readings, lists, strict=True)
            ]

        return self._by_row(translations, self._batches(source.ids.lengths, width))

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> list[float]:
        """The natural logarithm of each target's probability, given its source."""
        source = self.source_units.encode(sources).ids
        target = self.target_units.encode(targets).ids
        is_first = np.array([a != b for a, b in pairwise([None, *sources])], np.bool_)
        sentence, lengths = np.cumsum(is_first) - 1, np.maximum(source.lengths, target.lengths)
        firsts, sizes = np.flatnonzero(is_first), np.bincount(sentence)

        def of_pairs(rows: Array) -> list[float]:
            pair = (padded(side.take(rows), self.device) for side in (source, target))
            return forced.log_probabilities(self.networks, *pair).tolist()

        def of_lists(rows: Array) -> list[float]:
            own, places = np.unique(sentence[rows], return_inverse=True)
            sides = source.take(firsts[own]), target.take(rows)
            pair = padded(sides[0], self.device), padded(sides[1], self.device)
            owners = torch.from_numpy(places).to(self.device)
            return forced.list_log_probabilities(self.networks, *pair, owners).tolist()

        needs_lengths = any(isinstance(network, LengthFirst) for network in self.networks)
        longest = int(sizes.max(initial=0))
        if needs_lengths or longest > _LONGEST_LIST or len(sources) <= _SHORTEST_LIST * len(sizes):
            return self._by_row(of_pairs, self._batches(lengths, 4))
        batches = self._batches(lengths[firsts], longest // 2)
        return self._by_row(of_lists, [ranges(firsts[own], sizes[own]) for own in batches])

    def attention(self, sources: Sequence[str], targets: Sequence[str]) -> list[Array | None]:
        """[target words, source words] for each pair. What a row lacks went to the source's end.

        A source word gets the sum over its pieces, and a target word the mean over its pieces.
        """
        source, target = self.source_units.encode(sources), self.target_units.encode(targets)

        def in_words(weights: Array, row: int) -> Array:
            columns, rows = (_membership(side.word_at.row(row)) for side in (source, target))
            summed = rows.T @ weights[: len(rows), : len(columns)] @ columns
            return np.asarray(summed / rows.sum(0)[:, None])

        def maps(rows: Array) -> list[Array | None]:
            pair = (padded(side.ids.take(rows), self.device) for side in (source, target))
            weights = forced.attention_weights(self.networks, *pair)
            if weights is None:
                return [None] * len(rows)
            return list(map(in_words, weights.cpu().numpy(), rows))

        lengths = np.maximum(source.ids.lengths, target.ids.lengths)
        return self._by_row(maps, self._batches(lengths, 1))

    def joined_by(self, other: "NeuralTranslator") -> "NeuralTranslator":
        """The ensemble of both."""
        if (self.source_units, self.target_units) != (other.source_units, other.target_units):
            raise MtlabError(
                "The models of an ensemble must have the same vocabularies. "
                "Train them on the same text, with another --seed or --arch."
            )
        return replace(self, networks=self.networks + other.networks)

    @property
    def device(self) -> torch.device:
        return self.networks[0].output_bias.device

    def parts(self) -> Parts:
        (network,) = self.networks
        return {
            "sizes": asdict(network.sizes),
            **self.source_units.parts("source"),
            **self.target_units.parts("target"),
            "rare_words": self.rare.parts(),
            "weights": {
                name: values.cpu().numpy() for name, values in network.state_dict().items()
            },
        }

    @staticmethod
    def from_parts(
        architecture: type[SequenceModel], parts: Parts, device: str
    ) -> "NeuralTranslator":
        source, target = Units.from_parts(parts, "source"), Units.from_parts(parts, "target")
        sizes = Sizes(**parts["sizes"])
        if (sizes.source_vocab, sizes.target_vocab) != (len(source), len(target)):
            raise ValueError("the vocabularies do not fit the network")
        layers = sizes.embedding, sizes.hidden, sizes.maxout or 1
        if not all(0 < size < 1 << 20 for size in layers):
            raise ValueError("a size is out of range")
        NeuralSettings.check_saved(sizes.variant)
        if None in sizes.variant.values():
            raise ValueError("a setting is missing")
        with torch.device("meta"):  # nothing is allocated on the word of a manifest
            network = architecture(sizes)
        weights = {
            name: torch.tensor(checked_numbers(parts["weights"][name], *values.shape)).float()
            for name, values in network.state_dict().items()
        }
        network.load_state_dict(weights, assign=True)
        network.to(choose_device(device)).eval()
        rare = RareWords.from_parts(parts["rare_words"]) if "rare_words" in parts else RareWords()
        return NeuralTranslator([network], source, target, rare)

    def _allowed(self, sentences: Sequence[str]) -> Allowed:
        lists = self.rare.candidate_lists(sentences, self.target_units)
        candidates = None if lists is None else torch.from_numpy(lists).to(self.device)
        return Allowed(self.rare.unknown != "copy", candidates)

    def _batches(self, lengths: Array, width: int) -> list[Array]:
        scale = 1 if self.device.type == "cpu" else 8
        limits = (scale * limit // width for limit in (_HYPOTHESES_PER_BATCH, _TOKENS_PER_BATCH))
        return batches_by_length(lengths, *limits)

    def _by_row(
        self, work: Callable[[Array], Sequence[Result]], batches: list[Array]
    ) -> list[Result]:
        """On a CPU each thread takes whole batches, since one step is too little to share."""
        threads = torch.get_num_threads()
        workers = min(threads, len(batches)) if self.device.type == "cpu" else 1

        def with_its_share(rows: Array) -> Sequence[Result]:
            torch.set_num_threads(threads // workers)
            return work(rows)

        results: dict[int, Result] = {}
        try:
            with using_threads(workers), advice_on_memory("Lower --beam or --nbest."):
                for rows, own in zip(batches, parallel_map(with_its_share, batches), strict=True):
                    results.update(zip(rows.tolist(), own, strict=True))
        finally:
            torch.set_num_threads(threads)
        return [results[row] for row in range(len(results))]


def _membership(word_at: Array) -> Array:
    """[units, words]: 1 where the unit is part of the word."""
    return np.eye(word_at.max(initial=-1) + 1, dtype=np.float32)[word_at]
