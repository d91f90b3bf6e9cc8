"""The tracker commands' work on the files: finding, filing and editing bugs with no server."""
