"""The word-based and phrase-based systems, from shared steps to a tuned decoder."""

from dataclasses import replace
from typing import Any

import numpy as np

from mtlab.core.checks import checked_numbers
from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.core.numbering import number_words
from mtlab.core.store import Parts
from mtlab.core.translator import Translator
from mtlab.decode.decoder import Decoder
from mtlab.decode.features import starting_weights
from mtlab.decode.loglinear import LogLinear
from mtlab.decode.scored import ScoredDecoder
from mtlab.experiment.settings import DecoderSettings, PhraseSettings, WordSettings
from mtlab.experiment.systems import Attempt, Trained
from mtlab.experiment.workbench import Workbench
from mtlab.lm.arpa import read_arpa
from mtlab.lm.kneser_ney import estimate
from mtlab.lm.target import TargetModel
from mtlab.phrase.joint import build_joint_table
from mtlab.phrase.scoring import build_phrase_table
from mtlab.phrase.table import PhraseTable
from mtlab.text.files import read_text
from mtlab.text.link_files import read_links
from mtlab.tune.rescoring import Rescorer
from mtlab.tune.tuner import DISTORTION_LIMITS, dev_bleu, tune
from mtlab.word.channel import estimate_channel
from mtlab.word.decoder import WordDecoder
from mtlab.word.scoring import NOISY_CHANNEL


def train(
    system: str, bench: Workbench, settings: WordSettings | PhraseSettings, attempt: Attempt
) -> Trained:
    if isinstance(settings, WordSettings):
        return _train_word(bench, settings)
    return _train_phrase(bench, settings, attempt)


def load(system: str, parts: Parts, device: str) -> Translator:
    if "channel" in parts:
        return WordDecoder.from_parts(parts)
    decoder = Decoder.from_parts(parts)
    if "scorer" not in parts and "rescorers" not in parts:
        return decoder
    from mtlab.experiment.hybrids import Member  # which imports torch

    if "scorer" in parts:
        decoder = ScoredDecoder.around(decoder, Member.from_parts(parts["scorer"], device))
    if "rescorers" not in parts:
        return decoder
    scorers = [Member.from_parts(own, device) for own in parts["rescorers"].values()]
    weights = checked_numbers(parts["rescoring_weights"], len(decoder.weights) + len(scorers))
    return Rescorer(decoder, scorers, weights)


def _train_word(bench: Workbench, settings: WordSettings) -> Trained:
    links = bench.links(settings.aligner, one_per_source_word=True)
    channel, weights = estimate_channel(bench.bitext(), links), np.array(NOISY_CHANNEL)
    untuned = WordDecoder(**_shared(bench, settings), channel=channel, weights=weights)
    decoder, facts = tuned(untuned, bench, settings)  # the stack search gives the better lists
    assert isinstance(decoder, WordDecoder)
    if settings.search != decoder.method:
        decoder = replace(decoder, method=settings.search)
        facts["dev_bleu"] = dev_bleu(decoder, bench.tokenized().dev)
    return Trained(decoder, facts)


def _train_phrase(bench: Workbench, settings: PhraseSettings, attempt: Attempt) -> Trained:
    if settings.trains_a_network or settings.rescore_with:
        from mtlab.experiment import hybrids  # which imports torch
    scorers = [hybrids.saved_model(own, bench, settings.device) for own in settings.rescore_with]
    untuned = phrase_decoder(bench, settings)
    if settings.pair_feature:
        untuned = ScoredDecoder.adding(untuned, hybrids.pair_model(untuned, settings, attempt))
    decoder, facts = tuned(untuned, bench, settings)
    if settings.rescore:
        scorers.append(hybrids.sentence_model(bench, settings, attempt))
    if not scorers:
        return Trained(decoder, facts)
    start = Rescorer(decoder, scorers, np.append(decoder.weights, np.zeros(len(scorers))))
    rescorer, score = start.tuned(bench.tokenized().dev, settings.tuner, settings.seed)
    return Trained(rescorer, facts | {"dev_bleu": score})


def phrase_decoder(bench: Workbench, settings: PhraseSettings) -> Decoder:
    """With its starting weights."""
    table = _phrase_table(bench, settings)
    return Decoder(**_shared(bench, settings), table=table, weights=starting_weights(table))


def _phrase_table(bench: Workbench, settings: PhraseSettings) -> PhraseTable:
    if settings.table == "joint":
        return build_joint_table(bench.bitext())
    links = _given_links(settings.links, bench) if settings.links else bench.links(settings.aligner)
    return build_phrase_table(bench.bitext(), links)


def _shared(bench: Workbench, settings: DecoderSettings) -> dict[str, Any]:
    bitext, limit = bench.bitext(), settings.distortion_limit
    return {
        "source_vocab": bitext.source_vocab,
        "target_vocab": bitext.target_vocab,
        "lm": _language_model(bench, settings),
        "distortion_limit": DISTORTION_LIMITS[1] if limit is None else limit,
    }


def tuned(
    decoder: LogLinear, bench: Workbench, settings: DecoderSettings
) -> tuple[LogLinear, dict[str, Any]]:
    dev, chooses_limit = bench.tokenized().dev, settings.distortion_limit is None
    decoder, score = tune(decoder, dev, settings.tuner, chooses_limit, settings.seed)
    return decoder, {"dev_bleu": score, "distortion_limit": decoder.distortion_limit}


def _language_model(bench: Workbench, settings: DecoderSettings) -> TargetModel:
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
