"""Model 4, a language model and a search, as a `Translator`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtlab.core.links import Link
from mtlab.core.ragged import Array, Ragged, offsets_of
from mtlab.core.store import Parts
from mtlab.core.translator import Phrase
from mtlab.decode.loglinear import LogLinear
from mtlab.decode.nbest import NBest
from mtlab.decode.stacks import Limits
from mtlab.word.channel import LOWEST, NULL, Channel
from mtlab.word.greedy import greedy_search
from mtlab.word.scoring import FEATURES, Sentence, features_of
from mtlab.word.stack import stack_search


@dataclass(frozen=True, kw_only=True)
class WordDecoder(LogLinear):
    """In its n-best lists, the steps of a translation are its alignment."""

    channel: Channel
    method: str = "stack"  # or greedy

    @property
    def places(self) -> dict[str, slice]:
        return {name: slice(place, place + 1) for place, name in enumerate(FEATURES)}

    @property
    def score_names(self) -> list[str]:
        return ["t(f|e)", "n(1|e)"]

    def look_up(self, tokens: Sequence[str]) -> list[tuple[str, list[float]]]:
        """A word's translations with t(f | e) and n(1 | e), then NULL as "" with p1."""
        if len(tokens) != 1:
            return []
        channel, (f,) = self.channel, self.source_vocab.lookup(tokens)
        entries = [
            (self.target_vocab.words[e], [log_t, channel.log_n[e, 1]])
            for e, log_t in zip(channel.translations[f], channel.log_t[f], strict=True)
            if e != NULL
        ]
        if channel.log_t_null[f] > LOWEST + 1:
            entries.append(("", [channel.log_t_null[f], channel.null_odds[1]]))
        return [(word, np.exp(scores).tolist()) for word, scores in entries]

    def parts(self) -> Parts:
        return {**super().parts(), "channel": self.channel._asdict(), "search": self.method}

    @staticmethod
    def from_parts(parts: Parts) -> "WordDecoder":
        shared = LogLinear.shared_from_parts(parts)
        sizes = len(shared["source_vocab"]), len(shared["target_vocab"])
        channel = Channel.from_parts(parts["channel"], *sizes)
        decoder = WordDecoder(
            **shared, weights=np.zeros(len(FEATURES)), channel=channel, method=parts["search"]
        )
        return decoder.with_saved_weights(parts)

    def _translate(self, source: Array, copies: Array, nbest: int, limits: Limits) -> NBest:
        sentence = Sentence.of(self.channel, self.lm, self.weights, source, copies)
        if self.method == "greedy":
            words, alignments = greedy_search(sentence, limits.distortion, nbest)
        else:
            (words, *_), alignments = stack_search(sentence, limits, nbest)
        features = features_of(sentence, words, alignments)
        steps = Ragged(alignments.ravel(), offsets_of([len(source)] * len(alignments)))
        return NBest(words, steps, features, features @ self.weights)

    def _derivation(
        self, source: list[str], words: list[str], steps: Array
    ) -> tuple[list[Link], list[Phrase]]:
        """A zero-fertility word is shown with the word after it. Words from NULL come last."""
        a, phrases, first = steps.tolist(), [], 0
        linked = sorted(set(a) - {NULL})
        for i in linked:
            cept = [j for j, own in enumerate(a) if own == i]
            end = len(words) if i == linked[-1] else i + 1
            sides = " ".join(source[j] for j in cept), " ".join(words[first:end])
            phrases.append(Phrase(cept[0], cept[-1] + 1, *sides))
            first = end
        phrases += [Phrase(j, j + 1, source[j], "") for j, i in enumerate(a) if i == NULL]
        return [(j, i) for j, i in enumerate(a) if i != NULL], phrases
