"""The steps of a run. Each takes the state and the bench, and returns a change."""
