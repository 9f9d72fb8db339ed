"""Feature weights that maximise dev BLEU."""
