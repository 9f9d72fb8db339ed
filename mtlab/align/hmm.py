"""The HMM (Vogel et al. 1996) with NULL states (Och and Ney 2003).

    p(i | i') = (1 - p0) ((1 - u) c(i - i') / sum_k c(k - i') + u / l)

With probability p0 a word comes from NULL instead, and the chain stays at i'. A NULL state jumps
onward exactly as its position does, so the forward pass keeps only their sum. The chain starts at
position 0, just before the first word.

c(d) = near(d) + far, where near is 0 beyond a reach, so that long sentences stay cheap. near may
depend on the classes of the word at i' and of the generated word; the plain HMM has one class.
"""

import numpy as np

from mtlab.align.grids import Grid
from mtlab.align.stage import Expectation, Stage, Tables
from mtlab.align.trellis import JumpCounts, Jumps, forward_backward, viterbi
from mtlab.core.lanes import LANES
from mtlab.core.ragged import Array

_LIGHTEST_JUMP = 1e-6


class HMM(Stage):
    reach = 100
    null_probability = 0.2
    uniform_share = 0.2

    def first_tables(self) -> Tables:
        ones = np.ones((1, 2 * self.reach + 1), np.float32)
        return {"leaving": ones, "arriving": ones, "far": np.array([_LIGHTEST_JUMP])}

    def word_classes(self) -> tuple[Array, Array]:
        """Of the given and of the generated words: rows of the tables."""
        return np.zeros(1, np.int32), np.zeros(1, np.int32)

    def counting_stride(self) -> int:
        """Jumps are counted in one group of pairs out of this many, and in each block's first."""
        return 1

    def jumps(self) -> Jumps:
        given, generated = self.word_classes()
        leaving, arriving, far = (self.tables[name] for name in JumpCounts._fields)
        shares = float(far[0]), self.null_probability, self.uniform_share
        return Jumps(given, generated, leaving, arriving, *shares)

    def expect(self, grid: Grid) -> Expectation:
        scales = np.ones((*grid.cells.shape[:2], LANES), np.float32)
        counts = {name: np.zeros(self.tables[name].shape) for name in JumpCounts._fields}
        forward_backward(grid, self.jumps(), scales, JumpCounts(**counts), self.counting_stride())
        return Expectation(np.log(scales).sum(axis=1), counts)

    def maximize(self, counts: Tables) -> None:
        total = max(counts["leaving"].sum(), 1e-30)
        near = np.maximum(counts["leaving"].sum(axis=0, keepdims=True) / total, _LIGHTEST_JUMP)
        self.tables["leaving"] = near.astype(np.float32)
        self.tables["far"] = np.clip(counts["far"] / total, _LIGHTEST_JUMP, 1)

    def best(self, grid: Grid) -> Array:
        return viterbi(grid, self.jumps())
