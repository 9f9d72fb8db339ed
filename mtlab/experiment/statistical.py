"""The word-based and phrase-based systems, from shared steps to a tuned decoder."""

from pathlib import Path

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.core.numbering import number_words
from mtlab.core.store import Parts
from mtlab.core.vocab import split_tokens
from mtlab.decode.decoder import Decoder
from mtlab.decode.features import starting_weights
from mtlab.decode.moses import export_moses
from mtlab.experiment.model import Model
from mtlab.experiment.settings import PhraseSettings, WordSettings
from mtlab.experiment.systems import Attempt, Trained
from mtlab.experiment.workbench import Workbench
from mtlab.lm.arpa import read_arpa
from mtlab.lm.kneser_ney import estimate
from mtlab.lm.target import TargetModel
from mtlab.metrics.aer import read_links
from mtlab.phrase.channel import build_channel_table
from mtlab.phrase.scoring import build_phrase_table
from mtlab.text.files import PathLike, read_text
from mtlab.tune.tuner import DISTORTION_LIMITS, OPTIMIZERS, tune


def train(system: str, bench: Workbench, settings: WordSettings, attempt: Attempt) -> Trained:
    if settings.tuner not in OPTIMIZERS:
        raise MtlabError(f"Unknown tuner {settings.tuner}. Choose from {', '.join(OPTIMIZERS)}.")
    if settings.lm and settings.mono:
        raise MtlabError("Give --lm or --mono, not both.")
    bitext, limit = bench.bitext(), settings.distortion_limit
    if isinstance(settings, PhraseSettings):
        links = (
            _given_links(settings.links, bench) if settings.links else bench.links(settings.aligner)
        )
        table = build_phrase_table(bitext, links)
    else:
        table = build_channel_table(bitext, bench.links(settings.aligner, one_per_source_word=True))
    decoder = Decoder(
        bitext.source_vocab,
        bitext.target_vocab,
        table,
        _language_model(bench, settings),
        starting_weights(table),
        DISTORTION_LIMITS[1] if limit is None else limit,
    )
    dev = bench.tokenized().dev
    decoder, dev_bleu = tune(decoder, dev, settings.tuner, limit is None, settings.seed)
    return Trained(decoder, {"dev_bleu": dev_bleu, "distortion_limit": decoder.distortion_limit})


def load(parts: Parts, device: str) -> Decoder:
    return Decoder.from_parts(parts)


def decoder_of(model: Model) -> Decoder:
    if not isinstance(model.translator, Decoder):
        raise MtlabError("This needs a word-based or phrase-based model, not a neural one.")
    return model.translator


def look_up(model: Model, phrase: str) -> list[tuple[str, list[float]]]:
    """A phrase's translations and their scores. Spaces in it may mark the table's own tokens."""
    decoder, (line,) = decoder_of(model), read_text([phrase]).lines
    tokenized = split_tokens(model.source_style.to_tokens([line])[0])
    return decoder.look_up(split_tokens(line)) or decoder.look_up(tokenized)


def export(model: Model, folder: PathLike) -> None:
    """Write `moses.ini` and its tables into a new or empty folder."""
    decoder, folder = decoder_of(model), Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MtlabError(f"{folder} is not empty. Choose another output.")
    if not decoder.table.targets.lengths.all():
        raise MtlabError("Moses cannot run a word-based model. Export a phrase-based one.")
    export_moses(decoder, folder)


def _language_model(bench: Workbench, settings: WordSettings) -> TargetModel:
    if settings.lm:
        model = read_arpa(settings.lm)
    elif settings.mono:
        text = bench.tokenized()
        more = text.target_style.to_tokens(read_text(settings.mono, bench.corpus.encoding).lines)
        model = estimate(*number_words([*text.train.target, *filter(None, more)]), settings.order)
    else:
        return bench.language_model(settings.order)
    return TargetModel.of(model, bench.bitext().target_vocab)


def _given_links(path: str, bench: Workbench) -> Links:
    links, corpus = read_links(path), bench.corpus
    lines = np.array(corpus.train_lines)[bench.tokenized().kept]
    if lines[-1] >= links.n_pairs:
        raise MtlabError(
            f"{path} has only {links.n_pairs:,} lines. It needs one for each training pair."
        )
    links = links.take(lines)
    if (pair := bench.bitext().first_stray_link(links)) is not None:
        raise MtlabError(
            f"{path}, line {lines[pair] + 1}: a link points outside the sentence pair. Links count "
            "from 0, source first, in the tokens that training uses (see --pretokenized)."
        )
    return links
