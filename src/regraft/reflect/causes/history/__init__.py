"""The user's own change as the cause of a failure."""
