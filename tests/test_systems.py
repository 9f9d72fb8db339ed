"""What every system must do, and the comparison of them all."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sacrebleu

import mtlab
from mtlab.cli.main import COMMANDS
from mtlab.core.progress import Task
from mtlab.experiment import statistical
from mtlab.experiment.rehearsal import rehearse
from mtlab.experiment.systems import SYSTEMS

SMALL = {"epochs": 12, "emb_size": 48, "hidden_size": 48, "batch_size": 32}
SETTINGS = {name: SMALL | {"learning_rate": 0.01} for name, own in SYSTEMS.items() if own.network}
SETTINGS |= {"hybrid": SMALL | {"epochs": 1, "batch_size": 256}, "rescored": SMALL | {"epochs": 3}}
SETTINGS["transformer"] |= {"learning_rate": 0.002, "batch_size": 16}
SETTINGS |= {slow: SETTINGS[slow] | {"epochs": 28} for slow in ("rctm1", "seq2seq")}
LEAST_BLEU = {"word": 25, "phrase": 70, "hybrid": 70, "rescored": 70, "maxent": 60, "rnnsearch": 60}

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture(scope="module")
def run(one_thread, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert not mtlab.compare(corpus, folder, systems=["all"], settings=SETTINGS).failures
    return folder


def work_done_by(action):
    titles = []
    with mtlab.listening(lambda e: isinstance(e, Task) and e.finished and titles.append(e.title)):
        action()
    return titles


def test_results_are_the_scores_of_the_saved_output(run, corpus):
    results = json.loads((run / "results.json").read_text())
    assert [system["name"] for system in results["systems"]] == list(SYSTEMS)
    assert [system["name"] for system in results["systems"] if not system["p_value"]] == ["example"]
    for system in results["systems"]:
        output = (run / system["name"] / "test.hyp").read_text().splitlines()
        assert system["bleu"] == pytest.approx(
            sacrebleu.corpus_bleu(output, [corpus.test.target]).score
        )
        assert system["bleu"] > LEAST_BLEU.get(system["name"], 4), system["name"]
        assert f"{system['bleu']:.1f}" in (run / "report.html").read_text()


@pytest.mark.parametrize("name", SYSTEMS)
def test_every_system_keeps_the_contract(name, run, corpus, cli):
    def translate(text, *flags):
        return cli("translate", run / name, "--threads", 1, *flags, stdin=text).stdout

    source = corpus.test.source
    output = translate("\n".join(source)).splitlines()
    assert output == (run / name / "test.hyp").read_text().splitlines()
    assert sum(line[0].isupper() and line[-1] in ".?" and line[-2] != " " for line in output) > 30
    assert translate(f"\n \n{source[0]}\n\u3000\n") == f"\n\n{output[0]}\n\n"
    assert translate("\n \n") == "\n\n"
    assert "<unk>" not in translate("Zorroは本を読みます。")
    assert len(translate(source[0] * 100).split()) > 7

    rows = [
        line.split(" ||| ") for line in translate(f"\n{source[0]}", "--nbest", 4).splitlines()[1:]
    ]
    assert [row[0] for row in rows] == ["1"] * 4
    assert rows[0][1] == output[0]
    assert len({row[1] for row in rows}) == 4
    assert [float(row[3]) for row in rows] == sorted((float(row[3]) for row in rows), reverse=True)


@pytest.mark.parametrize("name", ["example", "word", "phrase"])
def test_links_point_at_the_translated_word(name, run):
    (best,) = mtlab.load(run / name).nbest(["トムは本を読みます。"], 1)[0]
    assert (0, best.text.split().index("Tom")) in best.links


def test_the_years_are_listed_and_drawn(run, cli):
    rows = [line.split()[:2] for line in cli("systems").stdout.splitlines()[1:]]
    assert rows == [[name, str(system.year)] for name, system in SYSTEMS.items()]
    assert "BLEU along the years" in (run / "report.html").read_text()


def test_each_family_explains_itself(run, cli):
    def explained(name):
        return cli("translate", run / name, "--explain", stdin="トムは本を読みます。").stdout

    assert "example" in explained("example")
    assert "Fertility0" in explained("word")
    assert "Neural0" in explained("rescored")
    assert "t(f|e)" in cli("lookup", run / "word", "本").stdout
    assert "score 5" in cli("lookup", run / "hybrid", "本").stdout
    assert "no neural part" in cli("export", run / "hybrid", "-o", "moses", fails=True).stderr


def test_attention_is_an_alignment(run, cli, write, tokenized_pairs):
    files = write("s", tokenized_pairs[0][:50]), write("t", tokenized_pairs[1][:50])
    lines = cli("align", *files, "--load", run / "rnnsearch").stdout.splitlines()
    assert [len(line.split()) for line in lines] == [
        len(t.split()) for t in tokenized_pairs[1][:50]
    ]
    assert (
        mtlab.aer(list(mtlab.align_words(*tokenized_pairs).links.lines())[:50], lines).recall > 20
    )
    assert "no attention" in cli("align", *files, "--load", run / "encdec", fails=True).stderr


def test_a_run_translates_side_by_side(run, cli):
    lines = cli("translate", run, stdin="トムは本を読みます。").stdout.splitlines()
    assert [line.split()[0] for line in lines[:-1]] == ["source", *SYSTEMS]


def test_only_stale_steps_run_again(run, corpus_folder, tmp_path):
    run, folder = (
        shutil.copytree(run, tmp_path / "run"),
        shutil.copytree(corpus_folder, tmp_path / "corpus"),
    )

    def work(**flags):
        return work_done_by(lambda: mtlab.compare(mtlab.open_corpus(folder, "ja-en"), run, **flags))

    assert work(systems=["all"], settings=SETTINGS) == []
    retuned = work(systems=["phrase"], settings={"phrase": {"distortion_limit": 3}})
    assert "Tuning" in retuned
    assert "Indexing" not in retuned
    (folder / "test.ja").write_text((folder / "dev.ja").read_text())
    assert work(systems=["word"]) == ["Translating with word"]
    (folder / "train.en").write_text((folder / "train.en").read_text().replace("book", "tome"))
    assert work(systems=["word", "phrase"]).count("Indexing") == 1
    assert "tome" in mtlab.load(run / "phrase").translate(["トムは本を読みます。"])[0]


def test_one_failure_does_not_lose_the_others(cli, corpus_folder, monkeypatch):
    monkeypatch.setattr(statistical, "estimate_channel", lambda *arguments: 1 / 0)
    result = cli(
        "compare",
        corpus_folder,
        "--pair",
        "ja-en",
        "--systems",
        "word,phrase",
        "-o",
        "run",
        fails=True,
    )
    assert "word failed" in result.stderr
    assert result.stdout.splitlines()[2].startswith("phrase")
    assert list(json.loads(Path("run/results.json").read_text())["failures"]) == ["word"]


def test_named_systems_and_sizes(cli, corpus_folder, write):
    write("study/more.en", ["A unicorn."])
    config = '[rigid]\nsystem = "phrase"\ndistortion-limit = 0\n[phrase]\nmono = "more.en"\n'
    command = "compare", corpus_folder, "--pair", "ja-en", "-o", "run", "--config"
    assert "Training pairs" in cli(*command, write("study/a.toml", config), "--sizes", 30).stdout
    scores = json.loads(Path("run/results.json").read_text())["bleu_by_size"]
    assert scores["30"]["phrase"] < scores["820"]["phrase"] > scores["820"]["rigid"]
    assert "unicorn" in mtlab.load("run/phrase").translator.lm.ngrams["words"]
    assert "BLEU by corpus size" in Path("run/report.html").read_text()
    for text, message in [
        ('[phrase]\norder = "five"', "cannot be 'five'"),
        ("[word]\nepochs = 3", "Unknown setting epochs"),
        ("[phrase]\nepochs = 3", "needs --pair-feature"),
        ('["../up"]\nsystem = "word"', "use letters"),
        ("[phrase", "not valid TOML"),
    ]:
        assert message in cli(*command, write("bad.toml", text), fails=True).stderr


def test_users_text_stays_text(cli, write):
    lines = [
        f"{a} <s> [red] ||| {b}"
        for a in ("<script>", "NULL", "&amp;")
        for b in ("</s>", "10\u00a0km", "<unk>")
    ]
    files = write("s", lines), write("t", lines)
    splits = [part for split in ("train", "dev", "test") for part in (f"--{split}", *files)]
    result = cli(
        "compare", *splits, "--pair", "xx-yy", "--pretokenized", "--systems", "phrase", "-o", "run"
    )
    assert Path("run/phrase/test.hyp").read_text().splitlines() == lines
    assert "[red]" in result.stdout
    report = Path("run/report.html").read_text()
    assert report.count("<script>") == 1  # the page's own
    assert "tok:none" in report


def test_training_never_replaces_a_model_unasked(cli, corpus_folder):
    command = "train-word", corpus_folder, "--pair", "ja-en", "-o", "model"
    cli(*command)
    assert "already holds" in cli(*command).stderr
    assert "--force" in cli(*command, "--order", 2, fails=True).stderr
    cli(*command, "--order", 2, "--force")
    assert mtlab.load("model").facts["settings"]["order"] == 2
    assert "not a comparison" in cli("compare", "-o", "model", fails=True).stderr


def test_given_links_follow_the_lines_of_the_files(cli, write):
    files = write("s", ["a b", "", "c"]), write("t", ["y x", "q", "z"])
    command = (
        "train-phrase",
        "--train",
        *files,
        "--dev",
        *files,
        "--test",
        *files,
        "--pair",
        "xx-yy",
        "--pretokenized",
    )
    cli(*command, "--links", write("links", ["0-1 1-0", "", "0-0"]), "-o", "model")
    assert mtlab.load("model").translate(["a", "c"]) == ["x", "z"]
    assert (
        "line 3"
        in cli(
            *command, "--links", write("bad", ["0-0", "", "1-1"]), "-o", "other", fails=True
        ).stderr
    )


def test_corpus_mistakes_get_one_clear_message(cli, corpus_folder, write):
    assert "train.de" in cli("compare", corpus_folder, "--pair", "de-en", fails=True).stderr
    assert "--pair" in cli("compare", corpus_folder, fails=True).stderr
    assert "no such folder" in cli("compare", "absent", "--pair", "ja-en", fails=True).stderr
    files = write("s", ["a", "b"]), write("t", ["a"])
    assert "has 2 lines" in cli("compare", "--train", *files, "--pair", "ja-en", fails=True).stderr
    assert (
        "no such file" in cli("compare", "--train", "s", "x", "--pair", "ja-en", fails=True).stderr
    )
    assert "Unknown system" in cli("compare", "--systems", "magic", fails=True).stderr
    assert "not a model folder" in cli("translate", "absent", fails=True).stderr


def test_ids_out_of_range_never_reach_a_kernel(run, tmp_path):
    folder = shutil.copytree(run / "phrase", tmp_path / "model")
    indices = [
        *folder.glob("table.*s.*.npy"),
        *folder.glob("*first_entry*"),
        *folder.glob("*lookup*"),
    ]
    assert len(indices) >= 7
    for file in indices:
        good = np.load(file)
        bad = good.copy()
        bad.view(np.int32)[-4:] = 10**8
        np.save(file, bad)
        with pytest.raises(mtlab.MtlabError, match="damaged"):
            mtlab.load(folder)
        np.save(file, good)


def test_a_rehearsal_needs_no_aligner():
    work = work_done_by(lambda: rehearse(["hybrid", "joint", "word"]))
    assert work.count("Tuning") == 3
    assert "Indexing" not in work


def test_heavy_libraries_load_only_when_needed(run, corpus_folder, tmp_path):
    flags = "--pair", "ja-en", "--systems", "example,word,phrase"

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "mtlab", *arguments]
        log = subprocess.run(
            command, input="猫", capture_output=True, encoding="utf-8", check=True
        ).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()} & {
            "numpy",
            "numba",
            "torch",
        }

    assert imported("--help") == set()
    assert imported("bleu", "-r", run / "word/test.hyp", run / "word/test.hyp") == {"numpy"}
    for name in ("example", "word", "joint", "phrase"):
        assert imported("translate", run / name) == {"numpy", "numba"}
    for name in COMMANDS:
        assert not imported(name, "--help") & {"numba", "torch"}
    assert "torch" not in imported("align", *[run / "word/test.hyp"] * 2)
    assert "torch" not in imported("compare", corpus_folder, *flags, "-o", tmp_path)
