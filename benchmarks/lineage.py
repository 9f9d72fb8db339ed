"""Every system of docs/lineage.md, beside the baseline that its paper claims to beat.

Each training has one core, and each network five minutes. Models stay in WORK, so NAMEs can be
trained one at a time. Without NAMEs, all that are missing are trained, and the figures are printed.
"""

import argparse
import math
import os
from dataclasses import replace
from pathlib import Path
from time import perf_counter

from measure import MTLAB, THREADS, lines, run, write

import mtlab
from mtlab.decode.features import starting_weights

TANAKA = "tanaka-small --pair ja-en --pretokenized"
FIRST_10K = "first-10k --pair ja-en --pretokenized"
NETWORK = f"train-nmt {TANAKA} --max-minutes 5 --epochs 100"
SHORTLIST = f"{NETWORK} --vocab-size 500"
LM = "lm train tanaka-small/train.en"
ARCHITECTURES = [name for name, system in mtlab.SYSTEMS.items() if system.network]
TRAININGS = {
    "example": f"train-example {TANAKA}",
    "lookup": f"train-example {TANAKA} --no-analogy",
    "word": f"train-word {TANAKA}",
    "greedy": f"train-word {TANAKA} --search greedy",
    "joint": f"train-phrase {TANAKA} --table joint",
    "maxent": f"train-phrase {TANAKA} --tuner gis",
    "phrase": f"train-phrase {TANAKA}",
    **{name: f"{NETWORK} --arch {name}" for name in ARCHITECTURES},
    "unreversed": f"{NETWORK} --arch seq2seq --no-reverse",
    "local-p": f"{NETWORK} --arch luong --attention local-p",
    "unfed": f"{NETWORK} --arch luong --no-input-feeding",
    "replaced": f"{SHORTLIST} --unknown dictionary",
    "posunk": f"{SHORTLIST} --unknown position",
    "partitioned": f"{NETWORK} --partition-size 500 --candidates 500",
    "kneser-ney": LM,
    **{
        name: f"{LM} --model {name} --dev tanaka-small/dev.en --max-minutes 5"
        for name in ("feedforward", "recurrent")
    },
    "hybrid": f"train-phrase {TANAKA} --pair-feature --max-minutes 5",
    "rescored": f"train-phrase {TANAKA} --rescore-with rnnsearch",
    "rescored-by-lm": f"train-phrase {TANAKA} --rescore-with recurrent",
    "tatoeba": "train-nmt tatoeba-text --pair ja-en --max-minutes 5",
    "fine-tuned": "train-nmt kftt-100k --pair ja-en --max-minutes 5 --start-from tatoeba",
    "kftt": "train-nmt kftt-100k --pair ja-en --max-minutes 5",
    "hansards": "train-nmt hansards-20k --pair fr-en --pretokenized --max-minutes 5",
    "10k-example": f"train-example {FIRST_10K}",
    "10k-lookup": f"train-example {FIRST_10K} --no-analogy",
    **{f"10k-{n}": f"train-nmt {FIRST_10K} --arch {n} --max-minutes 2" for n in ARCHITECTURES},
}

# Each system, and the baseline that it should beat.
CLAIMS = [
    *(("example", "lookup"), ("10k-example", "10k-lookup"), ("word", "greedy"), ("joint", "word")),
    *(("maxent", "untuned"), ("phrase", "word"), ("phrase", "joint"), ("rctm2", "rctm1")),
    *(("hybrid", "phrase"), ("seq2seq", "unreversed"), ("rescored", "phrase")),
    *(("rescored-by-lm", "phrase"), ("rnnsearch", "encdec"), ("luong", "seq2seq")),
    *(("luong", "unfed"), ("local-p", "luong"), ("replaced", "kept")),
    *(("posunk", "kept"), ("partitioned", "kept"), ("partitioned", "unlisted")),
    ("transformer", "rnnsearch"),
]


def lay_out(data):
    """The corpora that the commands name."""

    def corpus(name, origin, languages, size=None):
        Path(name).mkdir(exist_ok=True)
        for code in languages:
            for split in ("train", "dev", "test"):
                if not Path(own := f"{name}/{split}.{code}").exists():
                    write(own, lines(data / origin / f"{split}.{code}")[:size])

    corpus("tanaka-small", "tanaka-small", ("ja", "en"))
    corpus("first-10k", "tanaka-small", ("ja", "en"), 10_000)
    corpus("kftt-100k", "kftt", ("ja", "en"), 100_000)
    corpus("hansards-20k", "hansards", ("fr", "en"), 20_000)
    if not Path("tatoeba-text").exists():
        mtlab.import_corpus(sorted(data.glob("tatoeba/train.*")), "ja-en", "tatoeba-text")


def train(name):
    if not Path(name).exists():
        print(name, run(f"{MTLAB} {TRAININGS[name]} -o {name} --threads 1 --quiet", threads=1))


def tanaka_models():
    """Those that were trained, and three that differ from one of them only in their search."""
    models = {
        name: mtlab.load(name)
        for name, command in TRAININGS.items()
        if (TANAKA in command or FIRST_10K in command) and Path(name).exists()
    }

    def changed(name, **changes):
        return replace(models[name], translator=replace(models[name].translator, **changes))

    rare = {name: models[name].translator.rare for name in ("replaced", "partitioned")}
    return models | {
        "untuned": changed("maxent", weights=starting_weights(models["maxent"].translator.table)),
        "kept": changed("replaced", rare=rare["replaced"]._replace(unknown="keep")),
        "unlisted": changed("partitioned", rare=rare["partitioned"]._replace(candidates=None)),
    }


def report_translation():
    source, reference = lines("tanaka-small/test.ja"), lines("tanaka-small/test.en")
    models, found = tanaka_models(), {}
    for name, model in models.items():
        model.translate(source[:1])
        started = perf_counter()
        found[name] = [best for (best,) in model.nbest(source, 1)]
        speed, facts = len(source) / (perf_counter() - started), model.facts
        epochs = f", {facts['curve'][-1]['epochs']:.1f} epochs" if "curve" in facts else ""
        print(f"{name}: {facts['training_seconds']:.0f} s{epochs}, {speed:,.0f} sentences/s")
    outputs = {name: [best.text for best in own] for name, own in found.items()}
    scores = {s.name: s for s in mtlab.evaluate(outputs, [reference], tokenize="none").systems}
    print(", ".join(f"{name} {own.bleu:.1f}" for name, own in scores.items()))
    for name, other in CLAIMS:
        if name in scores and other in scores:
            gain, p = scores[name].bleu - scores[other].bleu, scores[name].p_values[other]
            print(f"{name} against {other}: {gain:+.1f}, p = {p:.3f}")
    gaps = [a.score - b.score for a, b in zip(found["word"], found["greedy"], strict=True)]
    print(
        f"search errors: greedy {sum(g > 1e-3 for g in gaps)}, stack {sum(g < -1e-3 for g in gaps)}"
    )
    n_tokens = sum(len(line.split()) + 1 for line in reference)
    for name in ("rctm1", "rctm2"):
        total = sum(models[name].score(source, reference))
        print(f"{name}: perplexity {math.exp(-total / n_tokens):.1f}")


def report_language_models():
    for name in ("kneser-ney", "feedforward", "recurrent"):
        model = mtlab.load_neural_lm(name) if Path(name).is_dir() else name
        print(f"{name}: perplexity {mtlab.score_lm(model, 'tanaka-small/test.en').perplexity:.1f}")


def report_fine_tuning():
    for corpus in ("tatoeba-text", "kftt-100k"):
        names = "tatoeba", "fine-tuned", "kftt"
        outputs = {name: mtlab.load(name).translate(f"{corpus}/test.ja") for name in names}
        scores = mtlab.evaluate(outputs, [f"{corpus}/test.en"]).systems
        print(f"on {corpus}:", ", ".join(f"{own.name} {own.bleu:.1f}" for own in scores))


def report_attention(gold):
    train, test = (
        [lines(f"hansards-20k/{s}.{c}") for c in ("fr", "en")] for s in ("train", "test")
    )
    links = {"attention": mtlab.align_by_attention(mtlab.load("hansards"), *test)}
    for model in ("ibm1", "hmm", "ibm4"):
        sides = train[0] + test[0], train[1] + test[1]
        links[model] = mtlab.align_words(*sides, model=model, symmetrize="forward").links
    print(", ".join(f"{name} AER {mtlab.aer(gold, own).aer:.1f}" for name, own in links.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets: see corpora/README.md")
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(TRAININGS))
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    arguments.work.mkdir(exist_ok=True)
    os.chdir(arguments.work)
    lay_out(data)
    for name in arguments.names or TRAININGS:
        train(name)
    if not arguments.names:
        with mtlab.using_threads(THREADS):
            report_translation()
            report_language_models()
            report_fine_tuning()
            report_attention(data / "hansards/test.gold")


if __name__ == "__main__":
    main()
