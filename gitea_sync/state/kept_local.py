"""The bugs that any command on this machine has seen marked private, in case the mark is lost.

Each folder has a file, which is only appended to, so that commands need no lock for it.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gitea_sync.core.record import digest
from gitea_sync.home import make_room_for, state_folder
from gitea_sync.state.files import FileSummary

Sighting = tuple[str, str, str]
"""One of a bug's traits, its synced hash then, and its mark.

For a private bug with an issue, there is also one of `#NUMBER`, its record's hash, and the mark.
The same with `PUBLISHED` in place of the mark says that someone has meant it to go out.
"""
PUBLISHED = "published"


def sightings(files: Iterable[FileSummary]) -> set[Sighting]:
    marked = [file for file in files if file.mark]
    found = {(t, f.synced_hash or "", f.mark) for f in marked for t in f.traits}
    return found | {(f"#{f.issue}", f.hash, f.mark) for f in marked if f.issue and f.hash}


def recalled(folder: Path) -> set[Sighting]:
    with suppress(OSError):
        text = _path(folder).read_text("utf-8", "replace")
        return set(re.findall(r"(?m)^(#?\w+) (\w*) (.+)", text))
    return set()


def remember(folder: Path, files: Iterable[FileSummary]) -> None:
    record(folder, sightings(files))


def record(folder: Path, seen: set[Sighting]) -> None:
    if seen and (new := seen - recalled(folder)):
        with suppress(OSError):
            make_room_for(path := _path(folder))
            with path.open("a", encoding="utf-8", errors="replace") as file:
                file.writelines(f"\n{' '.join(row)}" for row in new)


def _path(folder: Path) -> Path:
    return state_folder() / "kept-local" / digest(str(folder))
