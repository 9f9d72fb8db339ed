"""Phrase-based translation and language models, beside Moses and lmplz.

Moses needs moses2, lmplz, mert, mgiza, train-model.perl, mert-moses.pl and
clean-corpus-n.perl on PATH.
"""

import shutil
from pathlib import Path

import numpy as np
from measure import FLAGS, MTLAB, THREADS, bleu_of, have, lines, main, run, side_by_side, write

from mtlab.align.names import MODELS
from mtlab.lm.arpa import read_arpa

MOSES2 = f"moses2 -threads {THREADS}"


def bleu(reference, output, flags=""):
    return f"BLEU {bleu_of(reference, output, flags):.2f}"


def nbest(path):
    """Each sentence's first entry. moses2 writes one more than it is asked for."""
    fields = (line.split("|||") for line in reversed(lines(path)))
    rows = [row for _, row in sorted({int(row[0]): row for row in fields}.items())]
    return np.array([row[1].strip() for row in rows]), np.array([float(row[3]) for row in rows])


def agreement(ours, theirs):
    (texts, scores), (their_texts, their_scores) = nbest(ours), nbest(theirs)
    same = texts == their_texts
    return (
        f"same or higher {np.mean(same | (scores > their_scores)):.1%}, "
        f"score within 1e-3 {np.mean(abs(scores - their_scores)[same] < 1e-3):.1%} of the same, "
        f"mean score {scores.mean():.4f} against {their_scores.mean():.4f}"
    )


def train_and_test(folder, pair, flags="", scoring=""):
    source, target = pair.split("-")
    cost = run(f"{MTLAB} train-phrase '{folder}' --pair {pair} -o model --force {FLAGS} {flags}")
    run(f"{MTLAB} translate model -i '{folder}/test.{source}' -o output {FLAGS}")
    print(f"mtlab {flags}: {bleu(folder / f'test.{target}', 'output', scoring)}, {cost}")
    return cost


def warm_up(data):
    run(f"{MTLAB} train-phrase controlled -o model; echo 猫 | {MTLAB} translate model")
    run(f"{MTLAB} export model -o moses; {MTLAB} lm score moses/lm.arpa moses/moses.ini")


def decoding(data):
    """Moses's own model. Loading is the time that an empty input takes."""
    folder = data / "moses-tanaka"
    write("long", lines(folder / "test.ja") * 10)
    write("empty", [])
    decoders = {"mtlab": f"{MTLAB} translate '{folder}/moses.ini' {FLAGS}"}
    run(f"{decoders['mtlab']} --nbest 1 -i '{folder}/test.ja' -o ours")
    print("mtlab against moses:", agreement("ours", folder / "test.moses.nbest"))
    if have("moses2"):
        decoders["moses2"] = f"(cd '{folder}'; {MOSES2} -f moses.ini)"
        run(f"cd '{folder}'; {MOSES2} -f moses.ini -n-best-list {Path.cwd()}/theirs 1 < test.ja")
        print("mtlab against moses2:", agreement("ours", "theirs"))
    inputs = ["empty", f"'{folder}/test.ja'", "long"]
    costs = side_by_side([f"{own} < {text}" for own in decoders.values() for text in inputs], 1)
    for name, loading, test, long in zip(
        decoders, costs[::3], costs[1::3], costs[2::3], strict=True
    ):
        speed = 5000 / (long.seconds - loading.seconds)
        print(f"{name}: loading {loading}; 500 lines {test}; {speed:,.0f} lines/s on 5,000")


def tanaka(data):
    for seed in (1, 2, 3):
        train_and_test(
            data / "tanaka-small", "ja-en", f"--pretokenized --seed {seed}", "--tokenize none"
        )


def aligners(data):
    for model in MODELS:
        train_and_test(
            data / "tanaka-small", "ja-en", f"--pretokenized --aligner {model}", "--tokenize none"
        )


def training(data):
    """From text to a tuned model, with Moses's features. Its dev BLEU is flat by round 7."""
    folder = data / "tanaka-small"
    flags = "--pretokenized --tuner mert --distortion-limit 12"
    own = train_and_test(folder, "ja-en", flags, "--tokenize none")
    if not have("moses2", "lmplz", "mert", "mgiza", "train-model.perl", "mert-moses.pl"):
        return
    mgiza, mert = (Path(shutil.which(name)).parent for name in ("mgiza", "mert"))
    cube_pruning = "[search-algorithm]\\n1\\n[cube-pruning-pop-limit]\\n1000\\n"
    cost = run(
        f"mkdir moses; cd moses; clean-corpus-n.perl '{folder}/train' ja en clean 1 80;"
        f"lmplz -o 5 -S 2G < '{folder}/train.en' > lm.arpa;"
        "train-model.perl -corpus clean -f ja -e en -alignment grow-diag-final-and "
        "-reordering msd-bidirectional-fe -lm 0:5:$PWD/lm.arpa:8 -mgiza -mgiza-cpus 1 -parallel "
        f"-cores {THREADS} -external-bin-dir '{mgiza}';"
        "sed -i '/^\\[distortion-limit/{n;s/.*/12/}' model/moses.ini;"
        f"printf '\\n{cube_pruning}' >> model/moses.ini;"
        f"mert-moses.pl '{folder}/dev.ja' '{folder}/dev.en' $(which moses2) model/moses.ini "
        f"--mertdir '{mert}' --decoder-flags='-threads {THREADS}' --threads {THREADS} "
        "--return-best-dev --maximum-iterations 7"
    )
    run(f"{MOSES2} -f moses/mert-work/moses.ini < '{folder}/test.ja' > output")
    score = bleu(folder / "test.en", "output", "--tokenize none")
    print(f"Moses: {score}, {cost}, {cost.seconds / own.seconds:.1f} times ours")


def export(data):
    """moses2 on our exported model, against mtlab on the model itself."""
    folder = data / "tanaka-small"
    if not have("moses2"):
        return
    train_and_test(folder, "ja-en", "--pretokenized", "--tokenize none")
    run(f"{MTLAB} export model -o moses")
    run(f"{MTLAB} translate model --nbest 1 -i '{folder}/test.ja' -o ours")
    run(f"cd moses; {MOSES2} -f moses.ini -n-best-list ../theirs 1 < '{folder}/test.ja'")
    write(
        "theirs", (line.replace("&apos;", "'").replace("&quot;", '"') for line in lines("theirs"))
    )
    print("mtlab against moses2:", agreement("ours", "theirs"))


def multi30k(data):
    for seed in (1, 2, 3):
        train_and_test(data / "multi30k", "de-en", f"--seed {seed}")


def kftt(data):
    train_and_test(data / "kftt", "ja-en")
    write("line", lines(data / "kftt/test.ja")[:1])
    print("first line:", *side_by_side([f"{MTLAB} translate model -i line {FLAGS}"], 3))


def language_model(data):
    write("text", filter(str.strip, lines(data / "hansards/train.en")))
    commands = [f"{MTLAB} lm train text -o ours.arpa {FLAGS}"]
    commands += ["lmplz -o 5 -S 4G -T . < text > theirs.arpa"] * have("lmplz")
    for name, cost in zip(("mtlab", "lmplz"), side_by_side(commands, 3), strict=False):
        print(f"{name}: {cost}")
    if len(commands) == 1:
        return
    ours, theirs = read_arpa("ours.arpa"), read_arpa("theirs.arpa")
    print(f"n-grams {ours.sizes}, {theirs.sizes}")
    gaps = abs(by_spelling(ours, ours.vocab) - by_spelling(theirs, ours.vocab)).max(axis=1)
    print(f"largest difference: {gaps[0]:.1e} in log probability, {gaps[1]:.1e} in back-off")


def by_spelling(model, vocab):
    """The entries in an order that does not depend on how the model numbers its words."""
    spellings = np.append(np.arange(3), vocab.lookup(model.vocab.words) + 3)
    keys, first = np.append(spellings[model.word], 0).astype(np.uint64), model.sizes[0]
    for size in model.sizes[1:]:
        own = slice(first, first + size)
        keys[own] += (keys[model.context[own]] + 1) * np.uint64(0x9E3779B97F4A7C15)
        first += size
    return np.array([model.log_prob, model.backoff])[:, np.argsort(keys[:-1])]


if __name__ == "__main__":
    main(
        __doc__,
        [decoding, tanaka, aligners, training, export, multi30k, kftt, language_model],
        warm_up,
    )
