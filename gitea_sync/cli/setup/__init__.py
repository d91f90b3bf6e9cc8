"""The work of the commands that set a project up. It is imported only when one of them runs."""
