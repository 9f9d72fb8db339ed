"""Train every generation of machine translation on one corpus and compare them.

Each name is imported on first use, so that `import mtlab` loads neither numba nor torch.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "align.api": ["align_words", "load_aligner", "read_bitext"],
    "align.symmetrize": ["symmetrize"],
    "core.errors": ["MtlabError"],
    "core.memory": ["using_memory"],
    "core.progress": ["listening"],
    "core.threads": ["using_threads"],
    "experiment.compare": ["compare"],
    "experiment.config": ["read_config"],
    "experiment.model": ["load", "load_run"],
    "experiment.statistical": ["export", "look_up"],
    "experiment.training": ["train"],
    "lm.api": ["score_lm", "train_lm"],
    "metrics.aer": ["GoldFormat", "aer", "read_links"],
    "metrics.evaluate": ["evaluate"],
    "text.corpus": ["open_corpus"],
    "text.tokenizers": ["detokenize", "tokenize"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mtlab' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mtlab.{_HOMES[name]}"), name)
