"""From a user's files to a corpus folder."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mtlab.core import progress, store
from mtlab.core.errors import MtlabError
from mtlab.core.spreadsheets import delimited_lines
from mtlab.corpora import cleaning
from mtlab.corpora.formats import read_pairs
from mtlab.corpora.pairs import Pair, Request
from mtlab.corpora.suspicions import suspicions
from mtlab.text.corpus import Split, held_out_sources, languages_of, source_key
from mtlab.text.files import PathLike
from mtlab.text.writing import refuse_overwriting


@dataclass(frozen=True)
class Imported:
    read: int  # pairs, before cleaning
    rejected: dict[str, int]  # by reason
    splits: dict[str, int]


def import_corpus(
    files: PathLike | Sequence[PathLike],
    pair: str,
    output: PathLike,
    *,
    columns: Sequence[str | int] = (),
    header: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    clean: bool = True,
    max_length: int = cleaning.MAX_WORDS,
    max_ratio: float = cleaning.MAX_RATIO,
    dev_size: int | None = None,
    test_size: int | None = None,
    seed: int = 1,
    force: bool = False,
) -> Imported:
    """Write `train`, `dev` and `test` files, and `rejected.tsv` with the pairs that were left out.

    The sizes count distinct sources, since all translations of a source go to the same split.
    """
    paths = list(files) if isinstance(files, Sequence) and not isinstance(files, str) else [files]
    languages, folder = languages_of(pair), Path(output)
    if languages[0] == languages[1] or len(columns) not in (0, 2):
        raise MtlabError("Give two different language codes, and two --columns or none.")
    store.is_current(folder, "", replace=True)
    for own in store.files_of(folder):
        refuse_overwriting(own, *paths)
    with progress.task("Reading"):
        pairs = read_pairs(
            paths, Request(languages, list(map(str, columns)), header, sheet, encoding)
        )
    faults = list(cleaning.faults(pairs, max_length, max_ratio)) if clean else [None] * len(pairs)
    kept = [pair for pair, fault in zip(pairs, faults, strict=True) if not fault]
    counts = Counter(filter(None, faults))
    if not kept:
        why = "".join(f" {reason}: {n:,}." for reason, n in counts.items())
        raise MtlabError(f"{', '.join(map(str, paths))}: no usable sentence pairs.{why}")
    for suspicion in suspicions(_sides(pairs), languages):
        progress.note(f"Warning: {suspicion}")

    splits = _split(kept, {"test": test_size, "dev": dev_size}, seed)
    lines = {
        f"{name}.{language}": side
        for name, own in splits.items()
        for language, side in zip(languages, _sides(own), strict=True)
    }
    rejected = [[f, p.file, p.line, *p[:2]] for p, f in zip(pairs, faults, strict=True) if f]
    titles = ["reason", "file", "line", *languages]
    lines["rejected.tsv"] = list(delimited_lines([titles, *rejected], "\t"))
    texts = {name: "\n".join([*own, ""]) for name, own in lines.items()}
    result = Imported(len(pairs), dict(counts), {name: len(own) for name, own in splits.items()})
    recipe = store.digest(texts)
    if not store.is_current(folder, recipe, force):
        store.save(
            folder, store.Manifest(store.CORPUS, recipe, {"pair": pair, **vars(result)}), {}, texts
        )
    return result


def _sides(pairs: Sequence[Pair]) -> Split:
    return Split([pair.source for pair in pairs], [pair.target for pair in pairs])


def _split(pairs: list[Pair], sizes: dict[str, int | None], seed: int) -> dict[str, list[Pair]]:
    keys = [source_key(pair.source) for pair in pairs]
    home = dict.fromkeys(keys, "train")
    for name, size in sizes.items():
        free = [key for key, split in home.items() if split == "train" and key]
        if size and size >= len(free):
            raise MtlabError(f"--{name}-size {size} would leave nothing to train on.")
        if size != 0 and len(free) > 1:
            home |= dict.fromkeys(held_out_sources(free, seed, size), name)
    splits = {
        name: [pair for pair, key in zip(pairs, keys, strict=True) if home[key] == name]
        for name in ("train", "dev", "test")
    }
    return {name: own for name, own in splits.items() if own}
