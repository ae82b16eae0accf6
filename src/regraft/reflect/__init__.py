"""What to do about failing tests."""
