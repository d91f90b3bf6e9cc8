"""Carry out a plan: write the issues, the files, the comment copies and the commit."""
