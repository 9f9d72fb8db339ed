"""Equal keys, found by sorting."""

import numpy as np

from mtlab.core.ragged import Array, Ragged


def sort_keys(keys: Array) -> tuple[Array, Array]:
    """The stable order of keys from 0 up, and which places in it start a run of equal keys.

    Key and position are sorted as one word, which is several times as fast as `np.argsort`. Keys
    too wide for that take two passes.
    """
    position_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + position_bits < 64:
        ordered = np.left_shift(keys, position_bits, dtype=np.int64)
        ordered |= np.arange(len(keys))
        ordered.sort()
        order = ordered & ((1 << position_bits) - 1)
        ordered >>= position_bits
    else:
        low_bits = 63 - position_bits
        order = sort_keys(keys & ((1 << low_bits) - 1))[0]
        order = order[sort_keys(keys[order] >> low_bits)[0]]
        ordered = keys[order]
    is_first = np.ones(len(keys), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return order, is_first


def group(keys: Array) -> tuple[Array, Array, Array]:
    """Number the distinct keys in rising order.

    Returns each key's number, and each number's first member and count.
    """
    order, is_first = sort_keys(keys)
    numbers = np.empty(len(keys), np.int32)
    numbers[order] = np.cumsum(is_first, dtype=np.int32) - 1
    firsts = np.flatnonzero(is_first)
    return numbers, order[firsts], np.diff(firsts, append=len(keys))


def commonest(keys: Array, values: Array, limit: int) -> Array:
    """One place for each of a key's `limit` commonest values: by key, then the commonest first."""
    _, places, counts = group(keys.astype(np.int64) * (int(values.max(initial=0)) + 1) + values)
    places = places[np.lexsort((-counts, keys[places]))]
    return np.asarray(places[ranks_in_runs(keys[places]) < limit])


def ranks_in_runs(keys: Array) -> Array:
    """For sorted keys, how many equal ones come before each."""
    return np.asarray(np.arange(len(keys)) - np.searchsorted(keys, keys))


def rank_rows(rows: Ragged) -> Array:
    """Numbers that are equal for equal rows, and rise with length, then with the values."""
    lengths, width = rows.lengths, int(rows.values.max(initial=0)) + 1
    ranks, first = np.zeros(rows.n_rows, np.int64), 1
    longer, prefixes = np.arange(rows.n_rows), np.zeros(rows.n_rows, np.int32)
    for at in range(int(lengths.max(initial=0))):
        goes_on = lengths[longer] > at
        longer, prefixes = longer[goes_on], prefixes[goes_on].astype(np.int64)
        prefixes, members, _ = group(prefixes * width + rows.values[rows.offsets[longer] + at])
        ranks[longer], first = first + prefixes, first + len(members)
    return ranks
