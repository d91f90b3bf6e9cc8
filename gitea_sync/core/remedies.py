"""Commands for messages, spelled so that they can be pasted into a shell."""

import shlex
from collections.abc import Iterable


def command(name: str, bug: str, flags: str = "", *, more: Iterable[str] = ()) -> str:
    """An id that starts with a hyphen would be taken for a flag, so it goes last, after `--`."""
    arguments = [bug, *more]
    given, has_hyphen = shlex.join(arguments), any(word.startswith("-") for word in arguments)
    words = [flags, "--", given] if has_hyphen else [given, flags]
    return f"`gitea-sync {name} {' '.join(filter(None, words))}`"


def settle_conflict(bug: str) -> str:
    return f"{command('resolve', bug, '--edit')}, or let one side win with --local or --remote"
