"""A run: frozen state, small steps, routes in code, and checkpoints."""
