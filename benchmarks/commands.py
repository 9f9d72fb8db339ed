"""Every command and its Python call, on a small input and on one ten times as large.

A command's time is its whole process's. A call's is taken after the same call on a tiny input.
"""

import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from measure import FLAGS, MTLAB, THREADS, quick_main, run
from workloads import lay_out, raw_pairs

import mtlab

SIZES = {False: (2000, 20_000), True: (200, 2000)}
MOST_GROWTH = 12, 10  # in time and in memory
PEERS = {"atools", "fast_align", "lmplz", "moses2", "query", "sacrebleu", "sacremoses"}
TOKENS = "train-tokens.en train-tokens.ja"
CORPUS = 'open_corpus(".", "en-ja")'
NETWORK = {"epochs": 1, "emb_size": 64, "hidden_size": 64, "batch_size": 64, "vocab_size": 3000}
NETWORK_FLAGS = " ".join(f"--{name.replace('_', '-')} {n}" for name, n in NETWORK.items())
TIMED_CALL = """
import os, shutil, sys, time
from mtlab import {names}
with using_threads({threads}):
    for folder in ("../tiny", os.getcwd()):
        os.chdir(folder)
        shutil.rmtree("out", ignore_errors=True)
        started = time.perf_counter()
        {call}
open("seconds", "w").write(str(time.perf_counter() - started))
"""


class Job(NamedTuple):
    command: str
    call: str
    peer: str = ""


def training(system):
    return Job(f"train-{system} . --pair en-ja -o {system}", f'train("{system}", {CORPUS}, "out")')


def translating(model):
    return Job(f"translate {model} -i test.en", f'load("{model}").translate("test.en")')


# Later jobs read what earlier ones wrote.
JOBS = {
    "systems": Job("systems", "list(SYSTEMS)"),
    "corpus list": Job("corpus list", "list(CATALOGUE)"),
    "corpus import": Job(
        "corpus import train.en train.ja --pair en-ja -o imported",
        'import_corpus(["train.en", "train.ja"], "en-ja", "out")',
    ),
    "corpus stats": Job("corpus stats . --pair en-ja", 'corpus_stats(".", "en-ja")'),
    "tokenize English": Job(
        "tokenize --lang en -i train.en",
        'tokenize(open("train.en").readlines(), "en")',
        f"sacremoses -l en -j {THREADS} -q tokenize < train.en",
    ),
    "tokenize Japanese": Job(
        "tokenize --lang ja -i train.ja", 'tokenize(open("train.ja").readlines(), "ja")'
    ),
    "bleu": Job(
        "bleu -r train.en output.en",
        'evaluate(["output.en"], ["train.en"])',
        "sacrebleu train.en -i output.en --confidence",
    ),
    "bleu --report": Job(
        "bleu -r train.en output.en --report report.html",
        'write_report(evaluate(["output.en"], ["train.en"]), "report.html")',
    ),
    "align": Job(
        f"align {TOKENS} -o links",
        f"align_words(*{TOKENS.split()})",
        "fast_align -dov -i both; fast_align -dovr -i both",
    ),
    "align --model hmm": Job(
        f"align {TOKENS} --model hmm -o other-links", f'align_words(*{TOKENS.split()}, model="hmm")'
    ),
    "symmetrize": Job(
        "symmetrize links other-links",
        'symmetrize(read_links("links"), read_links("other-links"))',
        "atools -i links -j other-links -c grow-diag-final-and",
    ),
    "aer": Job("aer links other-links", 'aer("links", "other-links")'),
    "lm train": Job(
        "lm train train-tokens.en -o lm.arpa",
        'train_lm("train-tokens.en", "lm.arpa")',
        "lmplz -o 5 -S 200M -T . --discount_fallback < train-tokens.en > theirs.arpa",
    ),
    "lm score": Job(
        "lm score lm.arpa train-tokens.en",
        'score_lm("lm.arpa", "train-tokens.en")',
        "query -v summary lm.arpa < train-tokens.en",
    ),
    **{f"train-{system}": training(system) for system in ("example", "word", "phrase")},
    "train-nmt": Job(
        f"train-nmt . --pair en-ja -o neural {NETWORK_FLAGS}",
        f'train("rnnsearch", {CORPUS}, "out", **{NETWORK})',
    ),
    **{
        f"translate {model}": translating(model)
        for model in ("example", "word", "phrase", "neural")
    },
    "score": Job("score neural test.en test.ja", 'load("neural").score("test.en", "test.ja")'),
    "lookup": Job("lookup phrase the", 'look_up(load("phrase"), "the")'),
    "export": Job("export phrase -o moses", 'export(load("phrase"), "out")'),
    "translate moses.ini": Job(
        "translate moses/moses.ini -i test-tokens.en",
        'load("moses/moses.ini").translate("test-tokens.en")',
        "cd moses; sed 's/|/\\&#124;/g' ../test-tokens.en | "
        f"moses2 -f moses.ini -threads {THREADS} -search-algorithm 1 -cube-pruning-pop-limit 1000",
    ),
    "compare": Job(
        "compare . --pair en-ja --systems example -o run",
        f'compare({CORPUS}, "out", systems=["example"])',
    ),
}


def measured(job, folder):
    """The command's cost, the call's, and the peer's if there is one."""
    flags = "" if job.command == "systems" else FLAGS
    command = run(f"cd {folder}; {MTLAB} {job.command} {flags}")
    if folder == "tiny":
        return command
    names = ", ".join(name for name in mtlab.__all__ if name in f"using_threads {job.call}")
    code = TIMED_CALL.format(names=names, threads=THREADS, call=job.call)
    call = run(f"cd {folder}; '{sys.executable}' -c {shlex.quote(code)}")
    call = call._replace(seconds=float(Path(folder, "seconds").read_text()))
    has_peer = any(shutil.which(word) for word in job.peer.split() if word in PEERS)
    return command, call, run(f"cd {folder}; {job.peer}") if has_peer else ""


def benchmark(data, is_quick):
    small, large = SIZES[is_quick]
    pairs = raw_pairs(data, 2 * large)
    for folder, size in (("tiny", 100), ("small", small), ("large", large)):
        lay_out(folder, pairs, size)
    titles = (
        f"{what}, {size:,} pairs" for size in (small, large) for what in ("Command", "Call", "Peer")
    )
    print("| Job |", " | ".join(titles), "| Growth in time, and in memory |", "\n|" + "---|" * 8)
    for name, job in JOBS.items():
        measured(job, "tiny")  # which compiles the kernels
        first, second = measured(job, "small"), measured(job, "large")
        growth = [after / before for before, after in zip(first[0], second[0], strict=True)]
        is_met = all(own <= most for own, most in zip(growth, MOST_GROWTH, strict=True))
        verdict = "{:.1f}, {:.1f}".format(*growth) + ("" if is_met else ": too much")
        print("|", " | ".join(map(str, [name, *first, *second, verdict])), "|")


if __name__ == "__main__":
    quick_main(__doc__, benchmark)
