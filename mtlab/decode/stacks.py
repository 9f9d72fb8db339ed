"""Beam search over stacks of hypotheses that cover equally many source words (Koehn 2004).

A stack is filled best first. Every way to extend an earlier hypothesis by one span waits in a
queue under an estimate that needs no language model look-up. Popping one scores it exactly and
queues the span's next option, as in cube pruning (Huang and Chiang 2007).
"""

from typing import NamedTuple

import numpy as np

from mtlab.core.bits import bit_length, lowest_bit, mixed, wide
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array
from mtlab.decode.cepts import cept_state, placement
from mtlab.decode.features import DISTORTION, LM, LN_10, Model, orientation
from mtlab.decode.options import Options, score_in_context
from mtlab.decode.queue import EMPTY, Queue, arrange, put, take
from mtlab.lm.lookup import score_word
from mtlab.lm.model import END, START
from mtlab.phrase.table import MAX_PHRASE_LENGTH, N_ORIENTATIONS

MAX_DISTORTION_LIMIT = 50  # coverage past the first gap must fit one integer
NONE = -1
_BUCKET_WIDTH = 0.005  # of the weights' total size
NODE = np.dtype(
    [
        ("score", "f8"),
        ("future", "f8"),  # the estimate for the words still uncovered
        ("covered", "i8"),  # bit k: whether word `gap + k` is covered
        ("gap", "i4"),  # the first uncovered word
        ("lm_state", "i4"),
        ("lm_score", "f4"),  # of this node's option
        ("option", "i4"),
        ("previous", "i4"),
        ("rival", "i4"),  # the next of the worse nodes that were recombined with this one
        ("n_null", "i4"),  # in a word-based model, the covered words that came from NULL
    ],
    align=True,
)


class Limits(NamedTuple):
    distortion: int
    stack: int  # hypotheses kept in each stack
    pops: int  # hypotheses scored for each stack


class _Workspace(NamedTuple):
    stacks: Array  # [covered words, rank]: nodes
    sizes: Array
    queue: Queue
    by_state: Array  # a hash table of the best node for each state in the current stack


def search(model: Model, options: Options, limits: Limits) -> tuple[Array, int]:
    """All nodes, and the best complete one, whose rivals are the other complete ones."""
    n = len(options.spans)
    nodes = np.empty(n * limits.pops + 1, NODE)
    room = (
        min(n, MAX_PHRASE_LENGTH) * limits.stack * min(n, limits.distortion + 1) + limits.pops + 1
    )
    workspace = _Workspace(
        np.empty((n + 1, limits.stack), np.int32),
        np.zeros(n + 1, np.int32),
        Queue.of(room, _BUCKET_WIDTH * max(float(np.abs(model.weights).sum()), 1e-9)),
        np.empty(2 << limits.pops.bit_length(), np.int32),
    )
    return nodes, _search(model, options, limits, workspace, nodes)


@kernel
def _search(model: Model, options: Options, limits: Limits, work: _Workspace, nodes: Array) -> int:
    n, first = len(options.spans), nodes[0]
    first.score, first.future, first.covered, first.gap = 0, options.future[0, n], 0, 0
    first.lm_state, first.option, first.previous, first.rival = START, 0, NONE, NONE
    first.n_null = 0
    work.stacks[0, 0], work.sizes[0], n_nodes = 0, 1, 1
    for covered in range(1, n + 1):
        waiting = 0
        for length in range(1, min(covered, MAX_PHRASE_LENGTH) + 1):
            for number in work.stacks[covered - length, : work.sizes[covered - length]]:
                waiting = _list_spans(
                    model, options, limits, work.queue, waiting, (nodes, number, length)
                )
        work.by_state[:] = NONE
        top, bucket = arrange(work.queue, waiting), 0
        for _ in range(limits.pops):
            item, bucket = take(work.queue, bucket)
            if item == EMPTY:
                break
            extension, node = work.queue.items[item], nodes[n_nodes]
            node.previous, node.option = extension.node, extension.option
            _extend(model, options, nodes[node.previous], node)
            _recombine(model, options, nodes, n_nodes, work.by_state)
            n_nodes += 1
            option = options.all[node.option]
            if node.option + 1 < options.spans[option.start, option.end - option.start, 1]:
                extension.option += 1
                extension.priority = _priority(
                    model, options, nodes[node.previous], extension.option, node.future
                )
                put(work.queue, item, top, bucket)
        _keep_best(nodes, work, covered)
    return work.stacks[n, 0] if work.sizes[n] else NONE


@helper
def _transition(model: Model, before: np.record, option: np.record) -> float:
    """The weighted distortion and reordering scores."""
    if len(model.cepts.by_entry):
        return placement(model.cepts, wide(before.entry), wide(option.entry))
    turn = orientation(before, option)
    reordering = option.reordering[turn] + before.reordering[N_ORIENTATIONS + turn]
    return float(reordering - model.weights[DISTORTION] * abs(option.start - before.end))


@helper
def _future_after(options: Options, node: np.record, start: int, end: int) -> float:
    """Covering a span splits the run of uncovered words around it."""
    n, offset = len(options.spans), start - node.gap
    earlier, later = node.covered & ((1 << offset) - 1), node.covered >> offset
    left, right = node.gap + bit_length(earlier), start + lowest_bit(later) if later else n
    future = options.future
    return float(node.future - future[left, right] + future[left, start] + future[end, right])


@helper
def _priority(model: Model, options: Options, node: np.record, option: int, future: float) -> float:
    following = options.all[np.uint32(option)]
    transition = _transition(model, options.all[np.uint32(node.option)], following)
    return float(node.score + following.estimate + transition + future)


@helper
def _list_spans(
    model: Model,
    options: Options,
    limits: Limits,
    queue: Queue,
    count: int,
    extending: tuple[Array, int, int],
) -> int:
    """Add an item for the best option of each span of this length that may follow a node."""
    nodes, number, length = extending
    node = nodes[number]
    # A span past the first gap must leave that gap within reach of its end.
    starts = options.starts[length, node.gap] & ((2 << max(limits.distortion - length, 0)) - 1)
    for shift in range(length):
        starts &= ~(node.covered >> shift)
    while starts:
        start, starts = node.gap + lowest_bit(starts), starts & (starts - 1)
        if abs(start - options.all[node.option].end) <= limits.distortion:
            item, future = queue.items[count], _future_after(options, node, start, start + length)
            item.node, item.option = number, options.spans[start, length, 0]
            item.priority = _priority(model, options, node, item.option, future)
            count += 1
    return count


@helper
def _extend(model: Model, options: Options, previous: np.record, node: np.record) -> None:
    option = options.all[node.option]
    bits = ((1 << (option.end - option.start)) - 1) << (option.start - previous.gap)
    closed = lowest_bit(~(previous.covered | bits))
    node.gap, node.covered = previous.gap + closed, (previous.covered | bits) >> closed
    node.future = _future_after(options, previous, option.start, option.end)
    log_prob, state = score_in_context(model.lm, wide(previous.lm_state), option)
    if node.gap == len(options.spans):
        log_prob += score_word(model.lm, state, END)[0]
    node.lm_score, node.lm_state = LN_10 * log_prob, state
    node.score, node.rival = previous.score + option.score + model.weights[LM] * node.lm_score, NONE
    node.score += _transition(model, options.all[previous.option], option)
    if len(model.cepts.by_entry):
        node.n_null = previous.n_null + model.cepts.by_entry[option.entry].n_null
        node.score += model.cepts.closing[node.n_null] if node.gap == len(options.spans) else 0


@helper
def _state(model: Model, options: Options, node: np.record) -> tuple[int, int]:
    """All that later scores depend on."""
    if node.gap == len(options.spans):
        return 0, 0
    last = node.option if model.table.reordering.shape[1] else options.all[node.option].end
    if len(model.cepts.by_entry):
        last = cept_state(model.cepts, wide(options.all[node.option].entry)) << 12 | node.n_null
    # Within one stack, the covered words past the gap also tell where the gap is.
    return node.covered, wide(node.lm_state) << 32 | last


@helper
def _recombine(model: Model, options: Options, nodes: Array, number: int, by_state: Array) -> None:
    state, mask = _state(model, options, nodes[number]), len(by_state) - 1
    at = mixed(mixed(0, state[0]), state[1]) & mask
    while by_state[at] != NONE and _state(model, options, nodes[by_state[at]]) != state:
        at = (at + 1) & mask
    holder = by_state[at]
    if holder == NONE or nodes[number].score > nodes[holder].score:
        nodes[number].rival, by_state[at] = holder, number
    else:
        nodes[number].rival, nodes[holder].rival = nodes[holder].rival, number


@helper
def _keep_best(nodes: Array, work: _Workspace, covered: int) -> None:
    count = bucket = 0
    for number in work.by_state:
        work.queue.items[count].node = number
        count += number != NONE
    for item in work.queue.items[:count]:
        item.priority = nodes[item.node].score + nodes[item.node].future
    arrange(work.queue, count)
    work.sizes[covered] = min(count, work.stacks.shape[1])
    for rank in range(work.sizes[covered]):
        best, bucket = take(work.queue, bucket)
        work.stacks[covered, rank] = work.queue.items[best].node
