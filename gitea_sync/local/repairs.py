"""What `check --fix` writes: safe repairs, or during a merge what the merge driver would."""

import os
import re
from contextlib import suppress
from pathlib import Path

from gitea_sync.core import sync_keys
from gitea_sync.core.record import unix_lines
from gitea_sync.errors import BugError, InvalidFileError
from gitea_sync.files import atomic, bugfile, comments, conflicts
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.encoding import decode
from gitea_sync.files.folder import Folder
from gitea_sync.files.splice import spliced, unfolded
from gitea_sync.files.stray_status import stray_status
from gitea_sync.git.checkout import Checkout
from gitea_sync.local.merging.driver import Driver, Result, Versions, by_lines
from gitea_sync.local.project import Project
from gitea_sync.settings.declared import Settings

_SYNC_KEYS = re.compile(rf"(?im)^[ \t]*({'|'.join(sync_keys.NAMES)})[ \t]*:.*\n")


class Repairs:
    def __init__(self, project: Project) -> None:
        self._settings, checkout = project.settings, project.checkout
        self.unmerged = checkout.unmerged() if checkout else {}
        self._checkout = checkout
        self._in_merge = bool(self.unmerged or (checkout and checkout.operation()))

    def mend(self, folder: Folder, name: str) -> str:
        """What was done, if anything. Raises `InvalidFileError` for a clash that is left."""
        path = folder.path / name
        git, conflicted = self._checkout, self.unmerged.get(path)
        if git and conflicted and (merged := merge_unmerged(git, path, conflicted, self._settings)):
            if not merged.conflict:
                return "merged and staged"
            above, marker, _ = merged.data.replace(b"\0", b"").partition(b"<<<<<<< ")
            line = above.count(b"\n") + 1 if marker else 1
            cause, _, remedy = merged.conflict.partition("; ")
            raise InvalidFileError(line, cause, remedy or "settle it by hand")
        if self._in_merge and not (conflicted and path.is_file()):
            return ""  # Any other repair would slip into the commit that git makes.
        data = folder.read(name)
        try:
            file = bugfile.read(name, data)
        except InvalidFileError:
            # Someone who has settled part of a conflict by hand may have left just the sync keys.
            if not (settled := _without_key_conflict(name, data)):
                raise
            file, done = settled, ["settled a git conflict in the sync keys"]
        else:
            file, done = (file, []) if self._in_merge else repaired(file)
        if done:
            atomic.replace(path, data, file.data)
        return "; ".join(done)


def repaired(file: BugFile) -> tuple[BugFile, list[str]]:
    """The mended file, and what was done to it."""
    done = []
    with suppress(InvalidFileError):  # An unbalanced quote can change once its line is broken.
        whole = unfolded(file) if file.is_folded else None
        if whole and (whole.id, whole.record) == (file.id, file.record):
            file, done = whole, ["unfolded"]
    if stray := stray_status(file):
        file = spliced(file, file.record.with_fields({"status": stray.word}), file.keys)
        done.append(f'copied the status "{stray.word}" into the frontmatter; change it there')
    return file, done


def _without_key_conflict(name: str, data: bytes) -> BugFile | None:
    """The side that synced later, if the two sides of a conflict differ in their sync keys alone.

    The keys with the higher revision have seen all that the others have.
    """
    with suppress(InvalidFileError):
        source, encoding = decode(data)
        sides = [bugfile.read(name, encoding.encode(side)) for side in conflicts.sides(source)]
        rests = {(_SYNC_KEYS.sub("", file.source), file.record.hash) for file in sides}
        issues = {file.keys.issue for file in sides} - {None}
        if len(rests) == 1 and len(issues) < 2:
            return max(sides, key=lambda f: (f.keys.rev or 0, f.keys.hash == f.record.hash))
    return None


def merge_unmerged(
    checkout: Checkout, path: Path, blobs: dict[str, str], settings: Settings
) -> Result | None:
    """Write the driver's result, and stage it if it is clean. `blobs` are by stage in the index.

    None if the file is left to a person: one has worked on it since, or a side deleted it.
    """
    if path.is_symlink() or not path.is_file():
        return None
    found, name = path.read_bytes(), path.relative_to(checkout.root).as_posix()
    # This gives a blob the line ends and the encoding that a checkout would.
    show = ("cat-file", "--filters", f"--path={name}")
    shown = {stage: checkout.call(*show, blob) for stage, blob in blobs.items()}
    if any(done.code for done in shown.values()):
        raise BugError("git cannot read one of its versions; settle the conflict by hand")
    versions = Versions(*(shown[stage].output if stage in shown else b"" for stage in "123"))
    if versions.ours and versions.theirs:
        result, as_left = Driver(versions, path, settings).result(), _sides(found)
        # Git's own merge may cut the conflicts elsewhere than `git merge-file` does.
        recorded = checkout.call(*show, f"AUTO_MERGE:{name}").output
        untouched = (result.data, by_lines(versions, conflicts.SIZE).data)
        if as_left not in map(_sides, untouched) and (found != recorded or len({*as_left}) == 1):
            return None
    elif comments.is_copy(found):
        result = Result(found)  # A copy goes with its last comment. The next sync knows if it must.
    else:
        return None
    if result.data != found:
        atomic.replace(path, found, result.data)
    if not result.conflict:
        checkout.run("add", "--", name)
    return result


def _sides(data: bytes) -> tuple[str, str]:
    """What a file says, whatever the labels of its markers do."""
    try:
        return conflicts.sides(unix_lines(decode(data)[0]))
    except InvalidFileError:
        return conflicts.sides(unix_lines(os.fsdecode(data)))
