"""What the tracker commands share: their frame, their tables and their completion."""
