"""A max-heap of (priority, item) in flat arrays, for kernels. Callers keep its size."""

from mtlab.core.jit import helper
from mtlab.core.ragged import Array


@helper
def push(priorities: Array, items: Array, size: int, priority: float, item: int) -> int:
    at = size
    while at and priorities[(at - 1) >> 1] < priority:
        priorities[at], items[at] = priorities[(at - 1) >> 1], items[(at - 1) >> 1]
        at = (at - 1) >> 1
    priorities[at], items[at] = priority, item
    return size + 1


@helper
def pop(priorities: Array, items: Array, size: int) -> int:
    """Remove the top, which is `items[0]`."""
    size -= 1
    priority, item, at = priorities[size], items[size], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += (child + 1 < size) & (priorities[child + 1] > priorities[child])
        if priorities[child] <= priority:
            break
        priorities[at], items[at] = priorities[child], items[child]
        at = child
    priorities[at], items[at] = priority, item
    return size
