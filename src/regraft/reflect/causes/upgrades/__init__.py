"""A library, or Python itself, that no longer has what the code uses."""
