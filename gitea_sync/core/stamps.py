"""Stamps: frontmatter keys that other tools set to the time on every save."""

DEFAULT = ("updated", "updated_at", "updated_date", "modified", "synced_at")
