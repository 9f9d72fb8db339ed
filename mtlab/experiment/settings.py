"""The settings of the word-based and phrase-based systems."""

from dataclasses import dataclass

FILE_SETTINGS = ("links", "mono", "lm")


@dataclass(frozen=True)
class WordSettings:
    aligner: str = "agree"
    order: int = 5
    distortion_limit: int | None = None  # None: chosen on the dev set
    tuner: str = "mira"
    mono: str | None = None  # a file of more target text, for the language model
    lm: str | None = None  # an ARPA file, in place of estimating one
    seed: int = 1


@dataclass(frozen=True)
class PhraseSettings(WordSettings):
    links: str | None = None  # a file of links for the training text, in place of the aligner
