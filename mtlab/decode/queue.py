"""A bucket queue for kernels: items come out best first, to within one bucket's width.

Pruning needs no finer order than that, and each step takes constant time where a heap's would not.
"""

from typing import NamedTuple

import numpy as np

from mtlab.core.jit import helper
from mtlab.core.ragged import Array

EMPTY = -1
N_BUCKETS = 1024
_ITEM = np.dtype([("priority", "f8"), ("node", "i4"), ("option", "i4"), ("next", "i4")], align=True)


class Queue(NamedTuple):
    items: Array
    heads: Array  # by bucket: the first of a list of items
    width: float

    @staticmethod
    def of(room: int, width: float) -> "Queue":
        return Queue(np.empty(room, _ITEM), np.empty(N_BUCKETS + 1, np.int32), width)


@helper
def arrange(queue: Queue, count: int) -> float:
    """Queue the first `count` items. Returns the top priority, which later calls measure from."""
    top = -np.inf
    for bucket in range(N_BUCKETS):
        queue.heads[bucket] = EMPTY
    queue.heads[N_BUCKETS] = 0  # stops `take`
    for item in range(count):
        top = max(top, queue.items[item].priority)
    for item in range(count):
        put(queue, item, top, 0)
    return top


@helper
def put(queue: Queue, item: int, top: float, first_bucket: int) -> None:
    depth = (top - queue.items[item].priority) / queue.width
    bucket = max(first_bucket, int(depth)) if depth < N_BUCKETS - 1 else N_BUCKETS - 1
    queue.items[item].next, queue.heads[bucket] = queue.heads[bucket], item


@helper
def take(queue: Queue, bucket: int) -> tuple[int, int]:
    """The best item from this bucket on, or EMPTY, and its bucket."""
    while queue.heads[bucket] == EMPTY:
        bucket += 1
    if bucket == N_BUCKETS:
        return EMPTY, bucket
    item = queue.heads[bucket]
    queue.heads[bucket] = queue.items[item].next
    return item, bucket
