"""Every system of docs/lineage.md, beside the baseline that its paper claims to beat.

Each training has one core, and each network five minutes. Models stay in WORK, so NAMEs can be
trained one at a time. Without NAMEs, all that are missing are trained, and the figures are printed.
"""

import argparse
import os
from pathlib import Path

from measure import MTLAB, lines, run, write

import mtlab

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
    "local-m": f"{NETWORK} --arch luong --attention local-m",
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


if __name__ == "__main__":
    main()
