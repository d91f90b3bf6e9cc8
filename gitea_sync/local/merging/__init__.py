"""Merge bug files for git: as its merge driver, or afterwards from its index."""
