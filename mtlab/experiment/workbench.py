"""The work that systems share: tokenising, aligning and the language model, each done once."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mtlab import __version__
from mtlab.core import clock, progress, store
from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.text.corpus import Corpus, Split
from mtlab.text.style import Style

if TYPE_CHECKING:
    from mtlab.core.bitext import Bitext
    from mtlab.lm.target import TargetModel

MAX_TOKENS = 400


class Tokenized(NamedTuple):
    source_style: Style
    target_style: Style
    train: Split
    dev: Split
    kept: list[int]  # which of the corpus's training pairs


class Workbench:
    """With a `folder`, steps are also kept between runs, under a digest of their inputs."""

    def __init__(self, corpus: Corpus, folder: Path | None = None) -> None:
        self.corpus, self.folder = corpus, folder
        self._results: dict[str, tuple[store.Parts, float]] = {}
        self._bitext: Bitext | None = None
        self._used: set[str] = set()
        self._seconds_in_steps = 0.0

    def tokenized(self) -> Tokenized:
        parts = self._step("tokens", self._tokenize)
        return Tokenized(
            Style.from_parts(parts["source_style"]),
            Style.from_parts(parts["target_style"]),
            Split(*parts["train"]),
            Split(*parts["dev"]),
            parts["kept"],
        )

    def bitext(self) -> "Bitext":
        from mtlab.core.bitext import Bitext

        source, target = self._step("tokens", self._tokenize)["train"]
        self._bitext = self._bitext or Bitext.of(source, target)
        return self._bitext

    def links(self, aligner: str, one_per_source_word: bool = False) -> Links:
        """Symmetrised links, or those of the reverse direction."""
        bitext = self.bitext()

        def align() -> store.Parts:
            from mtlab.align.training import AlignSettings, train_aligner

            linker = train_aligner(bitext, AlignSettings(aligner))
            return {"both": linker.links()._asdict(), "reverse": linker.links("reverse")._asdict()}

        parts = self._step(f"links-{aligner}", align)
        links = Links(**parts["reverse" if one_per_source_word else "both"])
        if bitext.first_stray_link(links) is not None:
            raise MtlabError(f"The saved links in {self.folder} are damaged. Delete that folder.")
        return links

    def language_model(self, order: int) -> "TargetModel":
        from mtlab.lm.kneser_ney import estimate
        from mtlab.lm.target import TargetModel

        _, target, _, vocab = self.bitext()
        parts = self._step(
            f"lm-{order}",
            lambda: TargetModel.of(estimate(vocab, target, order), vocab).parts(),
        )
        return TargetModel.from_parts(parts, vocab)

    def stopwatch(self) -> Callable[[], float]:
        """Starts one that charges the shared steps in use as if they had run just now."""
        self._used.clear()
        started = clock.now() - self._seconds_in_steps

        def seconds() -> float:
            own = clock.now() - self._seconds_in_steps - started
            return own + sum(self._results[name][1] for name in self._used)

        return seconds

    def _step(self, name: str, compute: Callable[[], store.Parts]) -> store.Parts:
        if name not in self._results:
            started = clock.now()
            recipe = store.digest(__version__, self.corpus.training_digest)
            if self.folder and store.is_current(self.folder / name, recipe, replace=True):
                manifest, parts = store.load(self.folder / name)
                self._results[name] = parts, manifest.facts["seconds"]
            else:
                self._results[name] = parts, seconds = compute(), clock.now() - started
                if self.folder:
                    manifest = store.Manifest("step", recipe, {"seconds": seconds})
                    store.save(self.folder / name, manifest, parts)
            self._seconds_in_steps += clock.now() - started
        self._used.add(name)
        return self._results[name][0]

    def _tokenize(self) -> store.Parts:
        corpus = self.corpus
        source_style, source = Style.learn(
            corpus.train.source, None if corpus.pretokenized else corpus.source_language
        )
        target_style, target = Style.learn(
            corpus.train.target, None if corpus.pretokenized else corpus.target_language
        )
        train = Split(source, target)
        dev = Split(
            source_style.to_tokens(corpus.dev.source), target_style.to_tokens(corpus.dev.target)
        )
        kept = _usable(train, "training")
        return {
            "source_style": source_style.parts(),
            "target_style": target_style.parts(),
            "train": train.take(kept),
            "dev": dev.take(_usable(dev, "dev")),
            "kept": kept,
        }


def _usable(split: Split, role: str) -> list[int]:
    kept = [
        number
        for number, (source, target) in enumerate(zip(*split, strict=True))
        if source and target and max(source.count(" "), target.count(" ")) < MAX_TOKENS
    ]
    if not kept:
        raise MtlabError(
            f"No {role} pair has 1 to {MAX_TOKENS} tokens a side. Put one sentence on each line."
        )
    if left_out := len(split.source) - len(kept):
        pairs = progress.counted(left_out, f"{role} pair")
        progress.note(f"Left out {pairs} without 1 to {MAX_TOKENS} tokens a side.")
    return kept
