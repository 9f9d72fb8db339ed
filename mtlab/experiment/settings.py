"""The settings of the systems that are not neural, or not only."""

from dataclasses import dataclass

from mtlab.core.errors import MtlabError, check_choice

TUNERS = ("mert", "mira", "gis")
SEARCHES = ("stack", "greedy")
TABLES = ("extracted", "joint")
FILE_SETTINGS = ("links", "mono", "lm", "start_from", "rescore_with")
NETWORK_SETTINGS = ("epochs", "max_minutes", "emb_size", "hidden_size", "batch_size")


@dataclass(frozen=True)
class ExampleSettings:
    aligner: str = "agree"
    analogy: bool = True  # or the nearest example's translation, unchanged
    seed: int = 1


@dataclass(frozen=True)
class DecoderSettings:
    aligner: str = "agree"
    order: int = 5
    distortion_limit: int | None = None  # None: chosen on the dev set
    tuner: str = "mira"
    mono: str | None = None  # a file of more target text, for the language model
    lm: str | None = None  # an ARPA file, in place of estimating one
    seed: int = 1

    def __post_init__(self) -> None:
        check_choice("tuner", self.tuner, TUNERS)
        if self.lm and self.mono:
            raise MtlabError("Give --lm or --mono, not both.")


@dataclass(frozen=True)
class WordSettings(DecoderSettings):
    search: str = "stack"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("search", self.search, SEARCHES)


@dataclass(frozen=True)
class PhraseSettings(DecoderSettings):
    links: str | None = None  # a file of links for the training text, in place of the aligner
    table: str = "extracted"
    pair_feature: bool = False  # from an encoder-decoder, trained on the table's pairs
    rescore: bool = False  # n-best lists, with an RNNsearch trained on the corpus
    rescore_with: tuple[str, ...] = ()  # or with these saved models
    # For the networks that are trained along the way:
    epochs: int | None = None
    max_minutes: float | None = None
    emb_size: int | None = None
    hidden_size: int | None = None
    batch_size: int | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("table", self.table, TABLES)
        if self.table == "joint" and self.links:
            raise MtlabError("The joint model uses no word links. Leave out --links.")
        for name in NETWORK_SETTINGS:
            if getattr(self, name) is not None and not self.trains_a_network:
                raise MtlabError(f"The setting {name} needs --pair-feature or --rescore.")

    @property
    def trains_a_network(self) -> bool:
        return self.pair_feature or self.rescore
