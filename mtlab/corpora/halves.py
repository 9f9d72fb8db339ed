"""Files that each hold one language: which belong together, and their pairs."""

import re
from collections.abc import Iterator
from pathlib import Path

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.corpora.languages import looks_swapped, side_named
from mtlab.corpora.numbered import WPT_LANGUAGES, is_numbered, numbered_sentences
from mtlab.corpora.pairs import Pair, Request
from mtlab.text.files import Text, read_parallel, stream

_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")


def suffix_of(path: str) -> str:
    return Path(_COMPRESSION.sub("", path)).suffix[1:].lower()


def _by_stem(sources: list[Text], targets: list[Text]) -> Iterator[tuple[Text, Text]]:
    """`a.ja` goes with `a.en` wherever they stand. Files of other names go in the order given."""
    stems = [
        {Path(_COMPRESSION.sub("", t.name)).with_suffix(""): t for t in own}
        for own in (sources, targets)
    ]
    if stems[0].keys() == stems[1].keys() and len(stems[0]) == len(sources):
        targets = [stems[1][stem] for stem in stems[0]]
    return zip(sources, targets, strict=True)


def _side_of(text: Text, request: Request) -> int | None:
    """By the last part of the file's name that is one of the languages."""
    parts = Path(_COMPRESSION.sub("", text.name)).name.split(".")
    parts[-1] = WPT_LANGUAGES.get(parts[-1], parts[-1])
    for part in reversed(parts):
        if not re.search(r"(^|[-_])[a-z]{2}-[a-z]{2}$", part):  # which names the whole pair
            for label in (part, re.split("[-_ ]", part)[-1]):
                if (side := side_named(label, request.languages)) is not None:
                    return side
    return None


def matched(halves: list[Text], request: Request) -> Iterator[tuple[Text, Text]]:
    """Files that are not named for their languages go source first."""
    if len(halves) % 2:
        raise MtlabError(
            f"{halves[-1].name} seems to hold one language only. Give its translation too."
        )
    sides = [_side_of(text, request) for text in halves]
    if sides.count(0) == sides.count(1) == len(halves) / 2:
        sources, targets = (
            [t for t, s in zip(halves, sides, strict=True) if s == n] for n in (0, 1)
        )
        return _by_stem(sources, targets)
    if len(halves) > 2:
        raise MtlabError(
            f"It is not clear which of {progress.counted(len(halves), 'file')} belong together. "
            f"End their names in .{' and .'.join(request.languages)}, or import two at a time."
        )
    is_swapped = sides in ([1, None], [None, 0])
    if sides == [None, None] and looks_swapped(halves[0].lines, halves[1].lines, request.languages):
        is_swapped = True
        progress.note(f"Took {halves[1].name} as {request.languages[0]}, by its text.")
    return iter([(halves[is_swapped], halves[not is_swapped])])


def joined(source: Text, target: Text) -> Iterator[Pair]:
    if not (is_numbered(source) or is_numbered(target)):
        sides = (text.lines for text in read_parallel(stream(source), stream(target)))
        for number, (own, translation) in enumerate(zip(*sides, strict=True), 1):
            if own.strip() or translation.strip():
                yield Pair.of(own, translation, source.name, number)
        return
    numbered = [numbered_sentences(text) for text in (source, target)]
    for own, other, text in zip(numbered, numbered[::-1], (target, source), strict=True):
        for document, segment in own.keys() - other.keys():
            raise MtlabError(
                f"{text.name} lacks sentence {segment} {document and 'of ' + document}".rstrip()
                + ". The two files must hold the same sentences."
            )
    for key, (sentence, line) in numbered[0].items():
        yield Pair.of(sentence, numbered[1][key][0], source.name, line)
