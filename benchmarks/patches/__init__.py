"""A labelled set of patches that pass their tests, and the weights that are fitted to it."""
