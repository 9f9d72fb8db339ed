"""Whole systems: training, saving, loading and comparing them."""
