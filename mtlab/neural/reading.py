"""From the units that a search found to words, and their links to the source."""

from collections.abc import Sequence

from mtlab.core.translator import Hypothesis
from mtlab.core.vocab import split_tokens
from mtlab.neural.model import UNK
from mtlab.neural.search import Found
from mtlab.neural.units import Encoded, Units


class Reading:
    """One source sentence, which is row `row` of `source`."""

    def __init__(self, sentence: str, source: Encoded, row: int) -> None:
        word_at = source.word_at.row(row)
        self._words = split_tokens(sentence)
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
        """Each UNK becomes a copy of the unknown source word nearest to the attention."""
        unknown = list(self._unknown)
        words: list[str] = []
        links = []
        for word, first_unit in units.words_of(found.words):
            focus = found.attended[first_unit]
            position = focus if focus < 0 else self._word_at[focus]
            if word is None and unknown:
                _, position = min((abs(own - position), own) for own in unknown)
                unknown.remove(position)
                word = self._words[position]
            if word is not None:
                words.append(word)
                if 0 <= position < len(self._words):
                    links.append((position, len(words) - 1))
        features = {"Neural0": (found.log_probability,), "WordPenalty0": (-float(len(words)),)}
        return Hypothesis(" ".join(words), found.score, features, tuple(sorted(links)))
