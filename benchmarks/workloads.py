"""The inputs of `make bench`: raw English to Japanese, which no setting was chosen on."""

import random
from pathlib import Path

from measure import lines, write

import mtlab


def raw_pairs(data, count):
    """From DATA/kftt. Without it, each pair joins two sentences of the bundled corpus."""
    draw = random.Random(1)
    if data and (folder := Path(data, "kftt")).is_dir():
        pairs = zip(lines(folder / "train.en"), lines(folder / "train.ja"), strict=True)
        return draw.sample([pair for pair in pairs if all(map(str.strip, pair))], count)
    print("There is no DATA/kftt, so the text is the bundled, synthetic corpus.")
    pairs = list(zip(*mtlab.open_corpus(pair="en-ja").train, strict=True))
    twos = (draw.sample(pairs, 2) for _ in range(count))
    return [(f"{first[0]} {second[0]}", first[1] + second[1]) for first, second in twos]


def lay_out(folder, pairs, size):
    """A corpus of `size` pairs, whose dev and test sets grow with it, and its tokens."""
    Path(folder).mkdir()
    splits = {
        "train": pairs[:size],
        "dev": pairs[-size // 100 :],
        "test": pairs[size:][: size // 20],
    }
    for side, code in enumerate(("en", "ja")):
        for split, own in splits.items():
            text = [pair[side] for pair in own]
            write(f"{folder}/{split}.{code}", text)
            write(f"{folder}/{split}-tokens.{code}", mtlab.tokenize(text, code))
    english, japanese = (lines(f"{folder}/train-tokens.{code}") for code in ("en", "ja"))
    write(f"{folder}/both", map(" ||| ".join, zip(english, japanese, strict=True)))
    write(f"{folder}/output.en", (" ".join(line.split()[1:]) for line, _ in splits["train"]))
