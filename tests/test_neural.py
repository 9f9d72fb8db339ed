"""The networks against their papers' equations, and the search against enumeration."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from networks import ARCHITECTURES, batch, log_probability, random_network

from mtlab.core.numbering import number_words
from mtlab.core.ragged import Ragged
from mtlab.core.vocab import Vocab
from mtlab.experiment.neural import architecture_of
from mtlab.neural import forced, loss, products
from mtlab.neural.batching import batches_by_length, epoch_batches
from mtlab.neural.cells import gru_step
from mtlab.neural.dropout import Dropout
from mtlab.neural.model import END, N_MARKS, PAD, UNK, Sizes
from mtlab.neural.regime import Job, regime_for
from mtlab.neural.search import beam_search, best_extensions
from mtlab.neural.settings import NeuralSettings
from mtlab.neural.translator import NeuralTranslator
from mtlab.neural.units import Units
from mtlab.neural.weights import Weights

GRU_MODELS = ["encdec", "rnnsearch"]


def job(name, n_pairs):
    return Job(name, architecture_of(name).traits, n_pairs, 10 * n_pairs, True, False)


def gru(inputs, state, gates, candidate):
    z, r = torch.sigmoid(inputs[:6] + state @ gates).split(3)
    return (1 - z) * state + z * torch.tanh(inputs[6:] + (r * state) @ candidate)


def word_log_probs(net, state, previous, context):
    maxout = net.readout.linear(torch.cat([state, previous, context])).view(-1, 2).amax(1)
    if net.sizes.maxout:
        return (net.own_output.weight @ net.readout.factor(maxout) + net.output_bias).log_softmax(0)
    return (net.target_embedding.weight @ maxout + net.output_bias).log_softmax(0)


def test_the_reset_gate_acts_before_the_product():
    state, swap = torch.tensor([1.0, 2.0]), torch.tensor([[0.0, 1.0], [1.0, 0.0]])
    inputs = torch.logit(torch.tensor([0.25, 0.25, 0.1, 0.4, 0.5, 0.5]))
    expected = [0.75 * 1 + 0.25 * np.tanh(0.4 * 2), 0.75 * 2 + 0.25 * np.tanh(0.1 * 1)]
    after = gru_step(inputs, state, torch.zeros(2, 4), swap).after
    assert after.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("maxout", "scale"), [(None, 2), (5, 1)])
def test_rnnsearch_computes_the_papers_equations(maxout, scale):
    net, source, target = random_network("rnnsearch", maxout=maxout), [3, 5, 4], [6, 3]

    def run(words, project, direction):
        state, matrices = torch.zeros(3), (net.encoder.gates, net.encoder.candidate)
        for word in words:
            inputs = project(scale * net.source_embedding.weight[word])
            state = gru(inputs, state, *(matrix[direction] for matrix in matrices))
            yield state

    forward = list(run([*source, END], net.forward_input, 0))
    backward = list(run([END, *source[::-1]], net.backward_input, 1))[::-1]
    annotations = torch.cat([torch.stack(forward), torch.stack(backward)], dim=1)
    state, previous, total = torch.tanh(net.first_state(backward[0])), torch.zeros(4), 0
    attention = forced.attention_weights([net], batch(source), batch(target))[0]
    for word, own_weights in zip([*target, END], attention, strict=True):
        weights = (torch.tanh(net.query(state) + net.keys(annotations)) @ net.energy).softmax(0)
        assert torch.allclose(weights, own_weights, atol=1e-5)
        context = weights @ annotations
        total += float(word_log_probs(net, state, previous, context)[word])
        previous = scale * net.target_embedding.weight[word]
        inputs = net.word_input(previous) + net.context_input(context)
        state = gru(inputs, state, net.decoder.gates, net.decoder.candidate)
    assert log_probability([net], source, target) == pytest.approx(total, abs=1e-4)


def test_encdec_computes_the_papers_equations():
    net, source, target, state = random_network("encdec"), [3, 5, 4], [6, 3], torch.zeros(3)
    for word in [*source, END]:
        inputs = net.encoder_input(2 * net.source_embedding.weight[word])
        state = gru(inputs, state, net.encoder.gates, net.encoder.candidate)
    summary = torch.tanh(net.summary(state))
    state, previous, total = torch.tanh(net.first_state(summary)), torch.zeros(4), 0
    for word in [*target, END]:
        inputs = net.word_input(previous) + net.summary_input(summary)
        state = gru(inputs, state, net.decoder.gates, net.decoder.candidate)
        total += float(word_log_probs(net, state, previous, summary)[word])
        previous = 2 * net.target_embedding.weight[word]
    assert log_probability([net], source, target) == pytest.approx(total, abs=1e-4)


def test_the_published_start_attends_uniformly_and_moves_only_v():
    regime = regime_for(NeuralSettings("paper"), job("rnnsearch", 10**6))
    assert regime[2:7] == (620, 1000, 80, "words", 30_000)
    assert (regime.maxout, regime.dropout, regime.label_smoothing) == (500, 0, 0)
    net = architecture_of("rnnsearch")(Sizes(8, 7, 40, 50, maxout=20))
    net.initialize(as_published=True)
    update, reset = net.decoder.gates.detach().chunk(2, dim=1)
    for matrix in (update, reset, net.encoder.candidate[1].detach()):
        assert torch.allclose(matrix @ matrix.T, torch.eye(50), atol=1e-5)
    assert net.keys.weight.std().item() == pytest.approx(0.001, rel=0.1)
    assert net.word_input.weight.std().item() == pytest.approx(0.01, rel=0.1)
    pair = batch([3, 4, 5]), batch([6, 3])
    assert (forced.attention_weights([net], *pair) == 0.25).all()
    loss.summed_loss(net, pair, 0).backward()
    assert not net.keys.weight.grad.any()
    assert not net.query.weight.grad.any()
    assert net.energy.grad.any()


@pytest.mark.parametrize("name", GRU_MODELS)
@pytest.mark.parametrize("maxout", [None, 2])
def test_the_written_gradients_pass_gradcheck(name, maxout, monkeypatch):
    monkeypatch.setattr(loss, "_WORDS_AT_ONCE", 5)
    network = random_network(name, maxout=maxout).double().requires_grad_()
    pair = batch([3, 4, 7], [5]), batch([6], [3, 5, 4])
    parameters = tuple(network.parameters())  # gradcheck nudges them in place
    assert torch.autograd.gradcheck(lambda *_: loss.summed_loss(network, pair, 0.1), parameters)


def test_the_fused_loss_is_cross_entropy():
    readouts, weight, bias = torch.randn(9, 4), torch.randn(7, 4), torch.randn(7)
    words = torch.tensor([3, 1, PAD, 6, 2, PAD, 1, 4, 5])
    expected = torch.nn.functional.cross_entropy(
        readouts @ weight.T + bias, words, ignore_index=PAD, reduction="sum", label_smoothing=0.2
    )
    assert torch.isclose(loss.SoftmaxLoss.apply(readouts, weight, bias, words, 0.2), expected)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_either_library_gives_the_same_gradients(name, monkeypatch):
    def gradients():
        network = random_network(name).requires_grad_()
        loss.summed_loss(network, (batch([3, 4, 7], [5]), batch([6], [3, 5])), 0.1).backward()
        return torch.cat([parameter.grad.flatten() for parameter in network.parameters()])

    plain = gradients()
    monkeypatch.setattr(products, "_SMALLEST_WORTHWHILE", 0)
    monkeypatch.setattr(products, "_PREFERS_ONEDNN", torch.backends.mkldnn.is_available())
    assert torch.allclose(gradients(), plain, atol=1e-4)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_updates_equal_torchs_optimisers(preset):
    regime = regime_for(NeuralSettings(preset), job("encdec", 10))
    ours, theirs = (random_network("encdec").requires_grad_() for _ in range(2))
    weights = Weights(ours, regime, torch.float32)
    if preset == "paper":
        optimizer = torch.optim.Adadelta(theirs.parameters(), 0.5, rho=0.95, eps=1e-6)
    else:
        decay = regime.weight_decay
        optimizer = torch.optim.AdamW(theirs.parameters(), 0.5, (0.9, 0.98), weight_decay=decay)
    for number in (1, 2, 3):
        for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.clone()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1)
        optimizer.step()
        weights.take_gradient()
        weights.update(number, 0.5)
    for own, other in zip(weights.averaged.parameters(), theirs.parameters(), strict=True):
        assert torch.allclose(own, other, atol=1e-4)


def test_dropout_keeps_the_mean_and_changes_its_mask():
    dropout, ones = Dropout(0.25), torch.ones(200, 500)
    first, second = dropout(ones), dropout(ones)
    assert first.mean().item() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(1 / 16, abs=0.01)
    assert dropout.eval()(ones) is ones


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_padding_and_later_words_change_nothing(name):
    network = random_network(name)
    alone = network(batch([3, 4]), torch.tensor([[PAD], [5], [6]]))
    beside = network(batch([3, 4], [5] * 9), torch.tensor([[PAD, PAD], [5, 3], [4, 3]]))
    assert torch.allclose(alone[:2, 0], beside[:2, 0], atol=1e-5)
    assert not torch.allclose(alone[2, 0], beside[2, 0], atol=1e-5)


@pytest.mark.parametrize("names", [*([name] for name in ARCHITECTURES), ["rnnsearch", "rctm2"]])
def test_beam_scores_are_teacher_forced_scores_in_any_batch(names):
    networks, sources = list(map(random_network, names)), [[3, 4], [5, 6, 7] * 13]
    together = beam_search(networks, batch(*sources), 4)
    alone = beam_search(networks, batch(sources[0]), 4)
    assert [f.words for f in together[0]] == [f.words for f in alone[0]]
    for source, options in zip(sources, together, strict=True):
        assert len(options) == 4
        for found in options:
            assert UNK not in found.words
            expected = log_probability(networks, source, found.words)
            assert found.log_probability == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_list_is_scored_as_its_pairs_are(name):
    translator = NeuralTranslator(
        [random_network(name)], Units(Vocab("abcde")), Units(Vocab("wxyz"))
    )
    targets = [" ".join(words) for length in range(5) for words in product("wx", repeat=length)]
    sources = ["c d e"] * 9 + ["a b"] * 22
    alone = [translator.score([f], [e])[0] for f, e in zip(sources, targets, strict=True)]
    assert translator.score(sources, targets) == pytest.approx(alone, abs=1e-4)


def test_an_ensemble_averages_probabilities():
    members = [random_network("rnnsearch", seed=seed) for seed in (1, 2)]
    each = [np.exp(log_probability([member], [3, 4], [])) for member in members]
    assert np.exp(log_probability(members, [3, 4], [])) == pytest.approx(np.mean(each), rel=1e-4)


@pytest.mark.parametrize("name", sorted({*ARCHITECTURES} - {"rctm2"}))  # which tries some lengths
def test_a_wide_beam_is_exhaustive(name):
    networks = [random_network(name, N_MARKS + 2)]
    outputs = [list(words) for length in range(1, 9) for words in product([3, 4], repeat=length)]
    best = max(outputs, key=lambda words: log_probability(networks, [], words) / (len(words) + 1))
    assert beam_search(networks, batch([]), 600)[0][0].words == best


@given(st.integers(1, 4), st.integers(1, 200), st.integers(1, 40))
def test_the_best_extensions_are_those_of_a_full_sort(width, n_words, count):
    torch.manual_seed(n_words)
    scores, log_probs = torch.randn(3, width), torch.randn(3, width, n_words)
    sums, n_real = scores[:, :, None] + log_probs, min(count, width * n_words)
    best, parents, words = (own[:, :n_real] for own in best_extensions(scores, log_probs, count))
    assert torch.equal(best, sums.flatten(1).topk(n_real).values)
    assert torch.equal(best, sums[torch.arange(3)[:, None], parents, words])


@pytest.mark.parametrize("name", GRU_MODELS)
def test_an_unknown_word_is_copied_once(name):
    network = random_network(name)
    network.output_bias[UNK] = 99
    translator = NeuralTranslator([network], Units(Vocab("abcde")), Units(Vocab("wxyz")))
    assert translator.search(["a Kenji b"], 1, None)[0][0].text == "Kenji"


def test_subwords_spell_any_word_of_known_characters(tokenized_pairs):
    lines = [*tokenized_pairs[1], "<unk> <s> 10\u00a0km |||"]
    units = Units.subwords(*number_words(lines), 120)
    units = Units.from_parts(units.parts("own"), "own")
    new = ["the bookshelves of Tomoko", lines[-1], "the 猫"]
    ids, word_at = units.encode(new)
    spelt = [[word for word, _ in units.words_of(row.tolist())] for row in ids.rows()]
    assert spelt == [new[0].split(" "), new[1].split(" "), ["the", None]]
    assert word_at.row(0).tolist()[:3] == [0, 1, 1]
    assert units.encode(["k" * 5000]).ids.values.tolist() == [UNK]


def test_an_epoch_holds_every_pair_once():
    sentences = Ragged.of([[3] * (n % 7 + 1) for n in range(50)])
    batches = epoch_batches(sentences, sentences, 8, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(50))
    assert max(np.ptp(sentences.lengths[pairs]) for pairs in batches) <= 2
    assert [len(own) for own in batches_by_length(np.array([1] * 5 + [50]), 4, 20)] == [1, 4, 1]
