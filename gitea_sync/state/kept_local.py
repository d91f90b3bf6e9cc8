"""The bugs that any command on this machine has seen marked private, in case the mark is lost.

Each folder has a file, which is only appended to, so that commands need no lock for it.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gitea_sync.core.record import digest
from gitea_sync.core.sync_keys import MARKED
from gitea_sync.home import make_room_for, state_folder
from gitea_sync.state.files import FileSummary

Sighting = tuple[str, str, str]
"""One of a bug's traits, its synced hash then, and its mark."""


def sightings(files: Iterable[FileSummary]) -> set[Sighting]:
    return {(t, f.synced_hash or "", f.mark) for f in files if f.mark for t in f.traits}


def line_traits(issue: int | None, lines: Iterable[str]) -> list[str]:
    return [digest(f"#{issue} {line}") for line in lines] if issue else []


def recalled(folder: Path) -> set[Sighting]:
    with suppress(OSError):
        text = _path(folder).read_text("utf-8", "replace")
        return set(re.findall(r"(?m)^(\w+) (\w*) (.+)", text))
    return set()


def remember(folder: Path, files: Iterable[FileSummary], lines: Iterable[str] = ()) -> None:
    """`lines` are the `line_traits` of the bugs that were made private when they had an issue."""
    seen = sightings(files) | {(trait, "", MARKED) for trait in lines}
    if seen and (new := seen - recalled(folder)):
        with suppress(OSError):
            make_room_for(path := _path(folder))
            with path.open("a", encoding="utf-8", errors="replace") as file:
                file.writelines(f"\n{' '.join(row)}" for row in new)


def _path(folder: Path) -> Path:
    return state_folder() / "kept-local" / digest(str(folder))
