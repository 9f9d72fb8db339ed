"""The report's analyses, and the page itself in a real browser."""

import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import mtlab
from mtlab.report import analysis, html

MARKUP = '</script><img src="x" onerror="document.title=1"><b>bold</b> & 😀 cat'
REFERENCE = ["the cat sat on the mat", "a dog barks at night", MARKUP]
GOOD = ["the cat sat on a mat", "a dog barks at night", MARKUP]
BAD = ["the cat is here", "dogs", MARKUP.replace("bold", "thin")]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        assert not os.environ.get("MTLAB_REQUIRE_CHROMIUM")
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a file, which must log no error and ask for nothing else."""
    page, complaints = browser.new_page(viewport={"width": 380, "height": 800}, offline=True), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda sent: sent.is_navigation_request() or complaints.append(sent.url))

    def open_file(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield open_file
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.close()
    assert complaints == []


def test_search_sort_open_and_export(cli, write, visit):
    systems = write("bad", BAD).name, write("<i>$good$", GOOD).name
    texts = (
        "--source",
        write("source", ["猫", "犬", "<s>"]),
        "--train",
        write("s", ["犬"]),
        write("t", ["a dog"]),
    )
    cli("bleu", "-r", write("truth", REFERENCE), *systems, *texts, "--report", "report.html")
    page = visit("report.html")
    sentences = page.locator(".sentence")
    assert "Test sources that also occur in training: 1 of 3." in page.inner_text("body")
    assert sentences.nth(0).locator(".output mark").all_inner_texts() == [
        "the cat sat on",
        "mat",
        "the cat",
    ]

    page.select_option("#order", "first")
    assert sentences.first.inner_text().startswith("Line 2, seen in training")
    page.select_option("#order", "second")
    assert sentences.count() == 0  # the better system wins every line
    page.select_option("#order", "line")
    page.fill("#search", "ONERROR")
    assert sentences.count() == 1
    sentences.locator("summary").click()
    assert sentences.locator("> dl dd").first.inner_text() == MARKUP
    assert (page.locator("img").count(), page.title()) == (0, "mtlab: Scores")

    with page.expect_download() as download:
        page.locator(".export").nth(1).click()
    assert "<i>$good$" in etree.parse(download.value.path()).getroot().xpath("//text()")


def test_a_comparison_shows_how_each_system_got_there(cli, corpus_folder, write, visit):
    config = write("a.toml", "[phrase]\n[rnnsearch]\nepochs = 1\nhidden-size = 8\nemb-size = 8\n")
    flags = "--pair", "ja-en", "--config", config, "--threads", 1, "--sizes", 50, "--seeds", "1,2"
    outside = "--outside", f"human={corpus_folder / 'test.en'}"
    assert "Deviation" in cli("compare", corpus_folder, *flags, *outside, "-o", "run").stdout
    page = visit("run/report.html")
    page.locator(".sentence summary").first.click()
    page.wait_for_selector(".phrases")
    assert page.locator(".grid caption").all_inner_texts()[0] == "Word links"
    text = page.inner_text("body")
    for part in (
        "human beats phrase",
        "Learning curves",
        "corpus size",
        "Seed 2",
        "mtlab compare /",
    ):
        assert part in text


def test_buckets_by_hand():
    evaluation = mtlab.evaluate({"own": ["a a c", "d e f g"]}, [["a b c", "d e f g"]])
    labels, sizes, scores = analysis.bleu_by_length(evaluation, np.array([3, 4]), (0, 2, 4))
    assert (labels, sizes, scores.round().tolist()) == (["2–3", "4+"], [1, 1], [[0, 100]])
    labels, sizes, scores = analysis.word_accuracy(evaluation, Counter(a=20, b=1))
    assert (labels, sizes) == (["0", "1", "10–99"], [5, 1, 1])
    assert scores[0] == pytest.approx([100, 0, 200 / 3])


def test_marks_follow_the_line_as_it_was_written():
    assert html._runs("No, Tom's  here.", "no , tom's here .", "tom's .") == [0, 3, 6, 6, 1]


def test_verdicts_tell_chance_from_a_lead(short_pairs):
    truth = short_pairs[1][:100]
    systems = {"a": truth, "b": ["x", *truth[1:]], "c": ["x"] * 50 + truth[50:]}
    first, second = analysis.verdicts(mtlab.evaluate(systems, [truth]))
    assert first.startswith("a cannot be told from b: the difference may be chance. It beats c by")
    assert second.startswith("b beats c by")


def test_results_draw_themselves_in_a_notebook():
    drawn = [
        mtlab.evaluate({"<b>": ["a"]}, [["a"]]),
        mtlab.align_words(["<b> a", "a"], ["x y", "y"]),
        mtlab.load(Path(__file__).with_name("saved") / "1/rnnsearch").trace(["Das Haus &."])[0],
    ]
    for result, text in zip(drawn, ["<b>", "<b>", "&"], strict=True):
        tree = etree.fromstring(f"<div>{result._repr_html_()}</div>")
        assert text in tree.xpath("//text()")
