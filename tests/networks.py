"""Tiny networks with random weights."""

import torch

from mtlab.core.ragged import Ragged
from mtlab.experiment.neural import architecture_of
from mtlab.experiment.systems import SYSTEMS
from mtlab.neural import forced
from mtlab.neural.batching import padded
from mtlab.neural.model import Sizes

ARCHITECTURES = [name for name, system in SYSTEMS.items() if system.network]

torch.set_num_threads(1)  # test files run side by side


def random_network(kind, target_vocab=7, maxout=None, seed=0, embedding=4, **variant):
    """Of a system's name or a class. Its hidden size is 3."""
    torch.manual_seed(seed)
    kind = architecture_of(kind) if isinstance(kind, str) else kind
    variant = {**kind.traits.variant, **variant}
    network = kind(Sizes(8, target_vocab, embedding, 3, maxout=maxout, variant=variant))
    for parameter in network.eval().requires_grad_(False).parameters():
        parameter.normal_(std=0.7)
    return network


def batch(*sentences):
    return padded(Ragged.of(sentences), torch.device("cpu"))


def log_probability(networks, source, words):
    return float(forced.log_probabilities(networks, batch(source), batch(words))[0])
