"""A run: gather, plan, guard and apply; resolve and undo; the local state."""
