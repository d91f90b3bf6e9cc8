"""Tools for working on gitea-sync. They are not shipped."""
