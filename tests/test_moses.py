import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtlab

FILES = {
    "moses.ini": """# a comment
[input-factors]
0
[mapping]
0 T 0
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TM num-features=2 path=phrases input-factor=0 output-factor=0
LexicalReordering num-features=6 type=wbe-msd-bidirectional-fe-allff path=turns
Distortion
KENLM name=LM0 factor=0 path=lm.arpa order=2
[weight]
WordPenalty0= -1
PhrasePenalty0= 0.2
TM= 0.2 0.1
LexicalReordering0= 0.3 0.3 0.3 0.3 0.3 0.3
Distortion0= 0.1
LM0= 1
UnknownWordPenalty0= 1
""",
    "phrases": "b ||| &apos;s ||| 0.5 1 ||| 0-0 ||| 1 1 1 ||| |||\na ||| X ||| 0.25 0\n",
    "turns": "z ||| X ||| 1 1 1 1 1 1\nb ||| &apos;s ||| 0.1 0.2 0.7 0.3 0.5 0.2\n",
    "lm.arpa": "\\data\\\nngram 1=5\nngram 2=1\n\\1-grams:\n-9 <unk>\n0 <s>\n-1 </s>\n"
    "-9 X\n-1 &apos;s\n\\2-grams:\n-1 &apos;s X\n\\end\\\n",
}


@pytest.fixture
def model_with(write):
    def make(changes=None):
        for name, text in (FILES | (changes or {})).items():
            path = write(f"moses/{name}", text)
        return path.with_name("moses.ini")

    return make


def test_scores_and_nbest_lines_by_hand(cli, model_with):
    number, text, features, total = cli(
        "translate", model_with(), "--nbest", 1, stdin="a b"
    ).stdout.split(" ||| ")
    lm, turns, table = -3 * math.log(10), (math.log(0.7), math.log(0.5)), math.log(0.125)
    assert (number, text) == ("0", "&apos;s X")
    assert features == (
        f"LexicalReordering0= 0 0 {turns[0]:.6g} 0 {turns[1]:.6g} 0 Distortion0= -3 LM0= {lm:.6g} "
        f"WordPenalty0= -2 PhrasePenalty0= 2 TranslationModel0= {table:.6g} -100"
    )
    assert float(total) == pytest.approx(
        0.3 * sum(turns) - 0.3 + lm + 2 + 0.4 + 0.2 * table - 10, abs=1e-3
    )


def test_explain_and_lookup(cli, model_with):
    lines = cli("translate", model_with(), "--explain", stdin="a b ?").stdout.splitlines()
    assert {"1-1 b -> &apos;s", "2-2 ? -> ?", "-100.000 UnknownWordPenalty0"} < {
        " ".join(s.split()) for s in lines
    }
    *shares, total = (float(line.split()[0]) for line in lines[4:-1])
    assert sum(shares) == pytest.approx(total, abs=0.01)
    assert cli("lookup", model_with(), "b").stdout.splitlines()[2].split() == [
        "&apos;s",
        "0.5",
        "1",
    ]
    assert "no entry" in cli("lookup", model_with(), "a b", fails=True).stderr


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("Distortion\n", "OpSequenceModel path=x\n", "OpSequenceModel"),
        ("wbe-msd", "hier-mslr", "hier-mslr"),
        ("output-factor=0", "output-factor=0,1", "output-factor=0,1"),
        ("[weight]", "[drop-unknown]\n1\n[weight]", "drop-unknown"),
        ("TM= 0.2 0.1", "TM= 0.2", "2 numbers for TM"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(model_with, old, new, named):
    with pytest.raises(mtlab.MtlabError, match=named):
        mtlab.load(model_with({"moses.ini": FILES["moses.ini"].replace(old, new)}))


@pytest.mark.parametrize("name", ["moses.ini", "phrases", "turns"])
@given(data=st.data())
def test_a_damaged_file_gives_a_model_or_our_error(model_with, name, data):
    at, text = data.draw(st.integers(0, len(FILES[name]) - 1)), FILES[name]
    damaged = (
        text[:at] + data.draw(st.sampled_from(["", "\n", " ||| ", "-", "nan"])) + text[at + 1 :]
    )
    try:
        assert math.isfinite(mtlab.load(model_with({name: damaged})).nbest(["a b"], 1)[0][0].score)
    except mtlab.MtlabError as error:
        assert "moses" in str(error)


def test_an_export_translates_as_its_model_does(cli, write, tokenized_pairs):
    source, target = ([f"{line} [|]" for line in side[:300]] for side in tokenized_pairs)
    files = write("s", source), write("t", target)
    command = "train-phrase", "--train", *files, "--pair", "ja-en", "--pretokenized"
    cli(
        *command,
        "--tuner",
        "mert",
        "--mono",
        write("mono", ["a unicorn ."]),
        "-o",
        "model",
    )
    cli("export", "model", "-o", "moses")
    assert "unicorn" in Path("moses/lm.arpa").read_text()
    ours = mtlab.load("model").nbest(source[:20], 1)
    theirs = mtlab.load("moses/moses.ini").nbest(
        [s.replace("[|]", "&#91;&#124;&#93;") for s in source[:20]], 1
    )
    assert [h.score for (h,) in theirs] == pytest.approx([h.score for (h,) in ours], abs=1e-3)
    assert "not empty" in cli("export", "model", "-o", "moses", fails=True).stderr

    cli(*command, "--lm", "moses/lm.arpa", "-o", "given")
    assert "unicorn" in mtlab.load("given").translator.lm.ngrams["words"]
