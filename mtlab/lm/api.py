"""Language models from tokenised text, and the scores they give."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.numbering import number_blocks, number_words
from mtlab.core.ragged import Ragged
from mtlab.core.vocab import split_tokens
from mtlab.lm.arpa import escape, read_arpa, write_arpa
from mtlab.lm.kneser_ney import estimate
from mtlab.lm.lookup import Lookup
from mtlab.lm.model import UNK, NgramModel
from mtlab.text.files import PathLike, Text, TextSource, read_text, stream

_KENLM_MAGIC = b"mmap lm "


@dataclass(frozen=True)
class TextScore:
    log_probs: list[float | None]  # base 10, one for each line; None for a blank one
    tokens: int  # with one sentence end for each line
    unknown: int

    @property
    def perplexity(self) -> float:
        return float(10 ** (-sum(filter(None, self.log_probs)) / self.tokens))


class Network(Protocol):
    """A neural language model."""

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> list[float]: ...

    def knows(self, word: str) -> bool: ...


def sentences_of(text: Text) -> list[str]:
    lines = [line for line in text.lines if line.strip(" \t")]
    if not lines:
        raise MtlabError(f"{text.name} holds no sentences.")
    return lines


def train_lm(
    text: TextSource,
    output: PathLike | None = None,
    *,
    order: int = 5,
    prune: Sequence[int] = (0,),
    encoding: str = "utf-8",
) -> NgramModel:
    """Estimate a modified Kneser-Ney model, and write it as an ARPA file if `output` is given."""
    name, blocks = stream(text, encoding)
    vocab, (words, offsets) = number_blocks(blocks)
    if len(words) == 0:
        raise MtlabError(f"{name} holds no sentences.")
    without_blanks = Ragged(words, offsets[np.diff(offsets, prepend=-1) > 0])
    model = estimate(vocab, without_blanks, order, prune)
    if output is not None:
        write_arpa(model, output)
    return model


def score_lm(
    model: NgramModel | Network | PathLike, text: TextSource, *, encoding: str = "utf-8"
) -> TextScore:
    """Perplexity and line scores under a trained model, an ARPA file or a KenLM binary file."""
    whole = read_text(text, encoding)
    lines = sentences_of(whole)
    if isinstance(model, NgramModel):
        score = _score(model, lines)
    elif not isinstance(model, str | os.PathLike):
        score = _score_with_network(model, lines)
    elif _is_kenlm_binary(Path(model)):
        score = _score_with_kenlm(model, lines)
    else:
        score = _score(read_arpa(model), lines)
    values = iter(score.log_probs)
    return replace(score, log_probs=[next(values) if s.strip(" \t") else None for s in whole.lines])


def _score(model: NgramModel, lines: list[str]) -> TextScore:
    vocab, sentences = number_words(lines)
    sentences = sentences.mapped(model.word_ids(vocab))
    unknown = int((sentences.values == UNK).sum())
    return TextScore(
        Lookup.of(model).score(sentences).tolist(), len(sentences.values) + len(lines), unknown
    )


def _score_with_network(model: Network, lines: list[str]) -> TextScore:
    words = [word for line in lines for word in split_tokens(line)]
    log_probs: list[float | None] = [own / math.log(10) for own in model.score(lines, lines)]
    return TextScore(log_probs, len(words) + len(lines), sum(not model.knows(w) for w in words))


def _is_kenlm_binary(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_KENLM_MAGIC)) == _KENLM_MAGIC


def _score_with_kenlm(path: PathLike, lines: list[str]) -> TextScore:
    try:
        import kenlm
    except ImportError:
        raise MtlabError(f"{path} is a KenLM binary. To read it, run: pip install kenlm") from None
    model = kenlm.Model(str(path))
    rows = [list(model.full_scores(" ".join(map(escape, split_tokens(line))))) for line in lines]
    return TextScore(
        [sum(log_prob for log_prob, _, _ in row) for row in rows],
        sum(map(len, rows)),
        sum(is_unknown for row in rows for _, _, is_unknown in row),
    )
