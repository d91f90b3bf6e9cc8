"""Save changes to several files: all of them, or none.

If a sync or an editor saves one of the files meanwhile, the change is made again on that.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from gitea_sync.core.record import Record
from gitea_sync.errors import BugError, FileChangedError, InvalidFileError, SyncError
from gitea_sync.files import atomic, bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.splice import spliced
from gitea_sync.local.project import Project, taking_turns
from gitea_sync.local.tracker import sections
from gitea_sync.local.tracker.bugs import Bug, Tracker

Change = Callable[[BugFile], Record]
Saved = tuple[BugFile, BugFile]
"""A file before and after."""

_T = TypeVar("_T")
_ATTEMPTS = 40
_PAUSE = 0.05


class Step(NamedTuple):
    """It gives a file either a new name or new content."""

    name: str
    new_name: str
    data: bytes = b""
    new_data: bytes = b""

    def backwards(self) -> "Step":
        return Step(self.new_name, self.name, self.new_data, self.data)


def save(tracker: Tracker, wanted: Mapping[Bug, Change], *, dry_run: bool = False) -> list[Saved]:
    """All of the changes, or none."""

    def planned() -> tuple[list[Saved], list[Step]]:
        edits = [_changed(tracker, bug, change) for bug, change in wanted.items()]
        return edits, [Step(old.name, old.name, old.data, new.data) for old, new in edits]

    return planned()[0] if dry_run else all_or_none(tracker.project, planned)


def _changed(tracker: Tracker, bug: Bug, change: Change) -> Saved:
    try:
        old = tracker.read(bug.name)
        if old.id != bug.id:
            raise FileChangedError  # An editor may have emptied it, to write it anew.
        if (record := change(old)) == old.record:
            return old, old
        return old, spliced(_still_on_one_line(old, record.text), record, old.keys)
    except FileChangedError:
        raise
    except BugError as error:
        line = f":{error.line}" if isinstance(error, InvalidFileError) else ""
        raise BugError(f"{tracker.path(bug)}{line}: {error}") from None


def _still_on_one_line(file: BugFile, text: str) -> BugFile:
    """A one-line file with this text, if one line can hold it. Else the splice will unfold it."""
    if not file.is_folded or text == file.record.text:
        return file
    source, end, old = file.source, len(file.source.rstrip()), sections.of(file.record.text)
    for name, words in reversed(sections.of(text).items()):
        start = source.rfind(f" ## {name}", 0, end) if name in old else end
        if words != old.get(name) and "\n" not in words:
            source = source[:start] + f" ## {name} {words}".rstrip() + source[end:]
        end = start
    with suppress(InvalidFileError):
        result = bugfile.read(file.name, file.encoding.encode(source))
        if result.record == replace(file.record, text=text):
            return result
    return file


def all_or_none(project: Project, planned: Callable[[], tuple[_T, Sequence[Step]]]) -> _T:
    """Carry out a plan. If someone saves one of its files meanwhile, a new plan is made."""
    with taking_turns(project):
        for _ in range(_ATTEMPTS):
            try:
                outcome, steps = planned()
                _carry_out(project.folder.path, steps)
                return outcome
            except FileChangedError:
                time.sleep(_PAUSE)
            except BugError as error:
                raise SyncError(f"{error}. Nothing was changed") from None
    raise SyncError("another program keeps writing the bug files; nothing was changed")


def _carry_out(folder: Path, steps: Sequence[Step]) -> None:
    """A failure or Ctrl-C takes back all that was done."""
    done = 0
    try:
        for step in steps:
            _take(folder, step)
            done += 1
    except BaseException as error:
        if steps[done:] and not isinstance(error, BugError):
            with suppress(BugError):  # Ctrl-C may have come before this step, or just after it.
                _take(folder, steps[done].backwards())
        try:
            for step in reversed(steps[:done]):
                _take(folder, step.backwards())
        except BugError as stuck:
            raise SyncError(
                f"the command failed, and not all of its changes could be taken back ({stuck}); "
                "give it again to finish it"
            ) from None
        raise


def _take(folder: Path, step: Step) -> None:
    if step.new_name != step.name:
        _move(folder / step.name, folder / step.new_name)
    elif step.new_data != step.data:
        atomic.replace(folder / step.name, step.data, step.new_data)


def _move(old: Path, new: Path) -> None:
    if os.path.lexists(new):
        raise BugError(f"another file is already named {new}; move it away")
    try:
        old.rename(new)
    except OSError as error:
        raise BugError(f"cannot rename {old.name}: {error.strerror}; check its folder") from None
