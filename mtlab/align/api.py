"""Word alignment of a user's text, in one call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mtlab.align.aligner import Aligner, Confidence, Linker
from mtlab.align.training import AlignSettings, Iteration, train_aligner
from mtlab.core import progress, store
from mtlab.core.bitext import Bitext
from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.text.corpus import note_empty_pairs
from mtlab.text.files import PathLike, Text, TextSource, read_pairs
from mtlab.text.scripts import is_unsegmented_japanese
from mtlab.text.tokenizers import tokenize

MAX_TOKENS = 2000
KIND = "aligner"


@dataclass(frozen=True)
class Alignment:
    bitext: Bitext  # the tokens that the links count, in their own case
    links: Links
    linker: Linker

    @cached_property
    def confidence(self) -> Confidence:
        return self.linker.confidence(self.links)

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
    manifest, parts = store.load(Path(folder))
    if manifest.kind != KIND:
        raise MtlabError(f"{folder} is not an alignment model. Make one with align --save.")
    with store.checking(Path(folder)):
        return Aligner.from_parts(parts)


def read_bitext(
    source: TextSource, target: TextSource | None = None, encoding: str = "utf-8"
) -> Bitext:
    """The text's own tokens, from two sides or from one `source ||| target` or tabbed text."""
    texts = read_pairs(source, target, encoding)
    bitext = Bitext.of(*map(_segmented, texts))
    refuse_long_pairs(bitext, texts[0].name)
    is_whole = (bitext.source.lengths > 0) & (bitext.target.lengths > 0)
    if not is_whole.any():
        raise MtlabError(f"{texts[0].name} holds no sentence pairs.")
    note_empty_pairs(np.flatnonzero(~is_whole).tolist(), texts[0].name, "left without links")
    return bitext


def refuse_long_pairs(bitext: Bitext, name: str) -> None:
    lengths = np.maximum(bitext.source.lengths, bitext.target.lengths)
    if len(too_long := np.flatnonzero(lengths > MAX_TOKENS)):
        raise MtlabError(
            f"{name}, line {too_long[0] + 1}: this pair has {lengths[too_long[0]]:,} tokens on one "
            f"side, and the limit is {MAX_TOKENS:,}. Split it into sentences."
        )


def _segmented(text: Text) -> list[str]:
    if not is_unsegmented_japanese(text.lines):
        return text.lines
    progress.note(
        f"{text.name} is unspaced Japanese, so it is segmented first. "
        "`mtlab tokenize --lang ja` prints the tokens that the links count."
    )
    return tokenize(text.lines, "ja")
