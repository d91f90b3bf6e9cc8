"""What the tracker commands share: how they are run, and how bugs are laid out."""
