"""Rewriting an example's translation where the input differs from the example's source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mtlab.core.bitext import Bitext
from mtlab.core.checks import checked_numbers, checked_ragged, checked_shape, checked_words
from mtlab.core.links import Link, Links
from mtlab.core.store import Parts
from mtlab.core.threads import chunks, parallel_map
from mtlab.core.translator import Hypothesis, Phrase
from mtlab.core.vocab import Vocab, split_tokens
from mtlab.example.fragments import Fragment, Memory
from mtlab.example.matching import ABSENT, Match, nearest
from mtlab.example.thesaurus import SIZE

DEFAULT_BEAM = 20  # examples tried
_LONGEST_STORED = 1000
_SENTENCES_PER_JOB = 50


class _Draft(NamedTuple):
    """By position in the example's translation."""

    match: Match
    pieces: dict[int, list[Fragment]]  # that go before it
    kept: dict[int, tuple[str, list[int]]]  # its word, and the input positions that it links to

    def text(self) -> str:
        words: list[str] = []
        for place in sorted({*self.pieces, *self.kept}):
            words += [word for piece in self.pieces.get(place, ()) for word in piece.words]
            words += self.kept[place][:1] if place in self.kept else ()
        return " ".join(words)

    def mirrored(self) -> "_Draft":
        """The fragments of a change may be wanted last to first, as from Japanese to English."""
        return self._replace(pieces={place: own[::-1] for place, own in self.pieces.items()})


@dataclass(frozen=True)
class Analogist:
    memory: Memory
    adapts: bool = True  # or gives the nearest example's translation as it is

    def search(
        self, sentences: Sequence[str], nbest: int, beam: int | None
    ) -> list[list[Hypothesis]]:
        def translate(span: tuple[int, int]) -> list[list[Hypothesis]]:
            lines = sentences[slice(*span)]
            return [self._translate(split_tokens(line), nbest, beam) for line in lines]

        jobs = parallel_map(translate, chunks(len(sentences), _SENTENCES_PER_JOB))
        return [options for job in jobs for options in job]

    def parts(self) -> Parts:
        bitext, links = self.memory.bitext, self.memory.links
        return {
            "source": bitext.source._asdict(),
            "target": bitext.target._asdict(),
            "source_words": bitext.source_vocab.words,
            "target_words": bitext.target_vocab.words,
            "links": links._asdict(),
            "vectors": self.memory.index.vectors,
            "adapts": self.adapts,
        }

    @staticmethod
    def from_parts(parts: Parts) -> "Analogist":
        vocabs = [Vocab(checked_words(parts[f"{side}_words"])) for side in ("source", "target")]
        source = checked_ragged(parts["source"], len(vocabs[0]), _LONGEST_STORED)
        target = checked_ragged(parts["target"], len(vocabs[1]), _LONGEST_STORED)
        bitext, links = Bitext(source, target, *vocabs), Links(**parts["links"])
        is_even = 0 < source.n_rows == target.n_rows == links.n_pairs
        if not is_even or bitext.first_stray_link(links) is not None:
            raise ValueError("the examples do not fit their links")
        shape = len(vocabs[0]) + 1, SIZE
        vectors = checked_numbers(checked_shape(parts["vectors"], np.float32, *shape), *shape)
        return Analogist(Memory(bitext, links, vectors), parts["adapts"])

    def _translate(self, words: list[str], nbest: int, beam: int | None) -> list[Hypothesis]:
        """The nearest examples are adapted, and the results ranked by distance plus friction."""
        memory, drafts = self.memory, dict[str, _Draft]()
        ids = memory.bitext.source_vocab.lookup(words)
        for match in nearest(memory.index, ids, max(beam or DEFAULT_BEAM, 10 * nbest)):
            draft = self._adapted(words, match)
            for own in (draft, draft.mirrored()):
                drafts.setdefault(own.text(), own)
        frictions = memory.friction.of(memory.bitext.target_vocab.encode(list(drafts))).tolist()
        options = zip(drafts.values(), frictions, strict=True)
        ranked = sorted(options, key=lambda option: option[0].match.distance + option[1])
        return [self._written(words, *option) for option in ranked[:nbest]]

    def _adapted(self, words: list[str], match: Match) -> _Draft:
        source, target = self.memory.bitext.words(match.example)
        links = self.memory.links.pair(match.example)
        same = {k: j for j, k in enumerate(match.partners) if k != ABSENT and source[k] == words[j]}
        kept: dict[int, list[int]] = {i: [] for i in range(len(target))}
        for k, i in links:
            kept[i] += [same[k]] if k in same else []
        pieces: dict[int, list[Fragment]] = {}
        for new, old in _changes(same, match.partners, len(source)) if self.adapts else ():
            places = [i for k, i in links if k in old and not kept.get(i)]
            for i in places:
                kept.pop(i, None)
            place = min(places) if places else _place_beside(old, links)
            pieces.setdefault(place, []).extend(self.memory.fragments(words, new.start, new.stop))
        return _Draft(match, pieces, {i: (target[i], own) for i, own in kept.items()})

    def _written(self, words: list[str], draft: _Draft, friction: float) -> Hypothesis:
        match, pieces, kept = draft
        output: list[str] = []
        links, phrases, used = list[Link](), [], [match.example]
        for place in sorted({*pieces, *kept}):
            for start, end, own, example in pieces.get(place, ()):
                links += [(j, len(output) + k) for j in range(start, end) for k in range(len(own))]
                phrases.append(Phrase(start, end, " ".join(words[start:end]), " ".join(own)))
                used += [example] if own and example is not None else []
                output += own
            if place in kept:
                links += [(j, len(output)) for j in kept[place][1]]
                output.append(kept[place][0])
        examples = tuple(map(self.memory.example, dict.fromkeys(used)))
        features = {"Distance0": (0 - match.distance,), "Friction0": (0 - friction,)}
        text, score = " ".join(output), 0 - match.distance - friction
        return Hypothesis(text, score, features, tuple(sorted(links)), tuple(phrases), examples)


def _changes(
    same: dict[int, int], partners: list[int], length: int
) -> Iterator[tuple[range, range]]:
    """The spans of the input and of the example that lie between the words that they share."""
    anchors = [(-1, -1), *same.items(), (length, len(partners))]
    for (k, j), (next_k, next_j) in pairwise(anchors):
        new, old = range(j + 1, next_j), range(k + 1, next_k)
        if len(new) == len(old):  # word for word, so that each takes its own place
            yield from ((range(a, a + 1), range(b, b + 1)) for a, b in zip(new, old, strict=True))
        else:
            yield new, old


def _place_beside(old: range, links: list[Link]) -> int:
    """Where nothing is replaced, new words go before the translation of the next linked word."""
    following = [link for link in links if link[0] >= old.stop]
    return min(following)[1] if following else max((i + 1 for _, i in links), default=0)
