"""Bug files: find, read, splice and write them, and look into their git history."""
