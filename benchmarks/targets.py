"""Start-up times, the gain from a second thread, and the first use of each command."""

import time
import timeit

from commands import JOBS, SIZES, TOKENS
from measure import FLAGS, MTLAB, lines, quick_main, run, side_by_side
from workloads import lay_out, raw_pairs

import mtlab
from mtlab.core.progress import Task
from mtlab.phrase.extract import extract

START_UP = {"--help": 0.2, "bleu -r train.en output.en": 0.6, f"align {TOKENS}": 1.0}
FIRST_USES = [
    f"align {TOKENS}",
    f"align {TOKENS} --model ibm5",
    JOBS["lm train"].command,
    *(f"train-{system} . --pair en-ja -o OUT" for system in ("example", "word", "phrase")),
    "compare . --pair en-ja --systems word,phrase -o OUT",
]
MOST_COMPILING = 30


def start_up():
    commands = [f"cd tiny; {MTLAB} {command}" for command in START_UP]
    side_by_side(commands, 1)
    for (command, most), cost in zip(START_UP.items(), side_by_side(commands, 9), strict=True):
        report(command.split()[0], cost.seconds, "s", cost.seconds <= most)


def first_uses():
    """With an empty cache of kernels, less the same command's time with a full one."""
    for number, command in enumerate(FIRST_USES):
        cache = f"cd tiny; XDG_CACHE_HOME=$PWD/cache{number}"
        first, second = (
            run(f"{cache} {MTLAB} {command.replace('OUT', f'{out}{number}')} {FLAGS}").seconds
            for out in "ab"
        )
        report(f"Compiling for {command}", first - second, "s", first - second <= MOST_COMPILING)


def em_seconds(bitext):
    spent = []

    def listen(event):
        if isinstance(event, Task) and event.finished and event.title.startswith("Training"):
            spent.append(time.perf_counter() - event.started)

    with mtlab.listening(listen):
        mtlab.align_words(bitext)
    return sum(spent)


def second_thread():
    bitext = mtlab.read_bitext(*(f"large/{name}" for name in TOKENS.split()))
    links = mtlab.align_words(bitext).links
    tokens = {"train": TOKENS, "dev": "dev-tokens.en dev-tokens.ja", "test": TOKENS}
    flags = " ".join(f"--{split} {files}" for split, files in tokens.items())
    training = f"train-phrase {flags} --pair en-ja --pretokenized"
    run(f"cd large; {MTLAB} {training} -o model")
    model, test = mtlab.load("large/model"), lines("large/test-tokens.en")

    def command(text):
        return lambda n: run(f"cd large; {MTLAB} {text} --threads {n}; rm -rf out", n).seconds

    works = {
        "EM": (1.7, lambda _: em_seconds(bitext)),
        "Extraction": (1.7, lambda _: timeit.timeit(lambda: extract(bitext, links), number=5)),
        "Decoding": (1.7, lambda _: timeit.timeit(lambda: model.translate(test[:200]), number=1)),
        "align": (1.4, command(f"align {TOKENS}")),
        "train-phrase": (1.4, command(f"{training} -o out")),
        "translate": (1.4, command("translate model -i test-tokens.en")),
    }
    for name, (least, work) in works.items():
        seconds = {1: [], 2: []}
        for threads in (1, 2) * (2 if name.startswith("tra") else 5):
            with mtlab.using_threads(threads):
                seconds[threads].append(work(threads))
        gain = min(seconds[1]) / min(seconds[2])
        report(f"{name}, two threads against one", gain, "times", gain >= least)


def report(name, value, unit, is_met):
    print(f"| {name} | {value:.2f} {unit} | {'met' if is_met else 'missed'} |")


def benchmark(data, is_quick):
    size = SIZES[is_quick][1]
    pairs = raw_pairs(data, 2 * size)
    lay_out("tiny", pairs, 100)
    print("| Work | Measured | Target |\n|---|---|---|")
    start_up()
    if not is_quick:
        lay_out("large", pairs, size)
        second_thread()
        first_uses()


if __name__ == "__main__":
    quick_main(__doc__, benchmark)
