"""CUDA graphs, and models that move between devices. Most of these need a GPU."""

import numpy as np
import pytest
import torch
from networks import ARCHITECTURES, batch, random_network

import mtlab
from mtlab.experiment.neural import architecture_of
from mtlab.neural import learner
from mtlab.neural.dropout import Dropout
from mtlab.neural.graphs import Replayed, widened
from mtlab.neural.loss import summed_loss

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
REPLAYABLE = [name for name in ARCHITECTURES if architecture_of(name).traits.is_replayable]
SMALL = {"emb_size": 32, "hidden_size": 32, "batch_size": 50, "epochs": 3, "learning_rate": 0.005}


def losses(model):
    return [check["loss"] for check in model.facts["curve"]]


def test_widths_are_few_and_waste_little():
    widths = np.array([widened(torch.ones(1, n)).shape[1] for n in range(8, 129)])
    assert len(set(widths)) == 4 * 4 + 1
    assert all(1 <= ratio < 1.25 for ratio in widths / np.arange(8, 129))


@pytest.mark.parametrize("name", REPLAYABLE)
def test_widening_changes_neither_the_loss_nor_its_gradient(name):
    network = random_network(name).double().requires_grad_()
    pair = batch([3, 4], [5, 6, 7, 3]), batch([4, 4, 5, 6], [3])
    plain, wide = (summed_loss(network, own, 0.1) for own in (pair, tuple(map(widened, pair))))
    assert widened(pair[0]).shape != pair[0].shape
    torch.testing.assert_close(wide, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(own, list(network.parameters())) for own in (wide, plain))
    )


@needs_gpu
@pytest.mark.parametrize("name", REPLAYABLE)
def test_replayed_training_equals_plain_training(name, corpus, tmp_path, monkeypatch):
    settings = SMALL | {"device": "cuda", "precision": "fp32", "dropout": 0.0}
    replayed = mtlab.train(name, corpus, tmp_path / "replayed", **settings)
    monkeypatch.setattr(learner, "Replayed", lambda *_: None)
    plain = mtlab.train(name, corpus, tmp_path / "plain", **settings)
    assert losses(replayed) == pytest.approx(losses(plain), rel=1e-2)


@needs_gpu
def test_each_replay_drops_other_units():
    dropout, ones = Dropout(0.5), torch.ones(8, 64, device="cuda")
    replayed = Replayed(lambda source, _: dropout(source), ones.device)
    *_, third, fourth = (replayed(ones, ones) for _ in range(4))
    assert not torch.equal(third, fourth)


@needs_gpu
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_model_from_a_gpu_scores_the_same_on_a_cpu(name, corpus, tmp_path):
    state = torch.cuda.get_rng_state()
    trained = mtlab.train(name, corpus, tmp_path / "model", device="cuda", **SMALL)
    assert torch.equal(state, torch.cuda.get_rng_state())
    assert losses(trained)[-1] < 0.8 * losses(trained)[0]
    models = (mtlab.load(tmp_path / "model", device=device) for device in ("cuda", "cpu"))
    on_gpu, on_cpu = (model.score(*corpus.dev) for model in models)
    assert on_gpu == pytest.approx(on_cpu, abs=1e-2)
