"""The tokens that BLEU counts: sacreBLEU's."""

from collections.abc import Sequence
from functools import cache

from mtlab.core.errors import MtlabError, check_choice
from mtlab.text.scripts import primary_language, unspaced_language

TOKENIZERS = ("13a", "none", "char", "intl", "zh", "ja-mecab", "ko-mecab")


def default_tokenizer(language: str | None, lines: Sequence[str]) -> str:
    language = primary_language(language) if language else unspaced_language(lines)
    return {"ja": "char", "zh": "zh"}.get(language or "", "13a")


class Tokens:
    def __init__(self, name: str, lowercase: bool = False) -> None:
        from sacrebleu.metrics.bleu import BLEU

        check_choice("tokeniser", name, TOKENIZERS)
        try:
            self._metric = BLEU(lowercase=lowercase, tokenize=name)
        except RuntimeError:
            extra = f"pip install 'sacrebleu[{name[:2]}]'"
            raise MtlabError(f"--tokenize {name} needs MeCab. Run: {extra}") from None
        self.name, self.lowercase = name, lowercase
        self.unit = "characters" if name in ("char", "zh") else "words"
        self._word = cache(lambda word: word if word.isalnum() else self._split(word))

    def __call__(self, lines: Sequence[str]) -> list[str]:
        """Each line's tokens, with spaces between them."""
        lines = [line.lower() for line in lines] if self.lowercase else lines
        if self.name == "13a":  # its rules never look past a space, so each word is split once
            return [" ".join(map(self._word, line.rstrip().split(" "))) for line in lines]
        return [self._split(line.rstrip()) for line in lines]

    def signature(self, n_references: int) -> str:
        self._metric.num_refs = n_references
        return str(self._metric.get_signature())

    def _split(self, text: str) -> str:
        return " ".join(self._metric.tokenizer(text).split())
