"""Whole processes, timed beside their baselines in the same run: `make bench`."""
