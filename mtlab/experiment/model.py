"""A whole model: raw text in, text in the style of the training target out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.core import progress, store
from mtlab.core.errors import MtlabError
from mtlab.core.ragged import Array
from mtlab.core.translator import Hypothesis, PairScorer, Translator
from mtlab.core.vocab import split_tokens
from mtlab.experiment.systems import SYSTEMS
from mtlab.report.traces import Trace
from mtlab.text.files import PathLike, TextSource, read_parallel, read_text, stream
from mtlab.text.style import Style

MAX_PIECE_TOKENS = 100
MAX_SCORED_TOKENS = 400
_GOOD_CUTS = ({".", "!", "?", "。"}, {",", ";", ":", "、"})


@dataclass(frozen=True)
class Model:
    """What `train` and `load` return."""

    translator: Translator
    source_style: Style
    target_style: Style
    facts: dict[str, Any]  # settings, dev BLEU, training time

    def translate(self, text: TextSource, beam: int | None = None) -> list[str]:
        """One line out for each line in. Blank lines stay blank."""
        return [options[0].text for options in self.nbest(text, 1, beam)]

    def nbest(
        self, text: TextSource, count: int, beam: int | None = None
    ) -> list[list[Hypothesis]]:
        """Up to `count` translations of each line, best first. Long lines go in pieces."""
        results = []
        for pieces, lists in self._search(text, count, beam):
            joined = (
                _joined([options[min(rank, len(options) - 1)] for options in lists], pieces)
                for rank in range(max(map(len, lists), default=1))
            )
            results.append([replace(h, text=self.target_style.to_text(h.text)) for h in joined])
        return results

    def trace(self, text: TextSource, beam: int | None = None) -> list[Trace]:
        """Each line's best translation, with its tokens, links, phrases and attention."""
        lines = [
            (pieces, [own[0] for own in lists]) for pieces, lists in self._search(text, 1, beam)
        ]
        sources = [" ".join(piece) for pieces, _ in lines for piece in pieces]
        targets = [part.text for _, parts in lines for part in parts]
        scorer = self.translator
        maps = iter(scorer.attention(sources, targets) if isinstance(scorer, PairScorer) else [])
        traces = []
        for pieces, parts in lines:
            best, attention = _joined(parts, pieces), _diagonal(list(islice(maps, len(pieces))))
            tokens = [token for piece in pieces for token in piece], split_tokens(best.text)
            output = self.target_style.to_text(best.text)
            traces.append(
                Trace(
                    output, best.score, *tokens, best.links, best.phrases, attention, best.examples
                )
            )
        return traces

    def score(self, source: TextSource, target: TextSource) -> list[float]:
        """The natural logarithm of each target line's probability, given its source line."""
        if not isinstance(self.translator, PairScorer):
            raise MtlabError("Scoring given pairs needs a neural model.")
        texts = read_parallel(stream(source, role="the source"), stream(target, role="the target"))
        sources = self.source_style.to_tokens(texts[0].lines)
        targets = self.target_style.to_tokens(texts[1].lines)
        return self.translator.score(within_limit(sources), within_limit(targets))

    def parts(self) -> store.Parts:
        styles = {"source_style": self.source_style, "target_style": self.target_style}
        return {**self.translator.parts(), **{name: s.parts() for name, s in styles.items()}}

    def _search(
        self, text: TextSource, count: int, beam: int | None
    ) -> list[tuple[list[list[str]], list[list[Hypothesis]]]]:
        """For each line: its pieces as tokens, and the translations of each piece."""
        lines = self.source_style.to_tokens(read_text(text).lines)
        pieces = [_pieces(split_tokens(line)) if line.strip() else [] for line in lines]
        sentences = [" ".join(piece) for own in pieces for piece in own]
        found = iter(self.translator.search(sentences, count, beam) if sentences else [])
        return [(own, list(islice(found, len(own)))) for own in pieces]


def load(folder: PathLike, device: str = "auto", ensemble: Sequence[PathLike] = ()) -> Model:
    """Open a model folder, or a `moses.ini`, whose tokens go in and out as they are.

    `ensemble` names further neural models, whose probabilities are averaged with this one's.
    """
    if ensemble:
        from mtlab.experiment import neural

        members = [load(member, device) for member in (folder, *ensemble)]
        return replace(members[0], translator=neural.ensemble([m.translator for m in members]))
    if Path(folder).is_file():
        from mtlab.decode.moses import read_moses

        return Model(read_moses(Path(folder)), Style(), Style(), {})
    manifest, parts = store.load(Path(folder))
    if manifest.kind not in SYSTEMS:
        raise MtlabError(f"{folder} is not a translation model: its kind is {manifest.kind}.")
    if manifest.is_unfinished:
        progress.note(f"The training of {folder} was interrupted. Its command would finish it.")
    trainer = SYSTEMS[manifest.kind].trainer
    with store.checking(Path(folder)):
        source, target = (Style.from_parts(parts[f"{side}_style"]) for side in ("source", "target"))
        return Model(trainer.load(manifest.kind, parts, device), source, target, manifest.facts)


def within_limit(lines: list[str]) -> list[str]:
    for line in lines:
        if line.count(" ") >= MAX_SCORED_TOKENS:
            raise MtlabError(
                f"The line that starts {line[:30]!r} is past the limit of "
                f"{MAX_SCORED_TOKENS:,} tokens. Split it into sentences."
            )
    return lines


def _pieces(tokens: list[str]) -> list[list[str]]:
    """Cut after a sentence if possible, else after a clause, else anywhere."""
    pieces, start = [], 0
    while len(tokens) - start > MAX_PIECE_TOKENS:
        ends = range(start + MAX_PIECE_TOKENS, start + MAX_PIECE_TOKENS // 10, -1)
        end = next((e for marks in _GOOD_CUTS for e in ends if tokens[e - 1] in marks), ends[0])
        pieces.append(tokens[start:end])
        start = end
    return [*pieces, tokens[start:]]


def _joined(parts: Sequence[Hypothesis], pieces: list[list[str]]) -> Hypothesis:
    if len(parts) == 1:
        return parts[0]
    words: list[str] = []
    links, phrases, read = [], [], 0
    for part, piece in zip(parts, pieces, strict=True):
        links += [(read + source, len(words) + target) for source, target in part.links]
        phrases += [p._replace(start=read + p.start, end=read + p.end) for p in part.phrases]
        words += split_tokens(part.text)
        read += len(piece)
    features = {
        name: tuple(map(sum, zip(*(part.features[name] for part in parts), strict=True)))
        for name in (parts[0].features if parts else ())
    }
    score, examples = sum(p.score for p in parts), tuple(e for p in parts for e in p.examples)
    return Hypothesis(" ".join(words), score, features, tuple(links), tuple(phrases), examples)


def _diagonal(maps: Sequence[Array | None]) -> Array | None:
    """The attention of a whole line, from that of its pieces."""
    blocks = [block for block in maps if block is not None]
    if not blocks:
        return None
    corners = np.cumsum([(0, 0), *(block.shape for block in blocks)], axis=0)
    whole = np.zeros(corners[-1], np.float32)
    for block, (top, left), (bottom, right) in zip(blocks, corners, corners[1:], strict=False):
        whole[top:bottom, left:right] = block
    return whole
