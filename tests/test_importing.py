"""One small corpus, saved in every way that `corpus import` reads."""

import csv
import gzip
import io
import json
import random
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import pytest

import mtlab

PAIRS = [
    ("猫が好きです。", "I like cats."),
    ("「はい」と彼は言った。", '"Yes," he said; then he left.'),
    ("トムとメアリーは<友達>です。", "Tom & Mary are <friends>, aren't they?"),
    ("=1+1は2です。", "=1+1 is 2."),
    ("2024", "2024"),
    ("「止まれ。」", '"Stop."'),
]
JA, EN = map(list, zip(*PAIRS, strict=True))
FLIPPED = [pair[::-1] for pair in PAIRS]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([int(cell) if cell.isdecimal() else cell for cell in row])
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(saved)
    return saved.getvalue()


def tmx(attribute, japanese, english, inline=""):
    units = "".join(
        f'<tu><tuv {attribute}="{english}"><seg>{inline}<hi>{escape(en)}</hi></seg></tuv>'
        f'<tuv {attribute}="fr"><seg>non</seg></tuv>'
        f'<tuv {attribute}="{japanese}"><seg>{escape(ja)}</seg></tuv></tu>'
        for ja, en in PAIRS
    )
    return f'<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><header/><body>{units}</body></tmx>'


def segments(lines, form=escape):
    return "\n".join(f'<seg id="{n}">{form(line)}</seg>' for n, line in enumerate(lines, 1))


def sgml(kind, lines):
    document = f'<DOC docid="a&b">\n<p>\n{segments(lines, str)}\n</p>\n</DOC>'
    return f'<{kind} setid="x">\n{document}\n</{kind}>'


TITLED = [
    ["Lesson 1"],
    [],
    ["No.", "English", "日本語", "Notes"],
    [],
    *([str(n), *p, "ok"] for n, p in enumerate(FLIPPED)),
]
SAVED = {
    "two files": {"a.ja": JA, "a.en": EN},
    "two files, target first": {"a.en.txt": EN, "a.ja.txt": JA},
    "two unnamed files": {"source": JA, "translated": EN},
    "two files, named in a word": {"data_english.txt": EN, "data-ja.txt": JA},
    "two unnamed files, target first": {"a.txt": EN, "b.txt": JA},
    "joined tables": {"a.csv": table([["ja", "en"], *PAIRS[:2], ["ja", "en"], *PAIRS[2:]])},
    "xlsx with a stray note": {"a.xlsx": workbook(a=[["ja", "en"], [*PAIRS[0], "?"], *PAIRS[1:]])},
    "four files": {"a.ja": JA[:2], "b.ja": JA[2:], "b.en": EN[2:], "a.en": EN[:2]},
    "bars": {"a.txt": [" ||| ".join(pair) for pair in PAIRS]},
    "typed tsv": {"a.tsv": ["\t".join(pair) for pair in PAIRS]},
    "tsv, target first": {"a.tsv": ["\t".join(pair) + "\t" for pair in FLIPPED]},
    "spreadsheet's tsv": {"a.txt": table([["ja", "en"], *PAIRS], delimiter="\t")},
    "all-quoted tsv": {"a.tsv": table(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL)},
    "csv": {"a.csv": table(PAIRS)},
    "csv with a mark": {"a.csv": "\ufeff" + table([["source", "target"], *PAIRS])},
    "csv with semicolons": {"a.csv": table([["English (US)", "ja-JP"], *FLIPPED], delimiter=";")},
    "csv with pipes": {"a.csv": "sep=|\n" + table(PAIRS, delimiter="|")},
    "csv with a title": {"a.csv": table(TITLED)},
    "csv with a title only": {"a.csv": table([["Lesson 1", ""], *PAIRS, ["", ""]])},
    "csv with numbers": {"a.csv": table([[n, *pair] for n, pair in enumerate(PAIRS)])},
    "csv with line breaks": {"a.csv": table([(ja, en.replace(" ", "\n")) for ja, en in PAIRS])},
    "compressed csv": {"a.csv.gz": gzip.compress(table(PAIRS).encode())},
    "xlsx": {"a.xlsx": workbook(notes=[["Read me"]], pairs=TITLED)},
    "jsonl": {
        "a.jsonl": [json.dumps({"id": 1, "translation": {"en": e, "ja": j}}) for j, e in PAIRS]
    },
    "tmx 1.1": {"a.tmx": tmx("lang", "JA", "EN")},
    "tmx 1.4": {
        "a.tmx": tmx("xml:lang", "ja-JP", "en-us", "<ph>&lt;br/&gt;</ph>").encode("utf-16")
    },
    "tanaka": {"examples.utf": [f"A: {ja}\t{en}#ID=1_2\nB: 猫 が" for ja, en in PAIRS]},
    "manythings": {
        "jpn.txt": [f"{en}\t{ja}\tCC-BY 2.0 (France) Attribution: x" for ja, en in PAIRS]
    },
    "kyoto": {
        "a.xml": "<art><tit><j>題</j><e type='check'>Title</e></tit>"
        + "".join(
            f"<sen><j>{escape(ja)}</j><e type='trans'>x</e><e type='check'>y</e>"
            f"<e type='check'>{escape(en)}</e><cmt/></sen>"
            for ja, en in PAIRS
        )
        + "</art>"
    },
    "wmt xml": {
        "a.xml": f"<dataset><doc><src lang='ja'>{segments(JA)}</src><hyp lang='en'>{segments(JA)}"
        f"</hyp><ref lang='en'>{segments(EN)}</ref></doc></dataset>"
    },
    "sgml": {"t-ref.en.sgm": sgml("refset", EN), "t-src.ja.sgm": sgml("srcset", JA)},
    "iwslt": {"t.ja-en.ja.xml": sgml("srcset", JA), "t.ja-en.en.xml": sgml("refset", EN)},
}


def lines_of(path):
    return Path(path).read_text("utf-8").splitlines()


@pytest.fixture
def imports(cli, write):
    def run(files, *flags, pair="ja-en", fails=False):
        paths = [write(*file) for file in files.items()]
        return cli("corpus", "import", *paths, "--pair", pair, "-o", "out", *flags, fails=fails)

    return run


@pytest.mark.parametrize("way", SAVED)
def test_every_format_gives_the_clean_files(imports, way):
    assert "Pairs read: 6." in imports(SAVED[way], "--no-split").stdout
    assert (lines_of("out/train.ja"), lines_of("out/train.en")) == (JA, EN)


@pytest.mark.parametrize(
    "way", ["two files", "xlsx", "tmx 1.1", "tanaka", "manythings", "kyoto", "wmt xml"]
)
def test_the_other_direction_gives_the_same_files(imports, way):
    imports(SAVED[way], "--no-split", pair="en-ja")
    assert (lines_of("out/train.ja"), lines_of("out/train.en")) == (JA, EN)


def test_wpt_is_latin_1_and_is_paired_by_number(imports):
    files = {"t.e": b"<s snum=1> the tea </s>\n<s snum=2> no </s>\n", "t.wa": b"1 1 1 S\n"}
    french = "<s snum=0002> non </s>\n<s snum=0001> le thé </s>\n"
    assert "--encoding utf-8" in imports(files | {"t.f": french}, pair="fr-en", fails=True).stderr
    imports(files | {"t.f": french.encode("latin-1")}, "--no-split", pair="fr-en")
    assert (lines_of("out/train.fr"), lines_of("out/train.en")) == (
        ["non", "le thé"],
        ["no", "the tea"],
    )


@pytest.mark.parametrize(
    ("files", "message", "flags"),
    [
        ({"a.csv": table([(*p, "a note") for p in PAIRS])}, "--columns", ["--columns", "1,2"]),
        (
            {"a.csv": table([["French", "English"], *PAIRS])},
            "--columns",
            ["--columns", "french,english"],
        ),
        ({"a.csv": table([["Thai", "x"], *PAIRS])}, "--header", ["--columns", "1,2", "--header"]),
        ({"a.xlsx": workbook(one=PAIRS, two=FLIPPED)}, "--sheet", ["--sheet", "one"]),
        ({"a.csv": table(PAIRS).encode("cp932")}, "--encoding", ["--encoding", "cp932"]),
        (
            {"a.tmx": tmx("lang", "ja", "en-US").replace('"fr"', '"en-GB"')},
            "--columns",
            ["--columns", "ja,en-US"],
        ),
    ],
)
def test_what_is_ambiguous_names_its_flag(imports, files, message, flags):
    assert message in imports(files, fails=True).stderr
    imports(files, "--no-split", *flags)
    assert (lines_of("out/train.ja"), lines_of("out/train.en")) == (JA, EN)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "ja,en\n猫,cat\nはい,Yes, sir\n"}, "line 3"),
        ({"a.csv": '猫,cat\n犬,"dog\n'}, "line 2"),
        ({"a.txt": "猫 ||| cat\n犬 dog\n鳥 ||| bird\n"}, "line 2"),
        ({"a.txt": "犬 dog\n猫 ||| cat\n鳥 ||| bird\n"}, "line 1"),
        ({"a.tsv": "猫\tcat\n犬 dog\n鳥\tbird\n"}, "line 2"),
        ({"a.jsonl": '{"ja": "猫", "en": "cat"}\n{"ja"\n'}, "line 2"),
        ({"a.ja": JA, "a.en": EN[1:]}, "6 lines"),
        ({"a.ja": JA}, "one column"),
        ({"a.csv": ["猫", "犬", "1,000円"]}, "one column"),
        ({"a.csv": ""}, "no usable"),
        ({"a.xlsx": "no zip"}, "not a readable"),
        ({"a.tmx": tmx("lang", "de", "en")}, "no text in ja"),
        ({"a.tmx": "<tmx><body>"}, "not well-formed"),
        ({"a.tmx": '<!DOCTYPE tmx [<!ENTITY e SYSTEM "a.tmx">]><tmx>&e;</tmx>'}, "does not expand"),
        ({"a.ja.sgm": sgml("srcset", JA), "a.en.sgm": sgml("refset", EN[:5])}, "lacks sentence 6"),
    ],
)
def test_faults_are_named_and_nothing_is_written(imports, files, message):
    assert message in imports(files, fails=True).stderr
    assert not Path("out").exists()


def test_cleaning_accounts_for_every_pair(imports):
    faulty = [("", "=cmd()"), PAIRS[0], ("猫 " * 300, "cat " * 300), ("はい", "yes " * 30)]
    output = imports({"a.csv": table([*PAIRS, *faulty])}, "--no-split").stdout
    assert "1 empty, 1 duplicate, 1 too long, 1 length ratio" in output
    header, *rows = (line.split("\t") for line in lines_of("out/rejected.tsv"))
    assert header == ["reason", "file", "line", "ja", "en"]
    assert [row[2] for row in rows] == ["7", "8", "9", "10"]
    assert rows[0][4] == "'=cmd()"
    assert lines_of("out/train.en") == EN


def test_splits_share_no_source_and_follow_the_seed(imports, cli, short_pairs):
    pairs = list(zip(*short_pairs, strict=True))[:200]
    files = {"a.csv": table(pairs + [(f"{ja[0]} {ja[1:]}", f"Well, {en}") for ja, en in pairs])}
    imports(files, "--test-size", 30)
    sources = [
        {line.replace(" ", "") for line in lines_of(f"out/{n}.ja")}
        for n in ("train", "dev", "test")
    ]
    assert list(map(len, sources)) == [162, 8, 30]
    assert len(set().union(*sources)) == 200
    assert len(mtlab.open_corpus("out").test.source) == 60
    first = lines_of("out/test.en")
    imports(files, "--test-size", 30)
    assert "--force" in imports(files, "--test-size", 30, "--seed", 2, fails=True).stderr
    imports(files, "--test-size", 30, "--seed", 2, "--force")
    assert lines_of("out/test.en") != first
    imports(files, "--no-split", "--force")
    assert not Path("out/test.en").exists()
    own = "corpus", "import", "out/train.ja", "out/train.en", "--pair", "ja-en", "--force"
    assert "also an input" in cli(*own, "-o", "out", fails=True).stderr
    assert "did not make" in cli(*own, "-o", ".", fails=True).stderr


def test_stats_by_hand(cli, write):
    files = {
        "train.xx": ["a b", "c"],
        "train.yy": ["x", "x"],
        "test.xx": ["a b", "d e"],
        "test.yy": ["y", "x"],
    }
    for name, lines in files.items():
        write(f"corpus/{name}", lines)
    command = "corpus", "stats", "corpus", "--pair", "xx-yy"
    test = json.loads(cli(*command, "--json").stdout)["test"]
    assert list(test["sides"]["xx"].values()) == [4, 2, 2, 4, 50]
    assert test["shared_sources"] == {"train": 1}
    assert "50.0%" in cli(*command).stdout


def test_swapped_and_shifted_files_are_suspected(short_pairs):
    def suspicions(source, target, pair="ja-en"):
        return " ".join(
            mtlab.corpus_stats(None, pair, train=(source, target), pretokenized=True)[
                "train"
            ].suspicions
        )

    japanese, english = short_pairs
    assert suspicions(japanese, english) == ""
    assert "swapped" in suspicions(english, japanese)
    assert "swapped" in suspicions(english, ["das ist so"] * len(english), "de-en")
    lines = ["x" * random.Random(n).randint(5, 90) for n in range(900)]
    assert "about line 501" in suspicions(lines, [*lines[:520], *lines[521:], "x"], "xx-yy")
