"""Word alignment of a user's text, in one call."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from pathlib import Path

import numpy as np

from mtlab.align.aligner import Aligner, Confidence, Linker
from mtlab.align.training import AlignSettings, Iteration, train_aligner
from mtlab.core import progress, store
from mtlab.core.bitext import Bitext
from mtlab.core.drawing import grid_html, link_weights
from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.core.numbering import number_columns
from mtlab.text.corpus import note_empty_pairs
from mtlab.text.files import PathLike, TextSource, in_step, split_pairs, stream
from mtlab.text.scripts import is_unsegmented_japanese
from mtlab.text.tokenizers import tokenize

MAX_TOKENS = 2000
_LINES_TO_JUDGE = 2000
_PAIRS_DRAWN = 3
KIND = "aligner"


@dataclass(frozen=True)
class Alignment:
    """`links.pair(n)` lists one pair's links, and `links.lines()` gives the lines of a file."""

    bitext: Bitext  # the tokens that the links count, in their own case
    links: Links
    linker: Linker

    @cached_property
    def confidence(self) -> Confidence:
        return self.linker.confidence(self.links)

    def _repr_html_(self) -> str:
        """The first few pairs."""
        grids = []
        for number in range(min(self.bitext.n_pairs, _PAIRS_DRAWN)):
            source, target = self.bitext.words(number)
            weights = link_weights(source, target, self.links.pair(number))
            grids.append(grid_html(source, target, weights, f"Line {number + 1}"))
        return "".join(grids)

    def save_model(self, folder: PathLike, force: bool = False) -> None:
        aligner = self.linker.aligner
        recipe = store.digest(aligner.parts())
        if not store.is_current(Path(folder), recipe, force):
            manifest = store.Manifest(KIND, recipe, {"model": aligner.model})
            store.save(Path(folder), manifest, aligner.parts())


def align_words(
    source: TextSource | Bitext,
    target: TextSource | None = None,
    *,
    model: str | Aligner = "agree",
    symmetrize: str | None = None,
    keep_case: bool = False,
    iterations: Mapping[str, int] | None = None,
    watch: Callable[[Iteration], None] | None = None,
) -> Alignment:
    """Train the named model on a text and link its words, or link them with a loaded model."""
    bitext = source if isinstance(source, Bitext) else read_bitext(source, target)
    if isinstance(model, Aligner):
        linker = model.prepare(bitext)
    else:
        linker = train_aligner(bitext, AlignSettings(model, keep_case, iterations or {}), watch)
    return Alignment(bitext, linker.links(symmetrize), linker)


def load_aligner(folder: PathLike) -> Aligner:
    """Open what `Alignment.save_model` wrote, to give to `align_words` as its `model`."""
    manifest, parts = store.load(Path(folder))
    if manifest.kind != KIND:
        raise MtlabError(f"{folder} is not an alignment model. Make one with align --save.")
    with store.checking(Path(folder)):
        return Aligner.from_parts(parts)


def read_bitext(
    source: TextSource, target: TextSource | None = None, encoding: str = "utf-8"
) -> Bitext:
    """The text's own tokens, from two sides or from one `source ||| target` or tabbed text."""
    streams = [stream(source, encoding, "the source")]
    if target is not None:
        streams.append(stream(target, encoding, "the target"))
    blocks = split_pairs(streams[0]) if target is None else in_step(*streams)
    name = streams[0].name
    (source_vocab, sources), (target_vocab, targets) = number_columns(
        _segmented(blocks, (name, streams[-1].name)), 2
    )
    lengths = np.array([sources.lengths, targets.lengths])
    if len(too_long := np.flatnonzero(lengths.max(axis=0) > MAX_TOKENS)):
        raise MtlabError(
            f"{name}, line {too_long[0] + 1}: this pair has {lengths[:, too_long[0]].max():,} "
            f"tokens on one side, and the limit is {MAX_TOKENS:,}. Split it into sentences."
        )
    if not lengths.all(axis=0).any():
        raise MtlabError(f"{name} holds no sentence pairs.")
    note_empty_pairs(np.flatnonzero(~lengths.all(axis=0)).tolist(), name, "left without links")
    return Bitext(sources, targets, source_vocab, target_vocab)


def _segmented(
    blocks: Iterator[list[list[str]]], names: Sequence[str]
) -> Iterator[list[list[str]]]:
    """Each side is judged by its first lines, however a pipe may cut them into blocks."""
    head: list[list[str]] = [[], []]
    for block in blocks:
        head = [own + more for own, more in zip(head, block, strict=True)]
        if len(head[0]) >= _LINES_TO_JUDGE:
            break
    is_raw = [is_unsegmented_japanese(lines[:_LINES_TO_JUDGE]) for lines in head]
    for name in compress(names, is_raw):
        progress.note(
            f"{name} is unspaced Japanese, so it is segmented first. "
            "`mtlab tokenize --lang ja` prints the tokens that the links count."
        )
    for block in chain([head], blocks):
        yield [tokenize(own, "ja") if raw else own for own, raw in zip(block, is_raw, strict=True)]
