"""Files of one language whose sentences carry numbers: WPT and SGML.

SGML is rarely valid XML, and its sentences hold bare < and &. So its tags are matched as text.
"""

import html
import re

from mtlab.core.errors import MtlabError
from mtlab.text.files import Text

WPT_LANGUAGES = {"e": "en", "f": "fr"}  # by the ending of a file's name
_WPT_LINE = re.compile(r"<s snum=(\d+)>(.*)</s>\s*")
_SGML_TAG = re.compile(r"<doc\b([^>]*)>|<seg\s+id=\W?(\w+)[^>]*>(.*?)</seg>", re.I | re.S)
_SGML_SET = re.compile(r"<(srcset|refset|tstset)\b", re.I)

Sentences = dict[tuple[str, str], tuple[str, int]]
"""By document and number: the sentence and its line."""


def is_sgml(first_lines: str) -> bool:
    return bool(_SGML_SET.search(first_lines))


def is_numbered(text: Text) -> bool:
    return _is_wpt(text) or is_sgml("".join(text.lines[:10]))


def numbered_sentences(text: Text) -> Sentences:
    return wpt_sentences(text) if _is_wpt(text) else _sgml_sentences(text)


def wpt_sentences(text: Text) -> Sentences:
    found = {}
    for number, line in enumerate(text.lines, 1):
        if match := _WPT_LINE.fullmatch(line):
            found["", str(int(match[1]))] = match[2], number
        elif line.strip():
            raise MtlabError(f"{text.name}, line {number}: expected <s snum=N> ... </s>.")
    return found


def _is_wpt(text: Text) -> bool:
    return bool(_WPT_LINE.fullmatch(next(filter(str.strip, text.lines), "")))


def _sgml_sentences(text: Text) -> Sentences:
    """Of several references, the first."""
    found: Sentences = {}
    whole, document, line, read = "\n".join(text.lines), "", 1, 0
    for tag in _SGML_TAG.finditer(whole):
        line, read = line + whole.count("\n", read, tag.start()), tag.start()
        if tag[2] is None:
            named = re.search(r"docid=[\"']?([^\"'\s]+)", tag[1], re.I)
            document = named[1] if named else document + "+"
        else:
            sentence = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), tag[3])
            found.setdefault((document, tag[2]), (sentence, line))
    return found
