"""One module for each command, named after it. It holds a function of the same name.

Only the module of the command that runs is imported. `--help` imports them all, so each imports
what does its work only when it runs.
"""

from collections.abc import Callable
from importlib import import_module

GROUPS = {
    "Set up": ("init", "schedule", "guide"),
    "Sync with Gitea": ("status", "diff", "sync", "push", "pull"),
    "Find bugs": ("list", "show", "search"),
    "File and edit bugs": ("new", "set", "close", "reopen", "seen", "renumber"),
    "Work on the issue in Gitea": ("activity", "comment", "attach", "download"),
    "When something is wrong": ("doctor", "resolve", "log", "undo"),
    "For git and its hooks": ("check", "merge-file"),
}
"""Every command, under its heading in `--help`."""

NAMES = tuple(name for names in GROUPS.values() for name in names)
_TAKEN_BY_PYTHON = ("list", "set")


def function_of(command: str) -> Callable[..., None]:
    """A hyphen becomes an underscore, and a name that Python has taken gets one at its end."""
    name = command.replace("-", "_") + ("_" if command in _TAKEN_BY_PYTHON else "")
    function: Callable[..., None] = getattr(import_module(f"{__name__}.{name}"), name)
    return function
