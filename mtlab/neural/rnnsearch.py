"""RNNsearch (Bahdanau et al. 2014): the decoder looks back at the source for every word.

Step i attends with the previous state, predicts y_i from that same state, and only then reads
y_i:  c_i = attend(s_(i-1));  y_i ~ readout(s_(i-1), y_(i-1), c_i);  s_i = GRU(s_(i-1), y_i, c_i).
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mtlab.neural.attention import AttentionGradients, Glance, Source, attend
from mtlab.neural.cells import (
    Recurrence,
    Step,
    gru_matrix_gradients,
    gru_step,
    gru_step_back,
    reversed_positions,
)
from mtlab.neural.model import PAD, MaxoutReadout, Memory, SequenceModel, Sizes, State
from mtlab.neural.products import Linear, outer_sum, product
from mtlab.neural.regime import Traits


class Decoder(NamedTuple):
    """The weights that are used inside the time loop."""

    query: Tensor  # W_a [H, H]
    energy: Tensor  # v [H]
    context_input: Tensor  # C_z, C_r and C [2H, 3H]
    gates: Tensor
    candidate: Tensor

    def look(self, source: Source, state: Tensor) -> Glance:
        queries = product(state, self.query).view(len(source.padding), -1, state.shape[-1])
        return attend(source, queries, self.energy)

    def read(self, word_inputs: Tensor, state: Tensor, context: Tensor) -> Step:
        inputs = product(context, self.context_input).add_(word_inputs)
        return gru_step(inputs, state, self.gates, self.candidate)


class RNNSearch(SequenceModel):
    traits = Traits(
        published={"emb_size": 620, "batch_size": 80, "vocab_size": 30_000, "max_length": 50},
        attends=True,
        is_replayable=True,
    )

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        embedding, hidden = sizes.embedding, sizes.hidden
        self.forward_input = Linear(embedding, 3 * hidden)
        self.backward_input = Linear(embedding, 3 * hidden)
        self.encoder = Recurrence(hidden, 2)  # both directions, as one batched product
        self.first_state = Linear(hidden, hidden)
        self.keys = Linear(2 * hidden, hidden)  # U_a
        self.query = Linear(hidden, hidden, bias=False)
        self.energy = nn.Parameter(torch.zeros(hidden))
        self.word_input = Linear(embedding, 3 * hidden)
        self.context_input = Linear(2 * hidden, 3 * hidden, bias=False)
        self.decoder = Recurrence(hidden)
        self.readout = MaxoutReadout(sizes, 2 * hidden)

    def initialize(self, as_published: bool) -> None:
        super().initialize(as_published)
        if as_published:
            nn.init.normal_(self.keys.weight, std=0.001)
            nn.init.normal_(self.query.weight, std=0.001)

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        is_word = source != PAD
        rows = torch.arange(len(source), device=source.device)
        mirror = reversed_positions(is_word.sum(1), source.shape[1]).T * len(source) + rows

        def mirrored(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 1).index_select(0, mirror.flatten()).view_as(sequences)

        words = self.embed(self.source_embedding, source.T)  # [S, B, E]
        inputs = torch.stack([self.forward_input(words), self.backward_input(mirrored(words))])
        forward, backward = self.encoder(inputs)
        backward = mirrored(backward)
        annotations = torch.cat([forward.transpose(0, 1), backward.transpose(0, 1)], dim=-1)
        annotations = self.dropout(annotations)
        padding = torch.where(is_word[:, None], 0.0, -torch.inf).to(annotations.dtype)
        first = torch.tanh(self.first_state(backward[0]))
        return Source(annotations, 2 * self.keys(annotations), padding), (first.unsqueeze(1),)

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State, Tensor]:
        word, hidden, decoder = self.embed(self.target_embedding, previous), state[0], self._loop()
        if len(state) > 1:  # after the first step, the state waits for the word that was chosen
            hidden = decoder.read(self.word_input(word), *state).after
        context, weights, _ = decoder.look(Source(*memory), hidden)
        return self.readout(hidden, word, context), (hidden, context), weights

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        memory, (first,) = self.encode(source)
        words = self.embed(self.target_embedding, previous)
        inputs = self.word_input(words[1:])
        states, contexts = _Unrolled.apply(inputs, first[:, 0], *memory, *self._loop())
        readouts: Tensor = self.readout(states, words, contexts)
        return readouts

    def _loop(self) -> Decoder:
        recurrent = self.decoder.gates, self.decoder.candidate
        return Decoder(self.query.weight.T, self.energy, self.context_input.weight.T, *recurrent)


class _Unrolled(torch.autograd.Function):
    """The states [T, B, H] and contexts [T, B, 2H] that predict each target word."""

    @staticmethod
    def forward(ctx: Any, word_inputs: Tensor, state: Tensor, *given: Tensor) -> tuple[Tensor, ...]:
        source, decoder = Source(*given[:3]), Decoder(*given[3:])
        states, ctx.glances, ctx.steps = [state], [decoder.look(source, state)], []
        for inputs in word_inputs:
            ctx.steps.append(decoder.read(inputs, states[-1], ctx.glances[-1].context[:, 0]))
            states.append(ctx.steps[-1].after)
            ctx.glances.append(decoder.look(source, states[-1]))
        results = torch.stack(states), torch.stack([g.context[:, 0] for g in ctx.glances])
        ctx.save_for_backward(*results, *given)
        return results

    @staticmethod
    def backward(ctx: Any, d_states: Tensor, d_contexts: Tensor) -> tuple[Tensor | None, ...]:
        states, contexts, *given = ctx.saved_tensors
        source, decoder = Source(*given[:3]), Decoder(*given[3:])
        attention = AttentionGradients(source, decoder.energy)
        d_inputs = states.new_empty(len(ctx.steps), states.shape[1], 3 * states.shape[2])
        d_queries, d_state = torch.empty_like(states), torch.zeros_like(states[0])
        for t in reversed(range(len(states))):
            d_context = d_contexts[t]
            if t < len(ctx.steps):
                d_state = gru_step_back(
                    ctx.steps[t], d_state, d_inputs[t], decoder.gates, decoder.candidate
                )
                d_context = product(d_inputs[t], decoder.context_input.T).add_(d_context)
            d_queries[t] = attention.add(ctx.glances[t], d_context.unsqueeze(1))
            d_state += product(d_queries[t], decoder.query.T).add_(d_states[t])

        d_annotations, d_keys, d_energy = attention.totals()
        d_decoder = Decoder(
            outer_sum(d_queries.flatten(0, 1), states.flatten(0, 1)).T,
            d_energy,
            outer_sum(d_inputs.flatten(0, 1), contexts[:-1].flatten(0, 1)).T,
            *gru_matrix_gradients(ctx.steps, d_inputs),
        )
        return d_inputs, d_state, d_annotations, d_keys, None, *d_decoder
