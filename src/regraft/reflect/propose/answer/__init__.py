"""From what a model wrote to a patch: take what is sound, and turn down the rest."""
