"""Train every generation of machine translation on one corpus and compare them.

`__init__.pyi` lists the public names. Each is imported on first use, so that `import mtlab` loads
neither numba nor torch.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
