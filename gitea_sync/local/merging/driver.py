"""Merge three versions of one file of the bug folder, with no server or token."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitea_sync.core import remedies
from gitea_sync.core.merge.records import Side
from gitea_sync.core.record import changed_fields
from gitea_sync.errors import InvalidFileError, SyncError
from gitea_sync.files import bugfile, comments, conflicts
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.comments import merged_copies
from gitea_sync.files.folder import COMMENTS, Folder
from gitea_sync.files.splice import unfolded
from gitea_sync.git.checkout import Checkout
from gitea_sync.local.merging.branches import Branches, Merged
from gitea_sync.local.merging.commits import Commits, Operation, with_latest_keys
from gitea_sync.local.merging.sameness import common_start, is_replaced, was_given_twice
from gitea_sync.local.merging.weave import woven
from gitea_sync.settings.declared import Settings

_MAX_CONFLICTS = 127
_REPLACED = (
    "one side deleted a bug and filed another, which git takes for a rename or an edit; keep the "
    "new bug here, and put the edited old one back in a file of its own if it is still wanted"
)


class Versions(NamedTuple):
    """One file's contents. The base is empty if both sides added the file."""

    base: bytes
    ours: bytes
    theirs: bytes


class Result(NamedTuple):
    data: bytes
    conflict: str = ""
    """What is left for a person to do; empty if the merge is clean."""


SETTLE = "both sides changed the same part; settle what stands between the markers"


def by_lines(versions: Versions, marker_size: int, path: Path | None = None) -> Result:
    """Git's ordinary merge. It runs around `path`, so the user's `merge.conflictStyle` holds."""
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    with tempfile.TemporaryDirectory(prefix="gitea-sync-") as folder:
        base, ours, theirs = (Path(folder, name) for name in versions._fields)
        for file, data in zip((base, ours, theirs), versions, strict=True):
            file.write_bytes(data)
        command = ("merge-file", f"--marker-size={marker_size}", *labels)
        checkout = (path and Checkout.around(path.parent)) or Checkout(Path(folder))
        done = checkout.call(*command, *map(str, (ours, base, theirs)))
        if 0 <= done.code <= _MAX_CONFLICTS:
            return Result(ours.read_bytes(), SETTLE if done.code else "")
    if not any(b"\0" in data for data in versions):
        raise SyncError(f"git merge-file failed: {done.errors.strip()}")
    remedy = "it holds our version alone, so add the other side's changes by hand"
    return Result(versions.ours, f"git takes this file for binary; {remedy}")


@dataclass
class Driver:
    versions: Versions
    path: Path | None
    """Where the result will be, which leads to its history."""
    settings: Settings
    marker_size: int = conflicts.SIZE

    def result(self) -> Result:
        base, ours, theirs = self.versions
        if ours == theirs:
            return Result(ours)
        if comments.is_copy(ours) and comments.is_copy(theirs):
            copy = merged_copies(base, ours, theirs)
            return self._ordinary if copy is None else Result(copy)
        if not self._is_bug():
            return self._ordinary
        try:
            files = self._read(base) if base else None, self._read(ours), self._read(theirs)
        except InvalidFileError:
            return self._ordinary
        return self._as_bugs(*files, Commits(self.path))

    def _as_bugs(
        self, base: BugFile | None, ours: BugFile, theirs: BugFile, commits: Commits
    ) -> Result:
        lines = ((ours, commits.ours), (theirs, commits.theirs))
        if base and any(is_replaced(base, side, line, commits) for side, line in lines):
            return self._conflict(ours, theirs, _REPLACED, whole=True)
        if ours.opted_out and theirs.opted_out:
            return self._ordinary
        if base and not was_given_twice(base, ours, commits):
            sides = with_latest_keys(base, ours, theirs, commits)
            merged = Branches(base, *sides, commits, self.settings).merged()
        elif not base and (
            (start := common_start(ours, theirs, commits, self.settings.stamps))
            or (ours.keys.issue and ours.keys.issue == theirs.keys.issue)
        ):
            merged = Branches(start, ours, theirs, commits, self.settings).merged()
        else:
            return self._conflict(ours, theirs, self._two_bugs(ours, theirs, commits), whole=True)
        if not (ours.front or theirs.front) or (base and self._git_is_right(merged)):
            return self._ordinary
        try:
            ours, theirs = [
                woven(base, ours, theirs, record, merged.keys or file.keys, side)
                for file, record, side in zip((ours, theirs), merged.records, Side, strict=True)
            ]
        except InvalidFileError as error:
            why = f"the merged file would be invalid ({error})"
        else:
            why = merged.doubt
        remedy = f"{why}; settle what stands between the markers" if why else SETTLE
        return (
            Result(ours.data) if ours.data == theirs.data else self._conflict(ours, theirs, remedy)
        )

    def _git_is_right(self, merged: Merged) -> bool:
        """Whether git's own merge is clean and says the same, so that its bytes can stand."""
        try:
            file = self._read(self._ordinary.data)
        except InvalidFileError:
            return False  # Both sides may have added one key, in different places.
        if self._ordinary.conflict or file.keys != merged.keys:
            return False
        ours, theirs = merged.records
        if not merged.by_gits_base:
            return file.record == ours == theirs
        # Git merges distant lines of one long value, which clash as records do.
        return {*changed_fields(file.record, ours)} <= {*changed_fields(ours, theirs)}

    def _conflict(self, ours: BugFile, theirs: BugFile, why: str, whole: bool = False) -> Result:
        # Markers stand on lines of their own, so a one-line file gets its line breaks back.
        with suppress(InvalidFileError):
            ours, theirs = [unfolded(f) if f.is_folded and not whole else f for f in (ours, theirs)]
        text = conflicts.marked(ours.source, theirs.source, self.marker_size, whole=whole)
        return Result(ours.encoding.encode(text), why)

    def _two_bugs(self, ours: BugFile, theirs: BugFile, commits: Commits) -> str:
        from gitea_sync.local.ids import next_free_id
        from gitea_sync.local.project import Project

        command, then = remedies.command("renumber", ours.id), "try again"
        with suppress(SyncError):
            free = next_free_id(Project.of(self.settings))
            command = remedies.command("renumber", ours.id, more=[free])
        if commits.operation is Operation.REBASE:
            parent = commits.of_the_rebase("onto")[:12]
            then = f"run `git merge {parent}`, as a rebase would bring the old id back"
        issues = sorted({file.keys.issue for file in (ours, theirs) if file.keys.issue})
        linked = " (issues #{} and #{})".format(*issues) if len(issues) > 1 else ""
        return (
            f"both sides added a different bug under this name{linked}; to keep both, abort, run "
            f"{command}, commit, and {then}"
        )

    def _is_bug(self) -> bool:
        path, settings = self.path, self.settings
        if path is None:
            return True
        if path.is_relative_to(settings.dir):
            folder = Folder(settings.dir, settings.root, settings.exclude)
            return folder.is_bug(path.relative_to(folder.path).as_posix())
        is_copy = path.parent.name.lower() == COMMENTS
        return Folder(path.parent, path.parent).is_bug(path.name) and not is_copy

    def _read(self, data: bytes) -> BugFile:
        return bugfile.read(self.path.name if self.path else "bug.md", data)

    @cached_property
    def _ordinary(self) -> Result:
        return by_lines(self.versions, self.marker_size, self.path)
