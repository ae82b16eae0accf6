"""The smallest question that a model can be asked."""
