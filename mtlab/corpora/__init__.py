"""Corpora as people and publishers keep them: importing, cleaning, checking and downloading."""
