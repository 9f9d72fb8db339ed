"""The neural systems beside JoeyNMT's GRU model with Bahdanau attention.

JoeyNMT is `joeynmt` on PATH, and its configuration is DATA/joeynmt-tanaka.yaml.
"""

import json
import re
import statistics
import timeit
from collections import Counter
from datetime import datetime
from pathlib import Path

from measure import FLAGS, MTLAB, THREADS, bleu_of, have, lines, main, run, side_by_side, write

TANAKA = "--pair ja-en --pretokenized"
# JoeyNMT's sizes and batch. Both keep the words that occur twice or more.
LIKE_JOEY = "--emb-size 256 --batch-size 128 --vocabulary words"


def joey_config(data, **changes):
    text = (
        (data / "joeynmt-tanaka.yaml")
        .read_text()
        .replace(" tanaka-small/", f" {data}/tanaka-small/")
    )
    for name, value in changes.items():
        text = re.sub(rf"\b{name}: \w+", f"{name}: {value}", text)
    Path("joey.yaml").write_text(text)
    return "joey.yaml"


def joey_log(pattern):
    """The seconds since its first epoch began, and the number in each matching line."""
    log = lines("joeynmt-run/train.log")

    def moment(line):
        return datetime.strptime(line[:23], "%Y-%m-%d %H:%M:%S,%f")

    started = moment(next(line for line in log if "EPOCH 1" in line))
    matches = ((line, re.search(pattern, line)) for line in log)
    return [((moment(line) - started).total_seconds(), float(m[1])) for line, m in matches if m]


def curve(folder):
    return json.loads(Path(folder, "mtlab.json").read_text())["facts"]["curve"]


def train(corpus, flags):
    cost = run(f"{MTLAB} train-nmt {corpus} {flags} -o model --force {FLAGS}")
    return cost, curve("model")


def test_bleu(corpus, source, target, scoring=""):
    run(f"{MTLAB} translate model -i {corpus}/test.{source} -o output {FLAGS}")
    return bleu_of(f"{corpus}/test.{target}", "output", scoring)


def warm_up(data):
    run(f"{MTLAB} train-nmt controlled -o model --max-minutes 0.01 {FLAGS}")


def mean_rate(rates):
    """Over equal stretches of work, without the first, which warms up."""
    return statistics.harmonic_mean(rates[1:])


def share_of_product_rate(data, size, precision, tokens_per_second):
    """The network's own arithmetic, without padding, against one large matrix product."""
    import torch

    from mtlab.neural.products import product

    words = [" ".join(lines(data / f"tanaka-small/train.{c}")).split() for c in ("ja", "en")]
    n_pairs, embedding = len(lines(data / "tanaka-small/train.ja")), 256
    vocabulary = sum(count > 1 for count in Counter(words[1]).values())
    encoder = 6 * size * (embedding + size) + 2 * size * size
    decoder = 3 * size * (embedding + 3 * size) + size * size
    output = embedding * (2 * (3 * size + embedding) + vocabulary)
    source_share = (len(words[0]) + n_pairs) / (len(words[1]) + n_pairs)
    flops = 6 * (encoder * source_share + decoder + output)  # forwards, and twice that back
    torch.set_num_threads(THREADS)
    matrix = torch.randn(2048, 2048).to(torch.float32 if precision == "fp32" else torch.bfloat16)
    best = 2 * 2048**3 / min(timeit.repeat(lambda: product(matrix, matrix), number=1, repeat=20))
    return f"{flops * tokens_per_second / best:.0%} of {best / 1e9:.0f} GFLOP/s"


def precisions():
    """Without hardware for it, one large product in bfloat16 takes minutes."""
    import torch

    from mtlab.neural.devices import training_dtype

    has_bfloat16 = training_dtype("auto", torch.device("cpu")) == torch.bfloat16
    return ("fp32", "bf16") if has_bfloat16 else ("fp32",)


def training(data):
    """Target tokens a second, with sentence ends and without dev checks."""
    for size in (256, 512):
        if have("joeynmt"):
            config = joey_config(data, hidden_size=size, logging_freq="23, updates: 92")
            run(f"joeynmt train {config} --skip-test")
            rate = mean_rate([rate for _, rate in joey_log(r"Tokens per Sec: +(\d+)")])
            print(f"hidden {size}, JoeyNMT: {rate:,.0f}")
        for precision in precisions():
            flags = f"{TANAKA} {LIKE_JOEY} --hidden-size {size} --precision {precision}"
            _, checks = train(data / "tanaka-small", f"{flags} --max-minutes 0.6")
            rate = mean_rate([check["tokens_per_second"] for check in checks])
            share = share_of_product_rate(data, size, precision, rate)
            print(f"hidden {size}, {precision}: {rate:,.0f}, {share}")


def gpu(data):
    """Tokens a second at the paper's sizes, and then the whole run with default settings."""
    import torch

    if not torch.cuda.is_available():
        return print("skipped: no GPU")
    print(torch.cuda.get_device_name())
    sizes = {"embedding_dim": 620, "hidden_size": 1000, "batch_size": 80}
    for is_half in (False, True) * have("joeynmt"):
        changes = {"use_cuda": True, "fp16": is_half, "logging_freq": "75, updates: 375"}
        run(f"joeynmt train {joey_config(data, **sizes, **changes)} --skip-test")
        rate = mean_rate([rate for _, rate in joey_log(r"Tokens per Sec: +(\d+)")])
        print(f"JoeyNMT, {'fp16' if is_half else 'fp32'}: {rate:,.0f}")
    corpus = data / "tanaka-small"
    flags = f"{TANAKA} --vocabulary words --emb-size 620 --hidden-size 1000 --batch-size 80"
    for precision in ("fp32", "bf16"):
        cost, checks = train(corpus, f"{flags} --precision {precision} --epochs 4")
        rate = mean_rate([check["tokens_per_second"] for check in checks])
        print(f"mtlab, {precision}: {rate:,.0f}; 4 epochs in {cost}")
    cost, _ = train(corpus, TANAKA)
    print(f"default settings: BLEU {test_bleu(corpus, 'ja', 'en', '--tokenize none'):.1f}; {cost}")


def race(data):
    """JoeyNMT's whole run against ours with default settings, and then both translating."""
    if have("joeynmt"):
        run(f"joeynmt train {joey_config(data)} --skip-test")
        train(data / "tanaka-small", f"{TANAKA} {LIKE_JOEY} --hidden-size 256")
        report_race(data)


def report_race(data):
    seconds, best = max(joey_log(r"\(greedy\): bleu: +([\d.]+)"), key=lambda point: point[1])
    ours = next((c["seconds"] for c in curve("model") if c["dev_bleu"] >= best), float("inf"))
    print(f"greedy dev BLEU {best}: JoeyNMT after {seconds:.0f} s, mtlab after {ours:.0f} s")
    write("1", lines(data / "tanaka-small/test.ja")[:1])
    write("500", lines(data / "tanaka-small/test.ja"))
    write("5000", lines(data / "tanaka-small/train.ja")[:5000])
    for name in ("1", "500", "5000"):
        commands = (
            f"joeynmt translate joey.yaml < {name}",
            f"{MTLAB} translate model -i {name} {FLAGS}",
        )
        theirs, ours = side_by_side(commands, 3)
        print(f"beam 5, {name} lines: JoeyNMT {theirs}; mtlab {ours}")


def tanaka(data):
    cost = run(f"{MTLAB} compare {data}/tanaka-small {TANAKA} -o run {FLAGS} > table")
    print(cost, *lines("table")[:11], sep="\n")


def multi30k(data):
    cost, _ = train(data / "multi30k", "--pair de-en")
    print(f"BLEU {test_bleu(data / 'multi30k', 'de', 'en'):.1f}; {cost}")


def kftt(data):
    cost, checks = train(data / "kftt", "--pair ja-en --max-minutes 10")
    bleu = test_bleu(data / "kftt", "ja", "en")
    print(f"BLEU {bleu:.1f} after {checks[-1]['epochs']:.2f} epochs; {cost}")


if __name__ == "__main__":
    main(__doc__, [training, gpu, race, tanaka, multi30k, kftt], warm_up)
