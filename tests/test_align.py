import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtlab
from mtlab.align import cells, ibm3, rehearsal
from mtlab.align.names import HEURISTICS, MODELS
from mtlab.align.spelling import similar_slots
from mtlab.core.bitext import Bitext
from mtlab.core.links import Links
from mtlab.core.ragged import Ragged

TOY = ["das Haus", "das Buch", "ein Buch"], ["the house", "the book", "a book"]


@pytest.fixture(scope="module")
def cipher():
    """Word-for-word text with a swap and an inserted word, and its true links."""
    random, source, target, gold = np.random.default_rng(0), [], [], []
    for _ in range(400):
        words = random.choice(80, random.integers(4, 12), replace=False)
        order = list(range(len(words)))
        swap = random.integers(len(words) - 1)
        order[swap : swap + 2] = order[swap + 1], order[swap]
        order.insert(random.integers(len(words)), None)
        source.append(" ".join(chr(0x430 + w % 20) + chr(0x430 + w // 20) for w in words))
        target.append(" ".join("um" if i is None else str(words[i]) for i in order))
        gold.append(" ".join(f"{i}-{j}" for j, i in enumerate(order) if i is not None))
    return source, target, gold


def lines_of(alignment):
    return list(alignment.links.lines())


def test_a_saved_aligner_with_negative_counts_is_refused(tmp_path):
    mtlab.align_words(*TOY).save_model(tmp_path / "model")
    file = tmp_path / "model" / "lexicon.counts.npy"
    np.save(file, -np.load(file))
    with pytest.raises(mtlab.MtlabError, match="damaged"):
        mtlab.load_aligner(tmp_path / "model")


@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_saves_and_loads(model, cipher, tmp_path):
    source, target, gold = cipher
    alignment = mtlab.align_words(
        source, target, model=model, symmetrize=None if model == "agree" else "intersect"
    )
    assert mtlab.aer(gold, alignment.links).aer < 5
    alignment.save_model(tmp_path / "model")
    loaded = mtlab.load_aligner(tmp_path / "model")
    again = mtlab.align_words(source, target, model=loaded)
    assert lines_of(again) == list(alignment.linker.links().lines())
    assert again.confidence.scores.tolist() == alignment.confidence.scores.tolist()
    new = mtlab.align_words(
        ["neu " + source[0], "neu", source[1]], [target[0] + " new", "x", target[2]], model=loaded
    )
    assert np.isfinite(new.confidence.scores).all()
    assert new.confidence.scores[2] < np.quantile(alignment.confidence.scores, 0.01)


@pytest.mark.parametrize("model", ["agree", "ibm4"])
def test_threads_and_memory_change_nothing(model, cipher, monkeypatch):
    monkeypatch.setattr(cells, "_CELLS_PER_BLOCK", 4000)
    results = []
    for threads, memory in [(1, None), (2, None), (5, 1e-4)]:
        with mtlab.using_threads(threads), mtlab.using_memory(memory):
            alignment = mtlab.align_words(*cipher[:2], model=model)
            results.append((lines_of(alignment), alignment.confidence.posteriors.tobytes()))
        assert (alignment.linker.cell_index._file is not None) == bool(memory)
    assert results[0] == results[1] == results[2]


def test_the_hash_seed_changes_nothing(cipher, write):
    command = [sys.executable, "-m", "mtlab", "align", write("s", cipher[0]), write("t", cipher[1])]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": n}) for n in "12"
    )
    assert first == second != b""


def test_model_1_never_loses_likelihood_and_ignores_word_order(cipher):
    def perplexities(source):
        seen = []
        mtlab.align_words(
            source, cipher[1], model="ibm1", watch=lambda i: seen.append(i.perplexities[0])
        )
        return seen

    plain = perplexities(cipher[0])
    assert plain == sorted(plain, reverse=True)
    assert perplexities([" ".join(line.split()[::-1]) for line in cipher[0]]) == pytest.approx(
        plain, rel=1e-4
    )


def test_the_hmm_fits_better_than_model_2(cipher):
    last = {}
    for model in ("ibm2", "hmm"):
        mtlab.align_words(
            cipher[0],
            [f"um {t}" if n % 2 else t for n, t in enumerate(cipher[1])],
            model=model,
            watch=lambda i: last.update({i.stage: i.perplexities[0]}),
        )
    assert last["hmm"] < last["ibm1"] > last["ibm2"]


@pytest.mark.parametrize("model", ["agree", "ibm2", "ibm4"])
def test_long_and_uneven_pairs_are_linked(model, cipher, notes):
    n_lines, least = (40, 250) if model == "ibm4" else (160, 1100)  # its many passes are slow
    source, target = (" ".join(side[:n_lines]) for side in cipher[:2])
    word, translations = cipher[0][0].split()[0], " ".join(cipher[1][0].split()[:3] * 4)
    iterations = {"ibm1": 2, "ibm2" if model == "ibm2" else "hmm": 1}
    links = mtlab.align_words(
        [*cipher[0], source, word],
        [*cipher[1], target, translations],
        model=model,
        iterations=iterations,
    ).links
    assert max(links.pair(400))[0] > (10 if model == "ibm2" else least)
    assert links.pair(401)
    assert any("cannot hold 2 pairs" in note for note in notes) == (model == "ibm4")


def test_a_rehearsal_compiles_what_training_calls(cipher):
    rehearsal.rehearse("ibm3")
    mtlab.align_words(cipher[0][:20], cipher[1][:20], model="ibm3")
    assert len(ibm3._run.signatures) == 1


def test_a_pair_past_the_limit_is_refused():
    with pytest.raises(mtlab.MtlabError, match=r"line 2: .* limit is 2,000"):
        mtlab.align_words(["a", "a " * 2001], ["b", "b"])


@given(st.lists(st.tuples(*[st.text("abc ", max_size=8)] * 2), min_size=1, max_size=20))
def test_every_cell_has_the_slot_of_its_words(pairs):
    index = cells.CellIndex(Bitext.of(*zip(*pairs, strict=True)))
    words = list(
        zip(index.partners.row_numbers().tolist(), index.partners.values.tolist(), strict=True)
    )
    assert len(set(words)) == len(words)
    for span in index.spans:
        source, target, slots = index.block(span)
        expected = [
            (s, t) for e, f in zip(source.rows(), target.rows(), strict=True) for s in e for t in f
        ]
        assert [words[slot] for slot in slots] == expected


@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_spelling_similarity_is_the_common_subsequence(first, second):
    def common(a, b):
        if not a or not b:
            return 0
        return 1 + common(a[1:], b[1:]) if a[0] == b[0] else max(common(a[1:], b), common(a, b[1:]))

    first, second = "x" + first, "x" + second
    length = common(first, second)
    similarity = 2 * length / len(first + second)
    expected = [similarity] if first == second or (length >= 3 and similarity > 0.5) else []
    assert similar_slots(Ragged.of([[0]]), [first], [second])[1].tolist() == pytest.approx(expected)


def test_spelling_and_prefixes_link_words_seen_once(cipher):
    source = [*cipher[0], *["house", "garden"] * 20, "houses gardens", "Москва Париж 1999"]
    target = [*cipher[1], *["talossa", "puutarha"] * 20, "puutarhat talossani", "1999 Moskva Paris"]
    assert lines_of(mtlab.align_words(source, target))[-2:] == ["0-1 1-0", "0-1 1-2 2-0"]


def naive_symmetrize(forward, reverse, method):
    chosen, union = forward & reverse, forward | reverse
    if method in ("intersect", "union"):
        return chosen if method == "intersect" else union

    def free(link):
        return sum(all(other[side] != link[side] for other in chosen) for side in (0, 1))

    before = None
    while before != chosen:
        before = set(chosen)
        for s, t in sorted(union):
            for ds, dt in [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]:
                if (s, t) in chosen and (s + ds, t + dt) in union and free((s + ds, t + dt)):
                    chosen.add((s + ds, t + dt))
    for link in sorted(forward) + sorted(reverse) if "final" in method else []:
        if free(link) >= (2 if method.endswith("and") else 1):
            chosen.add(link)
    return chosen


link_sets = st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=7)


@pytest.mark.parametrize("method", HEURISTICS)
@given(pairs=st.lists(st.tuples(link_sets, link_sets), max_size=4))
def test_symmetrisation_equals_the_definition(method, pairs):
    pairs = [*pairs, ({(0, 0), (1, 1), (1, 2)}, {(0, 0), (1, 1), (2, 1)}), (set(), set())]
    result = mtlab.symmetrize(*map(Links.of, zip(*pairs, strict=True)), method)
    for number, (forward, reverse) in enumerate(pairs):
        assert result.pair(number) == sorted(naive_symmetrize(forward, reverse, method))
        assert forward & reverse <= set(result.pair(number)) <= forward | reverse


def test_directions_are_source_first_and_combine_as_files(cli, write, cipher):
    files = write("s", cipher[0]), write("t", cipher[1])
    for direction, side in (("forward", 1), ("reverse", 0)):
        cli("align", *files, "--model", "hmm", "--symmetrize", direction, "-o", direction)
        assert mtlab.aer(cipher[2], Path(direction)).aer < 15
        links = mtlab.read_links(Path(direction))
        assert all(
            len({link[side] for link in links.pair(n)}) == len(links.pair(n)) for n in range(400)
        )
    assert (
        cli("symmetrize", "forward", "reverse").stdout
        == cli("align", *files, "--model", "hmm").stdout
    )


def test_an_empty_side_gives_an_empty_line(cli, write):
    result = cli("align", write("s", "猫\n\n犬\n"), write("t", "cat\nbird\ndog\n"))
    assert result.stdout == "0-0\n\n0-0\n"
    assert "line 2" in result.stderr


def test_unspaced_japanese_is_segmented_with_a_note(cli, write, short_pairs, tokenized_pairs):
    target = write("t", tokenized_pairs[1])
    raw = cli("align", write("raw", short_pairs[0]), target)
    tokens = cli("tokenize", "--lang", "ja", "-i", "raw").stdout
    segmented = cli("align", write("tokens", tokens), target)
    assert raw.stdout == segmented.stdout
    assert "mtlab tokenize" in raw.stderr
    assert "mtlab tokenize" not in segmented.stderr


def test_exports(cli, write):
    write("toy", [f"{s} ||| {t}" for s, t in zip(*TOY, strict=True)] + ['=SUM(1) ||| "x'])
    flags = [
        part
        for name in ("posteriors", "scores", "dictionary", "a3")
        for part in (f"--{name}", name)
    ]
    assert cli("align", "toy", *flags).stdout == "0-0 1-1\n" * 3 + "0-0\n"
    posteriors = [item.split(":") for item in Path("posteriors").read_text().split()]
    assert [link for link, _ in posteriors[:2]] == ["0-0", "1-1"]
    assert all(0.5 < float(posterior) <= 1 for _, posterior in posteriors)
    assert all(-math.inf < float(score) for score in Path("scores").read_text().split())
    entries = Path("dictionary").read_text().splitlines()
    assert {"buch\tbook\t2\t1.0000\t1.0000", '\'=sum(1)\t"""x"\t1\t1.0000\t1.0000'} < set(entries)
    header, *pair = Path("a3").read_text().splitlines()[:3]
    assert header.startswith(
        "# Sentence pair (1) source length 2 target length 2 alignment score : "
    )
    assert pair == ["the house ", "NULL ({ }) das ({ 1 }) Haus ({ 2 }) "]


def test_the_grid_lines_up_wide_characters(cli, write):
    grid = cli("align", write("toy", ["a 猫猫\ta 猫猫"]), "--show", 1).stdout
    assert grid.splitlines()[:4] == ["       猫", "     a 猫", "a    # .", "猫猫 . #"]


def test_the_trace_shows_the_textbook_table(cli, write):
    files = write("s", TOY[0]), write("t", TOY[1])
    trace = cli("align", *files, "--model", "ibm1", "--iterations", "ibm1=2", "--trace").stderr
    assert "the 0.500  house 0.250  book 0.250" in trace
    assert trace.count("perplexity") == 2


def test_all_models_side_by_side(cli, write, cipher):
    files = [write(name, lines[:60]) for name, lines in zip("stg", cipher, strict=True)]
    table = cli(
        "align",
        *files[:2],
        "--model",
        "all",
        "--gold",
        files[2],
        "--iterations",
        "ibm3=1,ibm4=1,ibm5=1",
    )
    assert tuple(line.split()[0] for line in table.stdout.splitlines()[2:]) == MODELS


def test_mistakes_are_refused_before_the_work(cli, write):
    files = write("s", TOY[0]), write("t", TOY[1])
    assert "also an input" in cli("align", *files, "-o", "t", fails=True).stderr
    assert "ibm1 or hmm" in cli("align", *files, "--iterations", "ibm4=2", fails=True).stderr
    assert "did not make it" in cli("align", *files, "--save", ".", fails=True).stderr
    assert "no sentence pairs" in cli("align", write("empty", ""), fails=True).stderr
