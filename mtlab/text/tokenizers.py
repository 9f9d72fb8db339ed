"""Raw text to tokens and back. A tokenised line is its tokens joined by single spaces."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain, pairwise, zip_longest
from typing import Protocol

import regex

from mtlab.core import progress
from mtlab.core.threads import chunks, thread_count
from mtlab.core.vocab import split_tokens
from mtlab.text.scripts import UNSPACED, primary_language

_INVISIBLE = regex.compile(r"[\p{Cc}\u200b\ufeff]")
_LINES_PER_JOB = 2000
_CHARACTERS_WORTH_SENDING = 200_000
_CHARACTERS_WORTH_STARTING = 2_000_000  # processes, which then serve later calls too

_characters_so_far = 0


class Tokenizer(Protocol):
    def split(self, lines: Sequence[str]) -> Iterator[list[str]]: ...

    def join(self, tokens: Sequence[str]) -> str: ...


class GivenTokens:
    """The text's own tokens, untouched."""

    def split(self, lines: Sequence[str]) -> Iterator[list[str]]:
        return map(split_tokens, lines)

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)


class Unspaced:
    """Japanese or Chinese. `segment` cuts runs of those scripts; other words stay whole."""

    _SPELT_WHOLE = regex.compile(
        rf"(?:[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]|(?<=\d)[.,](?=\d))+"
        rf"|(?P<marked>[[\p{{L}}\p{{N}}]&&[{UNSPACED}]]\p{{M}}+)"
        r"|(?![\p{L}\p{N}])\X",
        regex.VERSION1,
    )
    _NEEDS_SPACE = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]{{2}}", regex.VERSION1)

    def __init__(self, segment: Callable[[Sequence[str]], Iterable[set[int]]]) -> None:
        self._segment = segment

    def split(self, lines: Sequence[str]) -> Iterator[list[str]]:
        rows = list(map(_chunks_of, lines))
        cuts = iter(self._segment(list(chain.from_iterable(rows))))
        for row in rows:
            yield [token for chunk in row for token in self._split_chunk(chunk, next(cuts))]

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(
            f" {token}" if self._NEEDS_SPACE.match(before[-1:] + token[0]) else token
            for before, token in pairwise(["", *tokens])
        )

    def _split_chunk(self, chunk: str, cuts: set[int]) -> list[str]:
        # The segmenter sees the whole chunk, for context, but may cut only between two
        # characters of its own script: it would split numbers and Latin words.
        for whole in self._SPELT_WHOLE.finditer(chunk):
            cuts.difference_update(range(whole.start() + 1, whole.end()))
            if not whole["marked"]:
                cuts.update(whole.span())
        return [chunk[start:end] for start, end in pairwise(sorted({0, *cuts, len(chunk)}))]


class MosesStyle:
    """The Moses rules, by sacremoses.

    sacremoses sees only a mask of the text, of the same length, in which what it would
    mishandle is disguised. Its spacing is then applied to the real characters.
    """

    _PART_OF_WORD = regex.compile(r"(?<=\S)[\p{M}\u200c\u200d]|[\p{L}--\p{ASCII}]", regex.VERSION1)

    def __init__(self, language: str) -> None:
        import sacremoses  # slow to import, and --pretokenized does without it

        self._splitter = sacremoses.MosesTokenizer(language)
        # Its Czech rules crash on some input.
        self._joiner = sacremoses.MosesDetokenizer("sk" if language == "cs" else language)
        self._split_chunk = lru_cache(1 << 18)(self._split_uncached)

    def split(self, lines: Sequence[str]) -> Iterator[list[str]]:
        return map(self._split_line, lines)

    def _split_line(self, line: str) -> list[str]:
        tokens = []
        pieces = _chunks_of(line)
        for chunk, following in zip_longest(pieces, pieces[1:], fillvalue=""):
            if chunk.isalnum():
                tokens.append(chunk)
            else:
                # Whether a full stop ends an abbreviation depends on what kind of word follows.
                first = following[:1]
                kind = "a" if first.islower() else "1" if first.isdigit() else first and "A"
                tokens += self._split_chunk(chunk, kind)
        return tokens

    def join(self, tokens: Sequence[str]) -> str:
        masks = [self._mask(token) for token in tokens]
        spaced = self._joiner.detokenize(masks, unescape=False)
        return " ".join(_cut_like("".join(tokens), spaced.split(" ")))

    def _split_uncached(self, chunk: str, following: str) -> list[str]:
        masks = self._splitter.tokenize(f"a {self._mask(chunk)} {following}", escape=False)
        return _cut_like(chunk, masks[1 : len(masks) - len(following)])

    def _mask(self, text: str) -> str:
        def letter(match: regex.Match) -> str:
            # Cased letters stay, for the lists of abbreviations.
            return str(match[0]) if match[0].lower() != match[0].upper() else "a"

        masked: str = self._PART_OF_WORD.sub(letter, text)
        return masked.replace("’", "'").replace("DOTMULTI", "DOTMULTA").replace("@-@", "@-#")


@cache
def tokenizer_for(language: str | None) -> Tokenizer:
    """Any language code is accepted. None stands for text that is tokenised already."""
    if language is None:
        return GivenTokens()
    language = primary_language(language)
    if language == "ja":
        from mtlab.text.japanese import Segmenter

        return Unspaced(Segmenter())
    if language == "zh":
        return Unspaced(lambda texts: (set(range(len(text))) for text in texts))
    return MosesStyle(language)


def tokenize(lines: Sequence[str], language: str | None) -> list[str]:
    """Tokenise raw lines, in several processes when there are enough of them."""
    global _characters_so_far
    size = sum(map(len, lines)) if language else 0
    _characters_so_far += size
    if size < _CHARACTERS_WORTH_SENDING or _characters_so_far < _CHARACTERS_WORTH_STARTING:
        return _tokenize_here(lines, language)
    import joblib

    jobs = (
        joblib.delayed(_tokenize_here)(lines[start:end], language)
        for start, end in chunks(len(lines), _LINES_PER_JOB)
    )
    parts = []
    with progress.task(f"Tokenising {language}", len(lines), "lines") as task:
        for part in joblib.Parallel(thread_count(), return_as="generator")(jobs):
            parts.append(part)
            task.advance(len(part))
    return list(chain.from_iterable(parts))


def detokenize(lines: Sequence[str], language: str | None) -> list[str]:
    """Join tokenised lines into running text."""
    join = tokenizer_for(language).join
    return [join(line.split() if language else split_tokens(line)) for line in lines]


def _tokenize_here(lines: Sequence[str], language: str | None) -> list[str]:
    split = tokenizer_for(language).split
    blocks = (lines[start:end] for start, end in chunks(len(lines), _LINES_PER_JOB))
    return [" ".join(tokens) for block in blocks for tokens in split(block)]


def _chunks_of(line: str) -> list[str]:
    chunks: list[str] = _INVISIBLE.sub(" ", unicodedata.normalize("NFKC", line)).split()
    return chunks


def _cut_like(text: str, pieces: Sequence[str]) -> list[str]:
    cuts = accumulate(map(len, pieces), initial=0)
    return [text[start:end] for start, end in pairwise(cuts)]
