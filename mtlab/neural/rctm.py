"""Recurrent continuous translation models I and II (Kalchbrenner and Blunsom 2013).

A recurrent language model is biased by convolutions over the source. Each convolution is narrow,
treats every feature apart, and is followed by tanh. There is no pooling and no attention.
"""

import torch
from torch import Tensor, nn

from mtlab.neural.lms import RecurrentLM
from mtlab.neural.model import PAD, LengthFirst, Memory, Sizes, State, word_counts
from mtlab.neural.products import Linear
from mtlab.neural.regime import Traits

_WIDEST = 16  # the stack covers 121 columns, and repeats its last kernel for more
_PARTS = 8
_LENGTH_DEVIATIONS = (-0.7, -0.35, 0.0, 0.35, 0.7)


class Kernels(nn.Module):
    """One kernel [width, features] for each width from 2 to `widest`."""

    def __init__(self, widest: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(widest + 1, widest, size))

    @torch.no_grad()
    def initialize(self) -> None:
        """Near a mean, so that a feature says the same whichever kernels a sentence meets."""
        widths = torch.arange(len(self.weight)).clamp(min=1)[:, None, None]
        self.weight.normal_(mean=1.2, std=0.5).div_(widths)

    def forward(self, columns: Tensor, width: int) -> Tensor:
        """[B, S, E] to [B, S - width + 1, E]."""
        left, kernel = columns.shape[1] - width + 1, self.weight[width, :width]
        first, *later = (columns[:, k : k + left] * row for k, row in enumerate(kernel))
        return torch.tanh(sum(later, first))


class RCTM1(RecurrentLM):
    """The convolutional sentence model (CSM) gives one vector, which is the bias of every step."""

    traits = Traits()

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.kernels = Kernels(_WIDEST, sizes.embedding)  # K^i
        self.top_kernels = Kernels(_WIDEST, sizes.embedding)  # L^j
        self.source_input = Linear(sizes.embedding, sizes.hidden, bias=False)  # S

    def initialize(self, as_published: bool) -> None:
        super().initialize(as_published)
        self.kernels.initialize()
        self.top_kernels.initialize()

    def sentence_vector(self, source: Tensor) -> Tensor:
        """Kernels of width 2, 3, 4... until one fits what is left of a sentence."""
        columns, left = self.embed(self.source_embedding, source), (source != PAD).sum(1)
        columns = nn.functional.pad(columns, (0, 0, 0, _WIDEST))
        vectors, width = torch.zeros_like(columns[:, 0]), 2
        while True:
            fits = (left > 0) & (left <= width)
            kernels = self.top_kernels.weight[left.clamp(0, width), :width]
            is_column = torch.arange(width, device=left.device) < left[:, None]
            top = torch.tanh((columns[:, :width] * kernels * is_column[:, :, None]).sum(1))
            vectors = torch.where(fits[:, None], top, vectors)
            left = torch.where(left > width, left - width + 1, 0)
            columns = nn.functional.pad(self.kernels(columns, width), (0, 0, 0, 1))
            if not left.any():
                return vectors
            width = min(width + 1, _WIDEST)

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        bias = self.source_input(self.sentence_vector(source))
        return (bias[:, None],), super().encode(source)[1]

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, None]:
        return self.biased_step(state[0], previous, memory[0])

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self.biased_run(previous, self.encode(source)[0][0][:, 0])


class RCTM2(RecurrentLM, LengthFirst):
    """The convolutions stop at 4-grams (CGM), which unfold into a bias for each target word.

    The equations leave open how the source's 4-grams become as many as the target has. Here each
    target 4-gram is the mean of the source's over the same share of the sentence, plus what each
    feature has learnt to bring from every eighth of the source.
    """

    traits = Traits()

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.kernels = Kernels(3, sizes.embedding)
        self.transform = Linear(sizes.embedding, sizes.embedding)  # T
        self.reordering = nn.Parameter(torch.empty(sizes.embedding, _PARTS, _PARTS))
        self.inverse_kernels = Kernels(3, sizes.embedding)
        self.source_input = Linear(sizes.embedding, sizes.hidden, bias=False)  # S
        self.log_ratio = nn.Parameter(torch.zeros(1))  # of the Poisson mean to the source's length

    def initialize(self, as_published: bool) -> None:
        super().initialize(as_published)
        self.kernels.initialize()
        self.inverse_kernels.initialize()
        nn.init.normal_(self.reordering, mean=2 / _PARTS, std=1 / _PARTS)

    def four_grams(self, source: Tensor) -> Tensor:
        """[B, S, E]: column j reads the words j to j + 3."""
        columns = nn.functional.pad(self.embed(self.source_embedding, source), (0, 0, 0, 3))
        grams: Tensor = self.kernels(self.kernels(columns, 2), 3)
        return grams

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        grams = torch.tanh(self.transform(self.four_grams(source)))
        n_grams = ((source != PAD).sum(1) - 3).clamp(min=1)
        return (grams, n_grams), (*super().encode(source)[1], source.new_zeros(len(source), 1))

    def for_lengths(self, memory: Memory, lengths: Tensor) -> Memory:
        """The bias [B, T, H] of each step. At the step that ends the sentence, it is zero."""
        grams, n_grams = memory
        steps = torch.arange(int(lengths.max()) + 1, device=lengths.device)
        wanted, n_parts = (lengths - 3).clamp(min=1), torch.full_like(lengths, _PARTS)
        parts = _resampled(grams, n_grams, n_parts, _PARTS)
        moved = torch.einsum("bse,est->bte", parts, self.reordering)
        columns = _resampled(grams, n_grams, wanted, len(steps))
        columns = columns + _resampled(moved, n_parts, wanted, len(steps))
        for width in (3, 2):  # a wide convolution undoes a narrow one's loss of columns
            columns = self.inverse_kernels(nn.functional.pad(columns, (0, 0, width - 1, 0)), width)
        return (self.source_input(columns * (steps < lengths[:, None])[:, :, None]),)

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, None]:
        hidden, t = state
        rows = torch.arange(len(t), device=t.device)[:, None]
        bias = memory[0][rows, t.clamp(max=memory[0].shape[1] - 1)]
        readout, after, _ = self.biased_step(hidden, previous, bias)
        return readout, (*after, t + 1), None

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        (biases,) = self.for_lengths(self.encode(source)[0], word_counts(previous.T))
        return self.biased_run(previous, biases.transpose(0, 1))

    def length_log_probabilities(self, source: Tensor, lengths: Tensor) -> Tensor:
        mean = self._mean_length(source)
        return lengths * mean.log() - mean - torch.lgamma(lengths + 1.0)

    def likely_lengths(self, source: Tensor) -> Tensor:
        mean = self._mean_length(source)[:, None]
        return (mean + mean.sqrt() * mean.new_tensor(_LENGTH_DEVIATIONS)).round().long()

    def _mean_length(self, source: Tensor) -> Tensor:
        exact = torch.promote_types(self.log_ratio.dtype, torch.float32)
        return (source != PAD).sum(1) * self.log_ratio.to(exact).exp()


def _resampled(columns: Tensor, n_given: Tensor, n_wanted: Tensor, width: int) -> Tensor:
    """[B, width, E]: cut each sentence into `n_wanted` equal parts, and take the mean of each."""
    step = (n_given / n_wanted)[:, None, None]
    starts = torch.arange(width, device=step.device)[:, None] * step
    given = torch.arange(columns.shape[1], device=step.device)
    common = torch.minimum(starts + step, given + 1) - torch.maximum(starts, given)
    shares = common.clamp(min=0) * (given < n_given[:, None, None]) / step
    return shares.to(columns.dtype) @ columns
