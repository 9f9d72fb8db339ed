"""The best distinct translations in a search graph.

Each path is the best path with some detours, where it takes a recombined rival in place of the
node that beat it. A path's successors add one detour before its earliest, so paths come out in
order of score, each once.
"""

from typing import NamedTuple

import numpy as np

from mtlab.core.bits import mixed
from mtlab.core.jit import helper, kernel
from mtlab.core.ragged import Array, Ragged
from mtlab.decode.features import LM, Model, add_features
from mtlab.decode.heap import pop, push
from mtlab.decode.stacks import NONE
from mtlab.phrase.table import MAX_PHRASE_LENGTH

_PATHS_PER_TRANSLATION = 20  # many paths spell the same words
_LEAST_PATHS = 1000


class NBest(NamedTuple):
    words: Ragged
    steps: Ragged  # rows of (source start, end, table entry), in the order of the translation
    features: Array
    scores: Array


def best_paths(model: Model, options: Array, nodes: Array, goal: int, count: int) -> NBest:
    n_source = nodes[goal]["gap"]
    best = NBest(
        Ragged(np.empty(count * n_source * MAX_PHRASE_LENGTH, np.int32), np.zeros(count + 1, int)),
        Ragged(np.empty((count * n_source, 3), np.int32), np.zeros(count + 1, int)),
        np.zeros((count, len(model.weights))),
        np.zeros(count),
    )
    found = _enumerate(model, options, nodes, goal, best)
    words, chosen = best.words.slice(0, found), best.steps.slice(0, found)
    return NBest(words, chosen, best.features[:found], best.scores[:found])


@kernel
def _enumerate(model: Model, options: Array, nodes: Array, goal: int, best: NBest) -> int:
    wanted = len(best.scores)
    most_paths = max(wanted * _PATHS_PER_TRANSLATION, _LEAST_PATHS) if wanted > 1 else 1
    most_steps = nodes[goal].gap + 1
    paths = np.empty((most_paths, most_steps), np.int32)  # nodes from the last back to node 0
    spellings = np.empty(wanted, np.int64)
    room = 2 * most_paths * most_steps
    scores, detours = np.empty(room), np.empty(room, np.int64)  # path << 42 | step << 30 | node
    waiting, found = push(scores, detours, 0, nodes[goal].score, goal), 0
    for number in range(most_paths):
        if waiting == 0 or found == wanted:
            break
        score, detour = scores[0], detours[0]
        waiting = pop(scores, detours, waiting)
        parent, step, node = detour >> 42, detour >> 30 & 0xFFF, detour & 0x3FFFFFFF
        path, length = paths[number], step
        for earlier in range(step):
            path[earlier] = paths[parent, earlier]
        path[length] = node
        while path[length] != 0:
            path[length + 1] = nodes[path[length]].previous
            length += 1
        spellings[found] = _write_words(options, nodes, path[:length], best.words, found)
        if _is_new(spellings, found):
            _write_features(model, options, nodes, path[: length + 1], best, found)
            best.scores[found] = score
            found += 1
        for at in range(step + (number > 0), length if found < wanted else 0):
            rival = nodes[path[at]].rival
            while rival != NONE:
                if waiting == room:  # only the best can still be popped
                    waiting = _keep_top(scores, detours, most_paths)
                loss = nodes[path[at]].score - nodes[rival].score
                waiting = push(
                    scores, detours, waiting, score - loss, number << 42 | at << 30 | rival
                )
                rival = nodes[rival].rival
    return found


@helper
def _keep_top(scores: Array, detours: Array, count: int) -> int:
    """Shrink a full heap. Items in falling order are a heap too."""
    size = len(scores)
    for _ in range(count):
        top = scores[0], detours[0]
        size = pop(scores, detours, size)
        scores[size], detours[size] = top
    for rank in range(count):
        scores[rank], detours[rank] = scores[-1 - rank], detours[-1 - rank]
    return count


@helper
def _is_new(spellings: Array, last: int) -> bool:
    earlier = 0
    while spellings[earlier] != spellings[last]:
        earlier += 1
    return earlier == last


@helper
def _write_words(options: Array, nodes: Array, path: Array, words: Ragged, row: int) -> int:
    """Returns a hash of the words."""
    end, spelling = words.offsets[row], 0
    for step in range(len(path) - 1, -1, -1):
        option = options[nodes[path[step]].option]
        for k in range(option.length):
            words.values[end], spelling = option.words[k], mixed(spelling, option.words[k] + 1)
            end += 1
    words.offsets[row + 1] = end
    return spelling


@helper
def _write_features(
    model: Model, options: Array, nodes: Array, path: Array, best: NBest, row: int
) -> None:
    end = best.steps.offsets[row]
    for step in range(len(path) - 2, -1, -1):
        node, before = nodes[path[step]], options[nodes[path[step + 1]].option]
        add_features(model, before, options[node.option], best.features[row])
        best.features[row, LM] += node.lm_score
        option, step_row = options[node.option], best.steps.values[end]
        step_row[0], step_row[1], step_row[2] = option.start, option.end, option.entry
        end += 1
    best.steps.offsets[row + 1] = end
