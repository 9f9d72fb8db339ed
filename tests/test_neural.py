from itertools import product

import numpy as np
import pytest
import torch

from mtlab.core.ragged import Ragged
from mtlab.core.vocab import Vocab
from mtlab.neural.batching import epoch_batches, padded
from mtlab.neural.cells import gru_step
from mtlab.neural.model import END, N_MARKS, PAD, UNK, Sizes
from mtlab.neural.search import beam_search
from mtlab.neural.translator import ARCHITECTURES, NeuralTranslator


def random_network(name, target_vocab=7):
    torch.manual_seed(0)
    network = ARCHITECTURES[name](Sizes(8, target_vocab, 4, 3)).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter.normal_(std=0.7)
    return network


def batch(*sentences):
    return padded(Ragged.of(sentences), torch.device("cpu"))


def log_probability(network, source, words):
    previous = torch.tensor([PAD, *words])[:, None]
    log_probs = network.logits(network(batch(source), previous))[:, 0].log_softmax(-1)
    return float(log_probs[range(len(words) + 1), [*words, END]].sum())


def test_the_reset_gate_acts_before_the_product():
    state, swap = torch.tensor([1.0, 2.0]), torch.tensor([[0.0, 1.0], [1.0, 0.0]])
    inputs = torch.logit(torch.tensor([0.25, 0.25, 0.1, 0.4, 0.5, 0.5]))
    expected = [0.75 * 1 + 0.25 * np.tanh(0.4 * 2), 0.75 * 2 + 0.25 * np.tanh(0.1 * 1)]
    assert gru_step(inputs, state, torch.zeros(2, 4), swap).tolist() == pytest.approx(expected)


def test_rnnsearch_computes_the_papers_equations():
    net, source, target = random_network("rnnsearch"), [3, 5, 4], [6, 3]

    def run(words, project, direction):
        state = torch.zeros(3)
        for word in words:
            inputs = project(2 * net.source_embedding.weight[word])
            state = gru_step(
                inputs, state, net.encoder.gates[direction], net.encoder.candidate[direction]
            )
            yield state

    forward = list(run([*source, END], net.forward_input, 0))
    backward = list(run([END, *source[::-1]], net.backward_input, 1))[::-1]
    annotations = torch.cat([torch.stack(forward), torch.stack(backward)], dim=1)
    state, previous, total = torch.tanh(net.first_state(backward[0])), torch.zeros(4), 0
    for word in [*target, END]:
        weights = (torch.tanh(net.query(state) + net.keys(annotations)) @ net.energy).softmax(0)
        context = weights @ annotations
        maxout = net.readout.linear(torch.cat([state, previous, context])).view(4, 2).amax(1)
        total += float(net.logits(maxout).log_softmax(0)[word])
        previous = 2 * net.target_embedding.weight[word]
        inputs = net.word_input(previous) + net.context_input(context)
        state = gru_step(inputs, state, net.decoder.gates, net.decoder.candidate)
    assert log_probability(net, source, target) == pytest.approx(total, abs=1e-4)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_padding_and_later_words_change_nothing(name):
    network = random_network(name)
    alone = network(batch([3, 4]), torch.tensor([[PAD], [5], [6]]))
    beside = network(batch([3, 4], [5] * 9), torch.tensor([[PAD, PAD], [5, 3], [4, 3]]))
    assert torch.allclose(alone[:2, 0], beside[:2, 0], atol=1e-5)
    assert not torch.allclose(alone[2, 0], beside[2, 0], atol=1e-3)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_beam_scores_are_teacher_forced_scores_in_any_batch(name):
    network, sources = random_network(name), [[3, 4], [5, 6, 7] * 13]
    together = beam_search(network, batch(*sources), 4)
    assert [f.words for f in together[0]] == [
        f.words for f in beam_search(network, batch(sources[0]), 4)[0]
    ]
    for source, options in zip(sources, together, strict=True):
        assert len(options) == 4
        for found in options:
            assert UNK not in found.words
            assert found.log_probability == pytest.approx(
                log_probability(network, source, found.words), abs=1e-2
            )


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_wide_beam_is_exhaustive(name):
    network = random_network(name, N_MARKS + 2)
    outputs = [list(words) for length in range(1, 9) for words in product([3, 4], repeat=length)]
    best = max(outputs, key=lambda words: log_probability(network, [], words) / (len(words) + 1))
    assert beam_search(network, batch([]), 600)[0][0].words == best


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_an_unknown_word_is_copied_once(name):
    network = random_network(name)
    network.output_bias[UNK] = 99
    translator = NeuralTranslator(name, network, Vocab("abcde"), Vocab("wxyz"))
    assert translator.search(["a Kenji b"], 1, None)[0][0].text == "Kenji"


def test_an_epoch_holds_every_pair_once():
    sentences = Ragged.of([[3] * (n % 7 + 1) for n in range(50)])
    batches = epoch_batches(sentences, sentences, 8, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(50))
    assert max(np.ptp(sentences.lengths[pairs]) for pairs in batches) <= 2
