"""A trained neural language model, whose perplexity compares with an n-gram model's.

Both are distributions over the training text's words, the sentence end and one unknown word. The
words that the network leaves out of its shortlist share UNK's probability evenly with that one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mtlab.core.checks import checked_words
from mtlab.core.store import Parts
from mtlab.core.vocab import Vocab, split_tokens
from mtlab.neural.model import SequenceModel
from mtlab.neural.translator import NeuralTranslator


@dataclass(frozen=True)
class NeuralLM:
    network: NeuralTranslator
    rare: Vocab

    @staticmethod
    def of(network: NeuralTranslator, training_lines: Sequence[str]) -> "NeuralLM":
        known = network.target_units.vocab
        every = known.extended(word for line in training_lines for word in split_tokens(line))
        return NeuralLM(network, Vocab(every.words[len(known) :]))

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> list[float]:
        """The natural logarithm of each target's probability. The sources play no part."""
        known, share = self.network.target_units.vocab.ids, math.log(len(self.rare) + 1)
        scores = self.network.score([""] * len(targets), targets)
        return [
            score - share * sum(word not in known for word in split_tokens(line))
            for score, line in zip(scores, targets, strict=True)
        ]

    def knows(self, word: str) -> bool:
        return word in self.network.target_units.vocab.ids or word in self.rare.ids

    def parts(self) -> Parts:
        return {**self.network.parts(), "words_left_out": self.rare.words}

    @staticmethod
    def from_parts(architecture: type[SequenceModel], parts: Parts, device: str) -> "NeuralLM":
        network = NeuralTranslator.from_parts(architecture, parts, device)
        return NeuralLM(network, Vocab(checked_words(parts["words_left_out"])))
