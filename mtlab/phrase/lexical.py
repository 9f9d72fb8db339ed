"""Word translation probabilities counted from links, for lexical weights (Koehn et al. 2003)."""

import numpy as np

from mtlab.core.bitext import Bitext
from mtlab.core.grouping import group
from mtlab.core.links import Links
from mtlab.core.ragged import Array


def token_weights(bitext: Bitext, links: Links) -> tuple[Array, Array]:
    """For every source token, then every target token: log of the mean w(token | linked word).

    A phrase pair holds all the links of its words, so its lexical weight is the sum of these.
    """
    words = bitext.source.values, bitext.target.values
    tokens = bitext.linked_tokens(links)
    linked = words[0][tokens[0]], words[1][tokens[1]]
    word_pair, _, counts = group(linked[0].astype(np.int64) * len(bitext.target_vocab) + linked[1])
    degrees = [np.bincount(tokens[side], minlength=len(words[side])) for side in (0, 1)]

    def weights(own: int, other: int) -> Array:
        # An unlinked word counts as linked to NULL, on both sides.
        other_totals = np.bincount(words[other], np.maximum(degrees[other], 1))
        per_link = counts[word_pair] / other_totals[linked[other]]
        sums = np.bincount(tokens[own], per_link, len(words[own]))
        is_unlinked = degrees[own] == 0
        from_null = np.bincount(words[own], is_unlinked)[words[own]] / max(is_unlinked.sum(), 1)
        return np.asarray(
            np.log(np.where(is_unlinked, from_null, sums / np.maximum(degrees[own], 1)))
        )

    return weights(0, 1), weights(1, 0)
