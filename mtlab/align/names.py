"""The names that users choose from. The command line reads them without loading numba."""

MODELS = ("agree", "ibm1", "ibm2", "diagonal", "hmm", "ibm3", "ibm4", "ibm5")
HEURISTICS = ("intersect", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and")
SYMMETRIZATIONS = ("forward", "reverse", *HEURISTICS)
