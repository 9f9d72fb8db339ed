"""Search for the best translation under a log-linear model."""
