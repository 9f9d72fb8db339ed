"""The networks before and after RNNsearch, against torch's own layers or their equations."""

import math

import pytest
import torch
from networks import batch, log_probability, random_network
from torch import nn

from mtlab.neural import forced, loss
from mtlab.neural.lms import FeedForwardLM, RecurrentLM
from mtlab.neural.model import END, PAD
from mtlab.neural.search import beam_search

SOURCE, TARGET = [3, 5, 4, 7, 6, 3], [6, 3, 5]


def vectors(embedding, words):
    """Embeddings of size 4 are doubled, and the word before the first is zero."""
    return 2 * embedding.weight[words] * (torch.tensor(words) != PAD)[:, None]


def total(net, readouts):
    log_probs = (readouts @ net.target_embedding.weight.T + net.output_bias).log_softmax(1)
    return pytest.approx(float(log_probs[range(4), [*TARGET, END]].sum()), abs=1e-4)


def torch_lstm(stack):
    lstm = nn.LSTM(stack.layers[0].in_features - 3, 3, len(stack.layers)).requires_grad_(False)
    for layer, (inputs, recurrent, bias, forget) in zip(
        stack.layers, lstm.all_weights, strict=True
    ):
        inputs[:], recurrent[:], bias[:] = layer.weight[:, :-3], layer.weight[:, -3:], layer.bias
        forget[:] = torch.arange(12) // 3 == 1
    return lstm


@pytest.mark.parametrize("reverse", [True, False])
def test_seq2seq_hands_every_layers_state_to_a_second_lstm(reverse):
    net = random_network("seq2seq", layers=3, reverse=reverse)
    read = [*(SOURCE[::-1] if reverse else SOURCE), END]
    _, state = torch_lstm(net.encoder)(vectors(net.source_embedding, read))
    tops, _ = torch_lstm(net.decoder)(vectors(net.target_embedding, [PAD, *TARGET]), state)
    assert log_probability([net], SOURCE, TARGET) == total(net, net.readout(tops))


@pytest.mark.parametrize("feeds", [True, False])
@pytest.mark.parametrize("score", ["dot", "general", "concat"])
@pytest.mark.parametrize("kind", ["global", "local-m", "local-p"])
def test_luong_computes_the_papers_equations(kind, score, feeds):
    net = random_network("luong", attention=kind, score=score, input_feeding=feeds, window=2)
    states, state = torch_lstm(net.encoder)(vectors(net.source_embedding, [*SOURCE[::-1], END]))
    states, decoder = states[[5, 4, 3, 2, 1, 0, 6]], torch_lstm(net.decoder)
    attention = forced.attention_weights([net], batch(SOURCE), batch(TARGET))[0]
    readouts = [torch.zeros(4)]
    for t, word in enumerate(vectors(net.target_embedding, [PAD, *TARGET])):
        (top,), state = decoder((torch.cat([word, readouts[-1]]) if feeds else word)[None], state)
        if score == "concat":
            scores = torch.tanh(net.query(top) + net.keys(states)) @ net.energy.weight[0]
        else:
            scores = (states if score == "dot" else states @ net.keys.weight.T) @ top
        distance = torch.arange(7) - (7 * net.position(top).sigmoid() if kind == "local-p" else t)
        weights = scores.exp() * (1 if kind == "global" else distance.abs() <= 2)
        weights = weights / weights.sum() * ((-(distance**2) / 2).exp() if kind == "local-p" else 1)
        assert torch.allclose(weights, attention[t], atol=1e-5)
        readouts.append(torch.tanh(net.combine(torch.cat([weights @ states, top]))))
    assert log_probability([net], SOURCE, TARGET) == total(net, torch.stack(readouts[1:]))


def test_the_predicted_position_learns_through_the_gaussian():
    net = random_network("luong", attention="local-p").requires_grad_()
    loss.summed_loss(net, (batch(SOURCE), batch(TARGET)), 0).backward()
    assert net.position[0].weight.grad.any()


def test_the_transformer_equals_torchs_layers():
    net = random_network("transformer", embedding=8)

    def filled(kind, layer, *across):
        own = kind(8, 4, 12, dropout=0).requires_grad_(False)
        attentions = [own.self_attn, *([own.multihead_attn] if across else [])]
        for theirs, ours in zip(attentions, [layer.own, *across], strict=True):
            theirs.in_proj_weight[:] = torch.cat([ours.queries.weight, ours.keys_and_values.weight])
            theirs.out_proj.weight[:] = ours.output.weight
        own.linear1, own.linear2 = layer.widen, layer.narrow
        for number, part in enumerate([layer.own, *across, layer], 1):
            setattr(own, f"norm{number}", part.norm)
        return own

    def placed(embedding, words):
        waves = [
            [wave(at / 10_000 ** (2 * i / 8)) for i in range(4) for wave in (math.sin, math.cos)]
            for at in range(len(words))
        ]
        return embedding.weight[words] * 8**0.5 + torch.tensor(waves)

    memory = placed(net.source_embedding, [*SOURCE, END])
    x = placed(net.target_embedding, [PAD, *TARGET])
    for layer in net.encoder:
        memory = filled(nn.TransformerEncoderLayer, layer)(memory)
    mask = nn.Transformer.generate_square_subsequent_mask(4)
    for layer, across in zip(net.decoder, net.across, strict=True):
        x = filled(nn.TransformerDecoderLayer, layer, across)(x, memory, mask)
    assert log_probability([net], SOURCE, TARGET) == total(net, x)


def convolved(columns, kernels, width):
    return (columns.unfold(0, width, 1) * kernels.weight[width, :width].T).sum(2).tanh()


def recurrent_readouts(net, biases):
    states = [torch.zeros(3)]
    for word, bias in zip(vectors(net.target_embedding, [PAD, *TARGET]), biases, strict=True):
        states.append(torch.tanh(net.recurrence(states[-1]) + net.word_input(word) + bias))
    return net.readout(torch.stack(states[1:]))


@pytest.mark.parametrize("length", [0, 1, 2, 3, 6, 11])
def test_rctm1_convolves_to_one_vector_for_all_steps(length):
    net, source = random_network("rctm1"), (SOURCE * 2)[:length]
    columns, width = vectors(net.source_embedding, [*source, END]), 2
    while len(columns) > width:
        columns, width = convolved(columns, net.kernels, width), width + 1
    bias = net.source_input(convolved(columns, net.top_kernels, len(columns))[0])
    assert log_probability([net], source, TARGET) == total(net, recurrent_readouts(net, [bias] * 4))


def test_rctm2_unfolds_four_grams_after_choosing_a_length():
    net = random_network("rctm2")
    words = vectors(net.source_embedding, [*SOURCE, END])
    grams = net.transform(convolved(convolved(words, net.kernels, 2), net.kernels, 3)).tanh()
    moved = (grams.repeat_interleave(2, dim=0).T[:, :, None] * net.reordering).sum(1).mean(1)
    columns = grams.mean(0, keepdim=True) + moved  # three words make one 4-gram at most
    for width in (3, 2):
        wide = nn.functional.pad(columns, (0, 0, width - 1, width - 1))
        columns = convolved(wide, net.inverse_kernels, width)
    biases = [*net.source_input(columns[:3]), 0]
    length = torch.distributions.Poisson(7 * net.log_ratio.exp()).log_prob(torch.tensor(3.0))
    given_length = log_probability([net], SOURCE, TARGET) - float(length)
    assert given_length == total(net, recurrent_readouts(net, biases))
    tried = net.likely_lengths(batch(SOURCE))[0].tolist()
    assert all(len(found.words) in tried for found in beam_search([net], batch(SOURCE), 9)[0])


def test_a_four_gram_column_reads_four_words():
    net = random_network("rctm2")
    grams = net.four_grams(batch([3] * 9, [3] * 5 + [4] + [3] * 3))
    assert (grams[0] != grams[1]).any(1).nonzero()[:, 0].tolist() == [2, 3, 4, 5]


def test_the_language_models_compute_their_equations():
    net = random_network(FeedForwardLM, order=3)
    words = vectors(net.target_embedding, [PAD, PAD, *TARGET])
    x = torch.cat([words[:-1], words[1:]], dim=1)
    readouts = net.readout(net.hidden(x).tanh()) + net.direct(x)
    assert log_probability([net], [], TARGET) == total(net, readouts)
    net = random_network(RecurrentLM)
    assert log_probability([net], [], TARGET) == total(net, recurrent_readouts(net, [0] * 4))
