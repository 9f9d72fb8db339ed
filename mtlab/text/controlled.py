"""The bundled corpus: Japanese-English pairs from a small, model-written grammar.

It follows the controlled corpus of Greenstein and Penner (2015), which varies subject,
destination, tense and negation, and adds what tells the generations of MT apart: objects,
questions, relative clauses and joined clauses. Each sentence has exactly one translation.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

CAVEAT = "The corpus is synthetic and model-written: its scores say little about real text."
SIZES = {"train": 6000, "dev": 200, "test": 300}

Choice = TypeVar("Choice")


class Pair(NamedTuple):
    ja: str
    en: str


class Verb(NamedTuple):
    stem: str  # before ます
    plain_past: str
    base: str
    past: str
    particle: str
    preposition: str
    complements: list[Pair]


def _pairs(entries: str) -> list[Pair]:
    return [Pair(*entry.strip().split(" ", 1)) for entry in entries.split(",")]


_PRONOUNS = _pairs("私 I, あなた you, 彼 he, 彼女 she, 私たち we, 彼ら they")
_NAMES = _pairs("田中さん Tanaka, 山田さん Yamada, 鈴木さん Suzuki, トム Tom, メアリー Mary")
_PEOPLE = _pairs(
    "先生 teacher, 学生 student, 医者 doctor, 少年 boy, 少女 girl, 歌手 singer, 作家 writer,"
    "警官 officer, 画家 painter, 社長 president, 子供 child, 弁護士 lawyer"
)
_PLACES = _pairs(
    "学校 school, 駅 station, 公園 park, 図書館 library, 病院 hospital, 銀行 bank, 空港 airport,"
    "ホテル hotel, 教会 church, 市場 market, 大学 university, レストラン restaurant"
)
_TEXTS = _pairs("本 book, 手紙 letter, 小説 novel, 記事 article, 詩 poem, 物語 story")
_FOODS = _pairs("パン bread, 魚 fish, ケーキ cake, 卵 egg, 肉 meat, ピザ pizza")
_THINGS = _pairs(
    "車 car, 時計 watch, 机 desk, 傘 umbrella, 帽子 hat, カメラ camera, 自転車 bicycle,"
    "地図 map, 箱 box, 椅子 chair"
)
_TRAITS = _pairs("若い young, 有名な famous, 親切な kind, 忙しい busy")
_QUALITIES = _pairs("新しい new, 古い old, 大きな big, 小さな small, 美しい beautiful")
_VERBS = [
    Verb("行き", "行った", "go", "went", "に", "to ", _PLACES),
    Verb("来", "来た", "come", "came", "に", "to ", _PLACES),
    Verb("訪れ", "訪れた", "visit", "visited", "を", "", _PLACES),
    Verb("読み", "読んだ", "read", "read", "を", "", _TEXTS),
    Verb("書き", "書いた", "write", "wrote", "を", "", _TEXTS),
    Verb("食べ", "食べた", "eat", "ate", "を", "", _FOODS),
    Verb("作り", "作った", "make", "made", "を", "", _FOODS + _THINGS),
    Verb("買い", "買った", "buy", "bought", "を", "", _FOODS + _THINGS + _TEXTS),
    Verb("売り", "売った", "sell", "sold", "を", "", _THINGS + _TEXTS),
    Verb("見つけ", "見つけた", "find", "found", "を", "", _THINGS + _TEXTS),
    Verb("会い", "会った", "meet", "met", "に", "", _PEOPLE),
    Verb("助け", "助けた", "help", "helped", "を", "", _PEOPLE),
    Verb("待ち", "待った", "wait", "waited", "を", "for ", _PEOPLE),
]
_TIMES = {
    "past": _pairs("昨日 yesterday, 先週 last week, 去年 last year, 今朝 this morning"),
    "present": _pairs("毎日 every day, 毎週 every week"),
    "future": _pairs("明日 tomorrow, 来週 next week, 来年 next year"),
}
_NOTHING = Pair("", "")


def generate() -> dict[str, list[Pair]]:
    """The three splits. No sentence occurs twice, so test sentences are new combinations."""
    grammar = _Grammar()
    sentences: dict[Pair, None] = {}
    while len(sentences) < sum(SIZES.values()):
        sentences[grammar.sentence()] = None
    pool = iter(sentences)
    return {name: [next(pool) for _ in range(size)] for name, size in SIZES.items()}


class _Grammar:
    def __init__(self) -> None:
        # Only `random()` is promised to give the same numbers in every Python version.
        self._random = random.Random(2015).random

    def sentence(self) -> Pair:
        form = self._random()
        if form < 0.2:
            clause = self._clause(question=True)
            ja, en = f"{clause.ja}か。", f"{clause.en}?"
        elif form < 0.35:
            first, second = self._clause(), self._clause()
            ja, en = f"{first.ja}が、{second.ja}。", f"{first.en}, but {second.en}."
        elif form < 0.45:
            cause, effect = self._clause(), self._clause()
            ja, en = f"{cause.ja}から、{effect.ja}。", f"{effect.en} because {cause.en}."
        else:
            clause = self._clause()
            ja, en = f"{clause.ja}。", f"{clause.en}."
        return Pair(ja, en[0].upper() + en[1:])

    def _clause(self, question: bool = False) -> Pair:
        subject, verb = self._subject(), self._pick(_VERBS)
        complement = self._noun_phrase(verb.complements, relative_chance=0.2)
        tense = self._pick(["past", "past", "present", "future"])
        # Japanese has one form for present and future, so the future always names its time.
        time = self._maybe(_TIMES[tense], 1.0 if tense == "future" else 0.4)
        companion = self._maybe(_NAMES, 0.15)
        negative = not question and self._random() < 0.3
        ending = [["ます", "ません"], ["ました", "ませんでした"]][tense == "past"][negative]
        ja = (
            f"{subject.ja}は{time.ja}{companion.ja and companion.ja + 'と'}"
            f"{complement.ja}{verb.particle}{verb.stem}{ending}"
        )
        third_person = subject.en not in ("I", "you", "we", "they")
        present = "does" if third_person else "do"
        auxiliary = {"past": "did", "present": present, "future": "will"}[tense]
        if question:
            head = f"{auxiliary} {subject.en} {verb.base}"
        elif negative or tense == "future":
            head = f"{subject.en} {auxiliary} {'not ' * negative}{verb.base}"
        elif tense == "past":
            head = f"{subject.en} {verb.past}"
        else:
            suffix = ("es" if verb.base == "go" else "s") * third_person
            head = f"{subject.en} {verb.base}{suffix}"
        with_whom = companion.en and f"with {companion.en}"
        words = [head, verb.preposition + complement.en, with_whom, time.en]
        return Pair(ja, " ".join(filter(None, words)))

    def _subject(self) -> Pair:
        if self._random() < 0.5:
            return self._pick(_PRONOUNS + _NAMES)
        return self._noun_phrase(_PEOPLE, relative_chance=0.4)

    def _noun_phrase(self, nouns: list[Pair], relative_chance: float) -> Pair:
        noun = self._pick(nouns)
        adjective = self._maybe(_TRAITS if nouns is _PEOPLE else _QUALITIES, 0.3)
        relative = self._relative_clause(noun) if self._random() < relative_chance else _NOTHING
        words = ["the", adjective.en, noun.en, relative.en]
        return Pair(relative.ja + adjective.ja + noun.ja, " ".join(filter(None, words)))

    def _relative_clause(self, noun: Pair) -> Pair:
        if noun in _PEOPLE:
            verb = self._pick(_VERBS)
            complement = self._noun_phrase(verb.complements, relative_chance=0)
            return Pair(
                complement.ja + verb.particle + verb.plain_past,
                f"who {verb.past} {verb.preposition}{complement.en}",
            )
        verb = self._pick([v for v in _VERBS if noun in v.complements and not v.preposition])
        subject = self._pick(_PRONOUNS + _NAMES)
        return Pair(f"{subject.ja}が{verb.plain_past}", f"that {subject.en} {verb.past}")

    def _pick(self, choices: Sequence[Choice]) -> Choice:
        return choices[int(self._random() * len(choices))]

    def _maybe(self, choices: list[Pair], chance: float) -> Pair:
        return self._pick(choices) if self._random() < chance else _NOTHING
