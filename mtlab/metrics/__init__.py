"""Scores for translations and for word alignments."""
