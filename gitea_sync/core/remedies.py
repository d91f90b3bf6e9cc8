"""Commands for messages, spelled so that they can be pasted into a shell."""

from shlex import quote


def command(name: str, bug: str, flags: str = "") -> str:
    """An id that starts with a hyphen would be taken for a flag, so it goes last, after `--`."""
    words = [flags, "--", quote(bug)] if bug.startswith("-") else [quote(bug), flags]
    return f"`gitea-sync {name} {' '.join(filter(None, words))}`"


def with_arguments(name: str, *arguments: str) -> str:
    """A command with no flags, whose arguments must keep their order."""
    dashes = "-- " if any(word.startswith("-") for word in arguments) else ""
    return f"`gitea-sync {name} {dashes}{' '.join(map(quote, arguments))}`"


def renumber(bug: str, new_id: str) -> str:
    return with_arguments("renumber", bug, new_id)


def settle_conflict(bug: str) -> str:
    return f"{command('resolve', bug, '--edit')}, or let one side win with --local or --remote"
