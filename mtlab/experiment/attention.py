"""A neural model's attention, read as a word alignment (Luong, Pham and Manning 2015)."""

from itertools import count

from mtlab.align.api import read_bitext
from mtlab.core.bitext import Bitext
from mtlab.core.errors import MtlabError
from mtlab.core.links import Links
from mtlab.core.translator import PairScorer
from mtlab.experiment.model import Model, within_limit
from mtlab.text.files import TextSource


def align_by_attention(
    model: Model, source: TextSource | Bitext, target: TextSource | None = None
) -> Links:
    """Link each target token to the source token that gets most attention as it is written.

    The tokens are the text's own, as in `align_words`.
    """
    bitext = source if isinstance(source, Bitext) else read_bitext(source, target)
    sides = zip(*map(bitext.words, range(bitext.n_pairs)), strict=True)
    sources, targets = (
        within_limit([" ".join(style.truecased(words)) for words in side])
        for style, side in zip((model.source_style, model.target_style), sides, strict=True)
    )
    scorer = model.translator
    maps = scorer.attention(sources, targets) if isinstance(scorer, PairScorer) else []
    found = [weights for weights in maps if weights is not None]
    if not found:
        raise MtlabError("This model has no attention. Train one with --arch rnnsearch or luong.")
    return Links.of(zip(own.argmax(axis=1), count()) if own.size else () for own in found)
