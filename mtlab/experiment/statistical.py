"""The word-based and phrase-based systems, from shared steps to a tuned decoder."""

import numpy as np

from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.core.store import Parts
from mtlab.decode.decoder import Decoder
from mtlab.decode.features import starting_weights
from mtlab.experiment.settings import PhraseSettings, WordSettings
from mtlab.experiment.systems import Trained
from mtlab.experiment.workbench import Workbench
from mtlab.metrics.aer import read_links
from mtlab.phrase.channel import build_channel_table
from mtlab.phrase.scoring import build_phrase_table
from mtlab.phrase.table import PhraseTable
from mtlab.tune.tuner import DISTORTION_LIMITS, tune


def train(system: str, bench: Workbench, settings: WordSettings) -> Trained:
    if not isinstance(settings, PhraseSettings):
        links = bench.links(settings.aligner, one_per_source_word=True)
        return _tuned(build_channel_table(bench.bitext(), links), bench, settings)
    links = _given_links(settings.links, bench) if settings.links else bench.links(settings.aligner)
    return _tuned(build_phrase_table(bench.bitext(), links), bench, settings)


def load(parts: Parts, device: str) -> Decoder:
    return Decoder.from_parts(parts)


def _tuned(table: PhraseTable, bench: Workbench, settings: WordSettings) -> Trained:
    bitext, limit = bench.bitext(), settings.distortion_limit
    decoder = Decoder(
        bitext.source_vocab,
        bitext.target_vocab,
        table,
        bench.language_model(settings.order),
        starting_weights(table),
        DISTORTION_LIMITS[1] if limit is None else limit,
    )
    decoder, dev_bleu = tune(decoder, bench.tokenized().dev, limit is None, settings.seed)
    return Trained(decoder, {"dev_bleu": dev_bleu, "distortion_limit": decoder.distortion_limit})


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
