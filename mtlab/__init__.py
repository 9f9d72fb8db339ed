"""Train every generation of machine translation on one corpus and compare them."""

__version__ = "0.1.0"
