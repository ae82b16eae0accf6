"""Measurements of regraft: `python -m benchmarks --help`."""
