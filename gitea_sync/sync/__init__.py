"""A run: gather, plan, guard and apply; and the other work that needs Gitea, such as undo."""
