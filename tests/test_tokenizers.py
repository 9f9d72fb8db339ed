import unicodedata
from itertools import accumulate

import pytest
import sacremoses
from hypothesis import given
from hypothesis import strategies as st
from tinysegmenter import TinySegmenter

from mtlab import detokenize, tokenize
from mtlab.text import tokenizers
from mtlab.text.japanese import Segmenter
from mtlab.text.style import Style


@pytest.mark.parametrize(
    ("language", "raw", "tokens"),
    [
        ("en", "I don’t know.", "I don ’t know ."),
        (
            "en",
            'Mr. Lee paid $1,000.50 (twice), "sadly"...',
            'Mr. Lee paid $ 1,000.50 ( twice ) , " sadly " ...',
        ),
        ("yo", "ọ̀rọ̀ ni.", "ọ̀rọ̀ ni ."),
        ("hi", "हिन्दी, भाषा", "हिन्दी , भाषा"),
        ("fr", "l’homme est là.", "l’ homme est là ."),
        ("ja", "2024年に3.5kmをiPhone 15で。", "2024 年 に 3.5km を iPhone 15 で 。"),
        ("zh", "我有2个。", "我 有 2 个 。"),
    ],
)
def test_text_comes_back_as_typed(language, raw, tokens):
    assert tokenize([raw], language) == [tokens]
    assert detokenize([tokens], language) == [raw]


@given(
    st.lists(st.text("彼は本をについて東京都でしょう、。ーカナ一二B1E.", min_size=1), max_size=5)
)
def test_japanese_is_cut_where_tinysegmenter_cuts(short_pairs, texts):
    texts, theirs = texts + short_pairs[0][:5], TinySegmenter().tokenize
    assert Segmenter()(texts) == [set(accumulate(map(len, theirs(t)[:-1]))) for t in texts]


def test_nfkc_applies_to_raw_text_only():
    assert tokenize(["ｺﾝﾋﾟｭｰﾀｰ"], "ja") == ["コンピューター"]
    assert tokenize(["10\u00a0km  \u3000\tｺ "], None) == ["10\u00a0km \u3000 ｺ"]


@given(
    st.lists(
        st.sampled_from(
            ["Mr.", "No.", "5", "it's", "U.S.", "end.", "The", "a,b", "1,2", "(x)", "é."]
        ),
        max_size=6,
    )
)
def test_cached_chunks_give_the_tokens_of_whole_lines(words):
    line = " ".join(words)
    assert tokenize([line], "en")[0].split() == sacremoses.MosesTokenizer("en").tokenize(
        line, escape=False
    )


@given(
    st.sampled_from(["ja", "en", "fr", "cs", "zh", "ko", "xx"]),
    st.text()
    | st.lists(st.sampled_from([*"a1.,'’-@ &<>猫がｶﾞー\u0301", "DOTMULTI", "@-@", "&amp;"])).map(
        "".join
    ),
)
def test_only_spacing_ever_changes(language, line):
    visible = [
        c
        for c in unicodedata.normalize("NFKC", line)
        if not c.isspace() and unicodedata.category(c) != "Cc" and c not in "\u200b\ufeff"
    ]
    (tokens,) = tokenize([line], language)
    assert tokens.split(" ") == (tokens.split() or [""])
    assert list(tokens.replace(" ", "")) == visible
    assert list(detokenize([tokens], language)[0].replace(" ", "")) == visible


def test_processes_give_the_same_tokens(monkeypatch, short_pairs, tokenized_pairs):
    monkeypatch.setattr(tokenizers, "_CHARACTERS_WORTH_SENDING", 0)
    monkeypatch.setattr(tokenizers, "_CHARACTERS_WORTH_STARTING", 0)
    monkeypatch.setattr(tokenizers, "_LINES_PER_JOB", 300)
    assert tokenize(short_pairs[0], "ja") == tokenized_pairs[0]


def test_truecasing_is_learnt_and_undone():
    lines = ["The cat saw Tom.", "Tom saw the iPhone. The end.", "I think I did."]
    style, tokens = Style.learn(lines, "en")
    assert tokens == ["the cat saw Tom .", "Tom saw the iPhone . the end .", "I think I did ."]
    style = Style.from_parts(style.parts())
    assert style.to_tokens(['"Cat!"', "IPhone"]) == ['" cat ! "', "iPhone"]
    assert [style.to_text(line) for line in [*tokens, "iPhone"]] == [*lines, "iPhone"]


def test_output_follows_the_training_target():
    assert Style.learn(["the cat."], "en")[0].to_text("the dog .") == "the dog."
    style, tokens = Style.learn(["猫ですか？"], "ja")
    assert style.to_text(tokens[0]) == "猫ですか？"
