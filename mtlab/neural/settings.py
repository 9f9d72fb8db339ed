"""Training settings. This module does not import torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NeuralSettings:
    """What is left as None is chosen from the size of the corpus."""

    epochs: int | None = None
    max_minutes: float | None = None
    emb_size: int | None = None
    hidden_size: int | None = None
    batch_size: int | None = None
    learning_rate: float = 0.003
    dropout: float = 0.2
    device: str = "auto"
    seed: int = 1
