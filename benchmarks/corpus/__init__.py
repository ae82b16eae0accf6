"""Faulty versions of released packages, and a judge of patches to them. Imports nothing of regraft.

dev.json holds only facts. Each case is rebuilt from released sdists, by putting back functions from an earlier release
or by applying one declarative edit.
"""
