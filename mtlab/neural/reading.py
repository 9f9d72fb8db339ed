"""From the units that a search found to words, and their links to the source."""

from collections.abc import Sequence

from mtlab.core.translator import Hypothesis
from mtlab.core.vocab import split_tokens
from mtlab.neural.model import UNK
from mtlab.neural.rare_words import POINTERS, RareWords
from mtlab.neural.search import Found
from mtlab.neural.units import Encoded, Units


class Reading:
    """One source sentence, which is row `row` of `source`."""

    def __init__(self, sentence: str, source: Encoded, row: int, rare: RareWords) -> None:
        word_at = source.word_at.row(row)
        self._words, self._rare = split_tokens(sentence), rare
        self._word_at = [*word_at.tolist(), len(self._words)]  # END stands after the last word
        self._unknown = sorted(set(word_at[source.ids.row(row) == UNK].tolist()))

    def hypotheses(self, options: Sequence[Found], units: Units, count: int) -> list[Hypothesis]:
        """Distinct ones: different pieces can spell the same words."""
        distinct: dict[str, Hypothesis] = {}
        for option in options:
            if len(distinct) < count:
                hypothesis = self._hypothesis(option, units)
                distinct.setdefault(hypothesis.text, hypothesis)
        return list(distinct.values()) or [Hypothesis("")]

    def _hypothesis(self, found: Found, units: Units) -> Hypothesis:
        uncopied = list(self._unknown)
        words: list[str] = []
        links = []
        for word, first_unit in units.words_of(found.words):
            focus = found.attended[first_unit]
            position = focus if focus < 0 else self._word_at[focus]
            if word in POINTERS:
                position = first_unit - POINTERS[word]
                word = self._translation_at(position)
            elif word is None:
                word, position = self._stand_in(position, uncopied)
            if word is not None:
                words.append(word)
                if 0 <= position < len(self._words):
                    links.append((position, len(words) - 1))
        features = {"Neural0": (found.log_probability,), "WordPenalty0": (-float(len(words)),)}
        return Hypothesis(" ".join(words), found.score, features, tuple(sorted(links)))

    def _stand_in(self, attended: int, uncopied: list[int]) -> tuple[str | None, int]:
        """What to write for UNK, and the source word that it stands for."""
        if self._rare.unknown == "keep":
            return "<unk>", attended
        if self._rare.unknown == "dictionary":
            return self._translation_at(attended), attended
        if self._rare.unknown == "copy" and uncopied:
            nearest = min(uncopied, key=lambda position: abs(position - attended))
            uncopied.remove(nearest)
            return self._words[nearest], nearest
        return None, attended

    def _translation_at(self, position: int) -> str | None:
        is_word = 0 <= position < len(self._words)
        return self._rare.translated(self._words[position]) if is_word else None
