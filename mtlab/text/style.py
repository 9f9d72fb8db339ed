"""What training text teaches about case and character width, and how to put both back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from mtlab.core.checks import checked_words
from mtlab.core.store import Parts
from mtlab.text.scripts import sample_of
from mtlab.text.tokenizers import detokenize, tokenize

_SENTENCE_ENDS = {".", "!", "?"}
_NFKC_FORMS = {chr(code): chr(code + 0xFEE0) for code in range(0x21, 0x7F)} | {"...": "…"}


@dataclass(frozen=True)
class Style:
    """One language's way from raw lines to a model's tokens and back."""

    language: str | None = None  # None keeps the text's own tokens and case
    usual_forms: dict[str, str] = field(default_factory=dict)  # by lower case, where it differs
    lower_words: frozenset[str] = frozenset()
    capitalizes: bool = False
    typography: dict[str, str] = field(default_factory=dict)  # what NFKC would lose

    @staticmethod
    def learn(lines: Sequence[str], language: str | None) -> tuple["Style", list[str]]:
        """The style of some raw training lines, and their tokens in that style."""
        tokenized = tokenize(lines, language)
        if language is None:
            return Style(), tokenized
        inside: Counter[str] = Counter()
        opening: Counter[str] = Counter()
        for line in tokenized:
            tokens = line.split()
            for position in _sentence_starts(tokens):
                opening[tokens[position]] += 1
                tokens[position] = ""
            inside.update(tokens)
        forms = {word.lower(): word for word, _ in reversed(inside.most_common())}
        for word, _ in opening.most_common():  # words that are only ever seen first
            forms.setdefault(word.lower(), word)
        capitals = sum(n if word[0].isupper() else -n for word, n in opening.items())
        raw = "".join(sample_of(lines))
        style = Style(
            language,
            {lower: form for lower, form in forms.items() if form != lower},
            frozenset(word for word, form in forms.items() if form == word and word.islower()),
            capitals > 0,
            {plain: own for plain, own in _NFKC_FORMS.items() if raw.count(own) > raw.count(plain)},
        )
        return style, [style._truecased(line) for line in tokenized]

    def to_tokens(self, lines: Sequence[str]) -> list[str]:
        tokenized = tokenize(lines, self.language)
        return tokenized if self.language is None else list(map(self._truecased, tokenized))

    def to_text(self, line: str) -> str:
        if self.capitalizes:
            tokens = line.split()
            for position in _sentence_starts(tokens):
                if tokens[position].islower():  # iPhone stays iPhone
                    tokens[position] = tokens[position].capitalize()
            line = " ".join(tokens)
        (line,) = detokenize([line], self.language)
        for plain, own in self.typography.items():
            line = line.replace(plain, own)
        return line

    def parts(self) -> Parts:
        return {
            **vars(self),
            "usual_forms": list(self.usual_forms.values()),
            "lower_words": sorted(self.lower_words),
        }

    @staticmethod
    def from_parts(parts: Parts) -> "Style":
        checked_words([parts["language"] or "", *parts["typography"].values()])
        return Style(
            parts["language"] or None,
            {form.lower(): form for form in parts["usual_forms"]},
            frozenset(parts["lower_words"]),
            bool(parts["capitalizes"]),
            dict(parts["typography"]),
        )

    def _truecased(self, line: str) -> str:
        return " ".join(self.truecased(line.split()))

    def truecased(self, tokens: list[str]) -> list[str]:
        """Give the first word of each sentence the case that it has inside sentences."""
        tokens = list(tokens)
        for position in _sentence_starts(tokens):
            lower = tokens[position].lower()
            known = lower if lower in self.lower_words else tokens[position]
            tokens[position] = self.usual_forms.get(lower, known)
        return tokens


def _sentence_starts(tokens: list[str]) -> list[int]:
    starts, waiting = [], True
    for position, token in enumerate(tokens):
        if waiting and token[0].isalnum():
            starts.append(position)
            waiting = False
        elif token in _SENTENCE_ENDS:
            waiting = True
    return starts
