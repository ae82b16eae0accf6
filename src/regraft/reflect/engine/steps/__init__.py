"""The steps of a run. Each takes the state and the resources, and returns a change."""
