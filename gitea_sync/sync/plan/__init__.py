"""Read both sides and decide. Nothing here writes to a bug file or to Gitea."""
