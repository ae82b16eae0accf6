"""What the code does: its tests, run in isolation on a copy."""
