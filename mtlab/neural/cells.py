"""The gated recurrent unit, and the bookkeeping for running one over padded sentences.

Shapes: B sentences, S source and T target positions, E embedding size, H hidden size.
"""

import torch
from torch import Tensor, nn


def gru_step(inputs: Tensor, state: Tensor, gates: Tensor, candidate: Tensor) -> Tensor:
    """Bahdanau et al.'s unit. `inputs` [..., 3H] are W_z x, W_r x and W x, already projected.

    The reset gate acts before the product with U. `torch.nn.GRU` applies it after, which is a
    different function.
    """
    size = state.shape[-1]
    gate_inputs, candidate_inputs = inputs.split([2 * size, size], dim=-1)
    update, reset = torch.sigmoid(gate_inputs + state @ gates).chunk(2, dim=-1)
    proposal = torch.tanh(candidate_inputs + (reset * state) @ candidate)
    return torch.lerp(state, proposal, update)


class Recurrence(nn.Module):
    """The matrices U_z, U_r and U of one GRU, or of a stack of independent ones."""

    def __init__(self, size: int, *stack: int) -> None:
        super().__init__()
        count = 3 * int(torch.Size(stack).numel())
        blocks = torch.stack([nn.init.orthogonal_(torch.empty(size, size)) for _ in range(count)])
        update, reset, candidate = blocks.view(3, *stack, size, size)
        self.gates = nn.Parameter(torch.cat([update, reset], dim=-1))
        self.candidate = nn.Parameter(candidate.clone())

    def forward(self, inputs: Tensor, first: Tensor | None = None) -> Tensor:
        """Every state after `first`, or after zero: [S, ..., 3H] to [S, ..., H]."""
        gates, candidate = self.gates.to(inputs.dtype), self.candidate.to(inputs.dtype)
        if first is None:
            first = inputs.new_zeros(*inputs.shape[1:-1], candidate.shape[-1])
        states = [first]
        for step_inputs in inputs.unbind():
            states.append(gru_step(step_inputs, states[-1], gates, candidate))
        return torch.stack(states[1:])


def reversed_positions(lengths: Tensor, width: int) -> Tensor:
    """[B, S] positions that reverse each sentence and leave its padding in place."""
    positions = torch.arange(width, device=lengths.device)
    mirrored = lengths[:, None] - 1 - positions
    return torch.where(mirrored >= 0, mirrored, positions)
