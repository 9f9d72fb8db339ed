"""Word-based translation: the e that maximises P(e) P(f, a | e), with Model 4 as the channel.

The channel runs against the translation, so the notation of `mtlab.align` holds with f as the
input. Positions count from 0 here, and a_j is NULL for a word that no e_i accounts for.
"""
