"""Language models from tokenised text, and the scores they give."""

from dataclasses import dataclass
from pathlib import Path

from mtlab.core.errors import MtlabError
from mtlab.core.vocab import Vocab, split_tokens
from mtlab.lm.arpa import escape, read_arpa, write_arpa
from mtlab.lm.kneser_ney import estimate
from mtlab.lm.model import UNK, NgramModel
from mtlab.text.files import PathLike, TextSource, read_text

_KENLM_MAGIC = b"mmap lm "


@dataclass(frozen=True)
class TextScore:
    log_probs: list[float]  # base 10, one for each line
    tokens: int  # with one sentence end for each line
    unknown: int

    @property
    def perplexity(self) -> float:
        return float(10 ** (-sum(self.log_probs) / self.tokens))


def train_lm(
    text: TextSource, output: PathLike | None = None, *, order: int = 5, encoding: str = "utf-8"
) -> NgramModel:
    """Estimate a modified Kneser-Ney model, and write it as an ARPA file if `output` is given."""
    model = estimate(*Vocab.build(_sentences(text, encoding)), order)
    if output is not None:
        write_arpa(model, output)
    return model


def score_lm(
    model: NgramModel | PathLike, text: TextSource, *, encoding: str = "utf-8"
) -> TextScore:
    """Score each line that is not blank. `model` may be an ARPA file or a KenLM binary file."""
    lines = _sentences(text, encoding)
    if not isinstance(model, NgramModel):
        if _is_kenlm_binary(Path(model)):
            return _score_with_kenlm(model, lines)
        model = read_arpa(model)
    vocab, sentences = Vocab.build(lines)
    sentences = sentences.mapped(model.word_ids(vocab))
    unknown = int((sentences.values == UNK).sum())
    return TextScore(model.score(sentences).tolist(), len(sentences.values) + len(lines), unknown)


def _sentences(text: TextSource, encoding: str) -> list[str]:
    name, lines = read_text(text, encoding)
    sentences = [line for line in lines if line.strip(" \t")]
    if not sentences:
        raise MtlabError(f"{name} holds no sentences.")
    return sentences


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
