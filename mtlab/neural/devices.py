"""Where and in what precision a network runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from mtlab.core import progress
from mtlab.core.errors import MtlabError
from mtlab.core.threads import thread_count

_SMALLER = "Lower --batch-size, --hidden-size, --emb-size or --max-length."


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA, then Apple's MPS, then the CPU. Under torchrun each process has a GPU."""
    torch.set_num_threads(max(1, thread_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))))
    if name == "auto":
        has_mps = torch.backends.mps.is_available()
        name = "cuda" if torch.cuda.is_available() else "mps" if has_mps else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError):
        raise MtlabError(f"--device {name} is not available here. Try --device auto.") from None


def training_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 where the hardware multiplies it."""
    if device.type == "cuda":
        is_fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_fast = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    if precision == "bf16" and not is_fast:
        progress.note("No hardware for bfloat16 was found. --precision fp32 may be far faster.")
    is_bfloat16 = precision == "bf16" or (precision == "auto" and is_fast)
    return torch.bfloat16 if is_bfloat16 else torch.float32


@contextmanager
def working_on(device: torch.device) -> Iterator[None]:
    """Makes a GPU the current one, and leaves the caller's random state as it was."""
    gpus = [device.index] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus), torch.cuda.device(gpus[0] if gpus else -1):
        yield


def seed_on(device: torch.device, seed: int) -> None:
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)
    else:
        torch.default_generator.manual_seed(seed)


def refuse_beyond_memory(n_bytes: int, device: torch.device) -> None:
    """Linux lends memory that it does not have, and later kills the process without a word."""
    if device.type != "cuda" and hasattr(os, "sysconf"):
        installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if n_bytes > installed:
            raise MtlabError(
                f"Training needs about {n_bytes / 1e9:,.0f} GB of memory, and this machine has "
                f"{installed / 1e9:.0f}. {_SMALLER}"
            )


@contextmanager
def advice_on_memory(advice: str = _SMALLER) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # Only CUDA raises torch.OutOfMemoryError.
        if not any(sign in str(error) for sign in ("out of memory", "allocate memory")):
            raise
        raise MtlabError(f"Out of memory. {advice}") from None
