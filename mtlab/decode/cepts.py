"""What the stack search must know to run IBM Model 4 in place of a phrase-based model."""

from typing import NamedTuple

import numpy as np

from mtlab.core.jit import helper
from mtlab.core.ragged import Array

REACH = 30  # longer jumps count as this one
CEPT = np.dtype(
    [
        ("head", "i4"),  # the position of its first word
        ("head_class", "i4"),
        ("center", "i4"),
        ("own_class", "i4"),  # of its target word
        ("n_null", "i4"),  # words from NULL that the same step covers
    ]
)


class Cepts(NamedTuple):
    """Scores are weighted already."""

    by_entry: Array  # CEPT. The last stands for the start of the sentence
    log_head: Array
    weight: float  # of the distortion
    closing: Array  # the weighted score at the end, by the number of words from NULL


NO_CEPTS = Cepts(np.zeros(0, CEPT), np.zeros((0, 0, 0), np.float32), 0.0, np.zeros(0))


@helper
def head_place(head: int, center: int) -> int:
    return REACH + min(max(head - center, -REACH), REACH)


@helper
def placement(cepts: Cepts, before: int, entry: int) -> float:
    """d_1 of an entry's cept, after the cept of another."""
    last, new = cepts.by_entry[before], cepts.by_entry[entry]
    place = head_place(new.head, last.center)
    return float(cepts.weight * cepts.log_head[last.own_class, new.head_class, place])


@helper
def cept_state(cepts: Cepts, entry: int) -> int:
    """All of an entry's cept that the next one's placement depends on."""
    return int(cepts.by_entry[entry].center << 6 | cepts.by_entry[entry].own_class)
