"""`moses.ini`, in and out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.threads import together
from mtlab.core.vocab import Vocab
from mtlab.decode.decoder import Decoder
from mtlab.decode.features import layout, starting_weights
from mtlab.decode.stacks import MAX_DISTORTION_LIMIT
from mtlab.lm.arpa import read_arpa, write_arpa
from mtlab.lm.model import NgramModel
from mtlab.lm.target import TargetModel
from mtlab.phrase.moses_tables import escape, read_tables, table_lines
from mtlab.text.files import read_text
from mtlab.text.writing import write_lines

_OUR_NAMES = {
    "PhraseDictionaryMemory": "TranslationModel",
    "KENLM": "LM",
    **{name: name for name in ("LexicalReordering", "Distortion", "WordPenalty", "PhrasePenalty")},
    "UnknownWordPenalty": "UnknownWordPenalty",
}
_ONLY_VALUES = {
    **dict.fromkeys(["input-factor", "output-factor", "factor"], ("0",)),
    "type": tuple(f"{a}msd-bidirectional-fe{b}" for a in ("wbe-", "") for b in ("-allff", "")),
}
_FREE_ARGUMENTS = {"name", "path", "num-features", "table-limit", "order", "lazyken", "load"}
_ONLY_LINES = {"input-factors": [["0"]], "mapping": [["0 T 0"], ["T 0"]]}
# These steer Moses's own search and output. They are no part of the model.
_IGNORED = {"search-algorithm", "cube-pruning-pop-limit", "stack", "beam-threshold", "threads", "v"}


def read_moses(path: Path) -> Decoder:
    """Paths are relative to the ini. What is not supported is refused by name."""
    ini = _Ini(path)
    features = ini.features()
    table, reordering = features["TranslationModel0"], features.get("LexicalReordering0")
    n_scores = ini.integer(table.get("num-features", ""), 1)
    turns = ini.file(reordering) if reordering else None
    with progress.task("Reading Moses's tables"):
        (vocab, phrases), ngrams = together(
            partial(read_tables, ini.file(table), n_scores, turns),
            partial(read_arpa, ini.file(features["LM0"])),
        )
    weights = np.zeros_like(starting_weights(phrases))
    for name, (place, _) in layout(phrases).items():
        if name in features:
            weights[place] = ini.weights(features[name]["name"], place.stop - place.start)
    limit = ini.integer(ini.sections.get("distortion-limit", ["-1"])[0], -1)
    limit = MAX_DISTORTION_LIMIT if limit < 0 else limit
    table_limit = ini.integer(table.get("table-limit", "20"), 0) or int(
        np.diff(phrases.first_entry).max()
    )
    return Decoder(
        source_vocab=vocab,
        target_vocab=vocab,
        table=phrases,
        lm=TargetModel.of(ngrams, vocab),
        weights=weights,
        distortion_limit=limit,
        table_limit=table_limit,
    )


def export_moses(decoder: Decoder, folder: Path) -> None:
    """Moses must run in `folder`, on tokens escaped as by its own tokeniser."""
    table = decoder.table
    source_words, target_words = (
        list(map(escape, v.words)) for v in (decoder.source_vocab, decoder.target_vocab)
    )
    model = NgramModel.from_parts(decoder.lm.ngrams)
    write_arpa(replace(model, vocab=Vocab(map(escape, model.vocab.words))), folder / "lm.arpa")
    with progress.task("Writing Moses's tables"):
        write_lines(
            folder / "phrase-table.gz", table_lines(table, source_words, target_words, False)
        )
        if table.reordering.shape[1]:
            write_lines(
                folder / "reordering-table.gz", table_lines(table, source_words, target_words, True)
            )
    write_lines(folder / "moses.ini", _ini_lines(decoder, len(model.sizes)))


def _ini_lines(decoder: Decoder, order: int) -> Iterator[str]:
    table = decoder.table
    yield "[input-factors]\n0\n\n[mapping]\n0 T 0\n"
    yield f"[distortion-limit]\n{decoder.distortion_limit}\n"
    yield "[feature]\nUnknownWordPenalty\nWordPenalty\nPhrasePenalty\nDistortion"
    yield (
        f"PhraseDictionaryMemory name=TranslationModel0 num-features={table.scores.shape[1]} "
        "path=phrase-table.gz input-factor=0 output-factor=0 "
        f"table-limit={decoder.table_limit}"
    )
    if table.reordering.shape[1]:
        yield (
            "LexicalReordering name=LexicalReordering0 num-features=6 path=reordering-table.gz "
            "type=wbe-msd-bidirectional-fe-allff input-factor=0 output-factor=0"
        )
    yield f"KENLM name=LM0 factor=0 path=lm.arpa order={order}"
    yield "\n[weight]\nUnknownWordPenalty0= 1"
    for name, place in decoder.places.items():
        yield f"{name}= " + " ".join(f"{weight:.8g}" for weight in decoder.weights[place])


class _Ini:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sections: dict[str, list[str]] = {}
        section = ""
        for line in read_text(path).lines:
            line = " ".join(line.partition("#")[0].split())
            if line.startswith("[") and line.endswith("]"):
                section = line[1:-1]
            elif line and not section:
                raise self.error("this is neither a moses.ini nor a model folder")
            elif line:
                self.sections.setdefault(section, []).append(line)
        for name, lines in self.sections.items():
            is_read = name in {"feature", "weight", "distortion-limit", *_IGNORED}
            if not is_read and lines not in _ONLY_LINES.get(name, []):
                raise self.error(f"[{name}] {lines[-1]} is not supported")

    def error(self, reason: str) -> MtlabError:
        return MtlabError(f"{self.path}: {reason}.")

    def features(self) -> dict[str, dict[str, str]]:
        """Each feature's arguments, under our name for it."""
        features: dict[str, dict[str, str]] = {}
        for line in self.sections.get("feature", []):
            kind, *items = line.split()
            if kind not in _OUR_NAMES:
                raise self.error(f"the feature {kind} is not supported")
            arguments = dict(item.partition("=")[::2] for item in items)
            for name, value in arguments.items():
                if name not in _FREE_ARGUMENTS and value not in _ONLY_VALUES.get(name, ()):
                    raise self.error(f"{kind} with {name}={value} is not supported")
            if f"{_OUR_NAMES[kind]}0" in features:
                raise self.error(f"more than one {kind} is not supported")
            features[f"{_OUR_NAMES[kind]}0"] = {"name": f"{kind}0"} | arguments
        if not {"TranslationModel0", "LM0"} <= features.keys():
            raise self.error("[feature] needs a PhraseDictionaryMemory and a KENLM")
        return features

    def file(self, feature: dict[str, str]) -> Path:
        if not feature.get("path"):
            raise self.error(f"{feature['name']} has no path")
        path = self.path.parent / feature["path"]
        packed = Path(f"{path}.gz")  # Moses tries this too
        return packed if packed.exists() and not path.exists() else path

    def integer(self, text: str, lowest: int) -> int:
        if not text.removeprefix("-").isdecimal() or not lowest <= int(text) <= 100_000:
            raise self.error(f"expected a whole number from {lowest}, found '{text}'")
        return int(text)

    def weights(self, name: str, count: int) -> list[float]:
        rows = dict(line.partition("=")[::2] for line in self.sections.get("weight", []))
        try:
            values = [float(value) for value in rows.get(name, "").split()]
            unknown_word = float(rows.get("UnknownWordPenalty0", 1))
        except ValueError:
            values, unknown_word = [], 1
        if unknown_word != 1:
            raise self.error("an UnknownWordPenalty0 weight other than 1 is not supported")
        if len(values) != count or not np.isfinite(values).all():
            raise self.error(f"[weight] needs {progress.counted(count, 'number')} for {name}")
        return values
