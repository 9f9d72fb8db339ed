"""Which writing system a text uses."""

from collections.abc import Sequence

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\u3000-\u303f・"
"""The body of a character class: scripts and punctuation that take no spaces."""

_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_HAN = regex.compile(r"\p{Han}")
_LETTER = regex.compile(r"\p{L}")
_SAMPLE_LINES = 2000


def primary_language(code: str) -> str:
    """`ja` for `ja`, `JA`, `ja_JP` and `jpn`."""
    language = code.lower().replace("_", "-").partition("-")[0]
    return {"jp": "ja", "jpn": "ja", "zho": "zh", "cmn": "zh", "eng": "en"}.get(language, language)


def sample_of(lines: Sequence[str]) -> Sequence[str]:
    """Lines spread evenly over the whole text."""
    return lines[:: len(lines) // _SAMPLE_LINES + 1]


def unspaced_language(lines: Sequence[str]) -> str | None:
    """`ja` or `zh` if the text is mainly in that script."""
    text = "".join(sample_of(lines))
    kana, han = len(_KANA.findall(text)), len(_HAN.findall(text))
    # One such character says about as much as three letters do.
    if kana + han == 0 or 4 * (kana + han) < len(_LETTER.findall(text)):
        return None
    return "ja" if 20 * kana > han else "zh"


def is_unsegmented_japanese(lines: Sequence[str]) -> bool:
    """Japanese words average under two characters; unsegmented runs are whole sentences."""
    if unspaced_language(lines) != "ja":
        return False
    filled = [line.strip() for line in sample_of(lines) if line.strip()]
    runs = [run for line in filled for run in line.split()]
    return sum(map(len, runs)) > 4 * len(runs)
