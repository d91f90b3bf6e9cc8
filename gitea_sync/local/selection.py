"""Which bug files a path or a BUG argument stands for."""

import os
from collections.abc import Iterable
from pathlib import Path

from gitea_sync.errors import UsageError
from gitea_sync.local.index import FileIndex
from gitea_sync.settings import Settings
from gitea_sync.state.files import FileSummary


def located(path: Path) -> Path:
    """The absolute path. A link to a file is not followed, since the link is the bug."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def names_at(path: Path, folder: Path, names: Iterable[str]) -> list[str]:
    """Those of the folder's `names` that are the located `path`, or lie below it."""
    wanted = path.relative_to(folder).as_posix()
    return [name for name in names if wanted in (".", name) or name.startswith(f"{wanted}/")]


def files_named(argument: str, index: FileIndex, settings: Settings) -> list[FileSummary]:
    """The files with this id, else those at this path. None does not have to be an error."""
    if not argument.strip():
        raise UsageError("a BUG argument is empty; give an id, a path or '#NUMBER'")
    if found := index.by_id.get(argument):
        return found
    for start in (Path.cwd(), settings.root, settings.dir):
        path = start / argument
        if os.path.lexists(path) and (path := located(path)).is_relative_to(settings.dir):
            by_name = {file.name: file for file in index.files}
            return [by_name[name] for name in names_at(path, settings.dir, by_name)]
    return []


def issue_number(argument: str) -> int | None:
    """The number in an argument like `#12`."""
    digits = argument[1:]
    is_number = argument[:1] == "#" and digits.isascii() and digits.isdecimal()
    return int(digits) if is_number and len(digits) <= 15 else None


def unknown_bug(argument: str, index: FileIndex) -> UsageError:
    from difflib import get_close_matches

    hints = [f"'#{argument}'"] if argument.isdecimal() else []
    hints = hints or get_close_matches(argument, list(index.by_id), 1, 0.8)
    remedy = f"did you mean {hints[0]}?" if hints else "give an id, a path or '#NUMBER'"
    return UsageError(f"no bug is called {argument}; {remedy}")
