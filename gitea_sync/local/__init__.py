"""What needs no server: the project, its bug files and the commands that work on them alone."""
