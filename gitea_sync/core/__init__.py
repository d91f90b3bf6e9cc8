"""The rules of syncing, with no I/O: records, issues, merging and deciding."""
