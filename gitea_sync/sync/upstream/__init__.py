"""`sync --upstream`: sync the remote's copy of a branch, and leave the user's checkout alone."""
