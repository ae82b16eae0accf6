"""Runs in the repo's own interpreter, as `_regraft_probe`: Python 3.9 or later, the standard library and pytest only.

Tests patch modules freely, so whatever the probe calls while one runs is bound by name when it is imported.
"""
