"""Word alignment.

Notation, as in Brown et al. (1993): a model generates the words f_1..f_m (position j) from the
given words e_1..e_l (position i). e_0 is NULL, and a_j is the position that f_j links to. The
forward direction generates the target from the source; the reverse direction swaps the roles.
"""
