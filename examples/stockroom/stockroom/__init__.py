"""Keeps count of what a small shop has on its shelves."""
