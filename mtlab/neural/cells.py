"""The gated recurrent unit, forwards and backwards in time.

Shapes: B sentences, S source and T target positions, E embedding size, H hidden size. `d_x` is the
gradient of the loss with respect to `x`.

The backward pass is written out because autograd would form the gradient of each matrix step by
step, in small products. Here it is one product over all steps.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mtlab.neural.products import outer_sum, product

sigmoid_backward, tanh_backward = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward


class Step(NamedTuple):
    """One step's values, which the backward pass needs again."""

    before: Tensor  # h
    opened: Tensor  # z and r
    remembered: Tensor  # r * h
    proposal: Tensor  # h~
    after: Tensor  # h'


def gru_step(inputs: Tensor, state: Tensor, gates: Tensor, candidate: Tensor) -> Step:
    """Bahdanau et al.'s unit. `inputs` [..., 3H] are W_z x, W_r x and W x, already projected.

    The reset gate acts before the product with U. `torch.nn.GRU` applies it after, which is a
    different function.
    """
    size = state.shape[-1]
    gate_inputs, candidate_inputs = inputs.split_with_sizes([2 * size, size], dim=-1)
    opened = product(state, gates).add_(gate_inputs).sigmoid_()
    update, reset = opened.chunk(2, dim=-1)
    remembered = reset * state
    proposal = product(remembered, candidate).add_(candidate_inputs).tanh_()
    return Step(state, opened, remembered, proposal, torch.lerp(state, proposal, update))


def gru_step_back(
    step: Step, d_after: Tensor, d_inputs: Tensor, gates: Tensor, candidate: Tensor
) -> Tensor:
    """Fill `d_inputs` [..., 3H], and return the gradient of the state before the step."""
    update, reset = step.opened.chunk(2, dim=-1)
    d_proposal = d_after * update
    d_candidate = tanh_backward(d_proposal, step.proposal)
    d_remembered = product(d_candidate, candidate.mT)
    d_opened = torch.cat(
        [(step.proposal - step.before).mul_(d_after), d_remembered * step.before], dim=-1
    )
    d_gates = sigmoid_backward(d_opened, step.opened)
    torch.cat([d_gates, d_candidate], dim=-1, out=d_inputs)
    return product(d_gates, gates.mT).add_(d_after - d_proposal).addcmul_(d_remembered, reset)


def gru_matrix_gradients(steps: Sequence[Step], d_inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Of `gates` and `candidate`, from `d_inputs` [..., T, B, 3H]."""
    size = d_inputs.shape[-1] // 3
    d_gates, d_candidate = d_inputs.flatten(-3, -2).split_with_sizes([2 * size, size], dim=-1)
    before = torch.cat([step.before for step in steps], dim=-2)
    remembered = torch.cat([step.remembered for step in steps], dim=-2)
    return outer_sum(before, d_gates), outer_sum(remembered, d_candidate)


class Recurrence(nn.Module):
    """The matrices U_z, U_r and U of one GRU, or of a stack of independent ones."""

    def __init__(self, size: int, *stack: int) -> None:
        super().__init__()
        self.gates = nn.Parameter(torch.empty(*stack, size, 2 * size))
        self.candidate = nn.Parameter(torch.empty(*stack, size, size))

    def make_orthogonal(self) -> None:
        size = self.candidate.shape[-1]
        for matrices in (*self.gates.chunk(2, dim=-1), self.candidate):
            for matrix in matrices.view(-1, size, size):
                nn.init.orthogonal_(matrix)

    def forward(self, inputs: Tensor, first: Tensor | None = None) -> Tensor:
        """Every state after `first`, or after zero: [..., T, B, 3H] to [..., T, B, H]."""
        if first is None:
            first = torch.zeros_like(inputs[..., 0, :, : self.candidate.shape[-1]])
        states: Tensor = _Unrolled.apply(inputs, first, self.gates, self.candidate)
        return states


class _Unrolled(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, state: Tensor, gates: Tensor, candidate: Tensor
    ) -> Tensor:
        ctx.steps = []
        for step_inputs in inputs.unbind(-3):
            ctx.steps.append(gru_step(step_inputs, state, gates, candidate))
            state = ctx.steps[-1].after
        ctx.save_for_backward(gates, candidate)
        return torch.stack([step.after for step in ctx.steps], dim=-3)

    @staticmethod
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor, ...]:
        d_inputs = d_states.new_empty(*d_states.shape[:-1], 3 * d_states.shape[-1])
        d_state = torch.zeros_like(ctx.steps[0].after)
        matrices = ctx.saved_tensors
        for t in reversed(range(len(ctx.steps))):
            d_state += d_states.select(-3, t)
            d_state = gru_step_back(ctx.steps[t], d_state, d_inputs.select(-3, t), *matrices)
        return d_inputs, d_state, *gru_matrix_gradients(ctx.steps, d_inputs)


def reversed_positions(lengths: Tensor, width: int) -> Tensor:
    """[B, S] positions that reverse each sentence and leave its padding in place."""
    positions = torch.arange(width, device=lengths.device)
    mirrored = lengths[:, None] - 1 - positions
    return torch.where(mirrored >= 0, mirrored, positions)
