"""Which language a column's header, a file's name or a text itself points to."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import babel
from babel.core import get_global

from mtlab.text.scripts import primary_language, sample_of, unspaced_language

_ROLES = (
    {"source", "src", "original", "原文"},
    {"target", "trg", "tgt", "translation", "訳文", "翻訳"},
)
_FILLERS = {"text", "sentence", "sentences", "segment", "lang", "language"}
_COMMON_ENGLISH = {"the", "of", "and", "is", "you", "that", "with", "it", "this", "are", "he"}


def code_of(tag: str) -> str:
    """`de` for `DE`, `de-AT`, `deu` and `ger`."""
    language = primary_language(tag)
    return primary_language(str(get_global("language_aliases").get(language, language)))


def side_named(label: str, languages: tuple[str, str]) -> int | None:
    """0 or 1 for labels such as `ja`, `ja-JP`, `Japanese (source)`, `日本語` or `target text`."""
    words = _words(label)
    if not words or len(label) > 40:
        return None
    for side, own in enumerate(languages):
        if words == _words(own):  # zh_CN against zh_TW
            return side
    is_tag = re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,4})*", label.strip())
    telling = [word for word in words if word not in _FILLERS.union(*_ROLES)]
    named = {language_named(word, languages) for word in (telling[:1] if is_tag else telling)}
    if len(named - {None}) == 1 and (None not in named or "(" in label):
        sides = [side for side, own in enumerate(languages) if code_of(own) in named]
        return sides[0] if len(sides) == 1 else None
    roles = [side for side, role in enumerate(_ROLES) if role & set(words)]
    return roles[0] if len(roles) == 1 and not telling else None


def language_named(word: str, languages: tuple[str, str]) -> str | None:
    """The code for one of the pair's codes, or for any language's name in English or in theirs."""
    if code_of(word) in map(code_of, languages):
        return code_of(word)
    return _names(*map(code_of, languages)).get(word.strip().casefold())


def looks_swapped(source: Sequence[str], target: Sequence[str], languages: tuple[str, str]) -> bool:
    """Told by script for Japanese and Chinese, and by common words for English."""
    codes = list(map(code_of, languages))
    scripts = [unspaced_language(source), unspaced_language(target)]
    if scripts[0] != scripts[1] and any(script in codes for script in scripts):
        return all(script != code for script, code in zip(scripts, codes, strict=True))
    if codes.count("en") != 1:
        return False
    counts = [
        sum(word in _COMMON_ENGLISH for line in sample_of(side) for word in line.lower().split())
        for side in (source, target)
    ]
    return counts[1 - codes.index("en")] > 10 * counts[codes.index("en")] + 5


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", label).casefold())


@cache
def _names(*codes: str) -> dict[str, str]:
    locales = [babel.Locale(code) for code in (*codes, "en") if babel.localedata.exists(code)]
    names = {name.casefold(): code for own in locales for code, name in own.languages.items()}
    return names | {"和文": "ja", "英文": "en"}
