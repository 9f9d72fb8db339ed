"""Translation probabilities from counts, against dense tables."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mtlab import using_threads
from mtlab.align.estimates import Pooling
from mtlab.align.lexicon import Lexicon
from mtlab.core.ragged import Ragged


def nested_classes(random, n_words):
    levels = [np.arange(n_words)]
    for size in (4, 2):
        levels.append(random.integers(min(size, n_words), size=n_words)[levels[-1]])
    return np.array(levels, np.int32)


def partners_of(is_pair):
    return Ragged.of([np.flatnonzero(row) for row in is_pair])


@given(st.integers(0, 999), st.integers(1, 2), st.sampled_from([0, 0.3]), st.integers(1, 3))
def test_pooled_estimates_equal_sums_over_the_classes(seed, n_columns, least_share, threads):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 9, 2)
    is_counted, is_wanted = random.random((2, *shape)) < 0.6
    counts = random.random((*shape, n_columns)) * is_counted[..., None]
    lexicon = Lexicon(partners_of(is_counted), counts[is_counted], *map(np.ones, shape[::-1]))
    classes = [nested_classes(random, size) for size in shape]
    source, target = factors = [random.random((4, size, 2), np.float32) for size in shape]

    forward, reverse = counts[..., 0], counts[..., -1]
    is_kept = forward > least_share * forward.sum(axis=1, keepdims=True)
    is_kept |= reverse > least_share * reverse.sum(axis=0)
    kept = np.stack([forward, reverse], axis=2) * is_kept[..., None]
    expected = 0.01 + source[-1][:, None] * target[-1]
    for level in range(3):
        alike = [own[level][:, None] == own[level] for own in classes]
        expected += np.einsum("sa,tb,abd,sd,td->std", *alike, kept, source[level], target[level])

    with using_threads(threads):
        found = Pooling(partners_of(is_wanted), *classes)(lexicon, factors, least_share, 0.01)
    np.testing.assert_allclose(found, expected[is_wanted], rtol=1e-5)
