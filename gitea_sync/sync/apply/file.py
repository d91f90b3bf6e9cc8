"""Write to a bug file: a pulled record, the sync keys of a push, or a whole new file."""

import time
from pathlib import Path

from gitea_sync.core.record import Record
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.errors import FileChangedError, InvalidFileError
from gitea_sync.files import atomic, bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.splice import spliced
from gitea_sync.local.project import Project

_ATTEMPTS = 50
_PAUSE = 0.01
_HEAD_AND_STASH = ("rev-parse", "HEAD^{commit}", "--glob=refs/stas[h]")  # A pattern may be missing.


class FileWriter:
    """It remembers what it wrote."""

    def __init__(self, project: Project) -> None:
        self._project, self._folder, git = project, project.folder, project.checkout
        self.written: list[Path] = []
        self._head, _, self._stash = (git.ask(*_HEAD_AND_STASH) if git else "").partition("\n")

    def rehearse(self, file: BugFile, record: Record) -> None:
        """Raises if the file could not take its keys, before Gitea is given anything."""
        keys = SyncKeys(file.keys.issue or 1, "closed", record.hash, 1)
        atomic.probe(self._folder.path / file.name, len(spliced(file, record, keys).data))

    def write(self, old: BugFile, new: BugFile) -> None:
        if new.data != old.data and old.name not in self._project.left_to_job:
            atomic.replace(path := self._folder.path / old.name, old.data, new.data)
            self.written.append(path)

    def create(self, file: BugFile) -> None:
        atomic.create(path := self._folder.path / file.name, file.data)
        self.written.append(path)

    def link_saved(self, pushed: BugFile, keys: SyncKeys) -> None:
        """Put a push's keys into a file that was saved while the request was in flight."""
        for _ in range(_ATTEMPTS):
            try:
                file = bugfile.read(pushed.name, self._folder.read(pushed.name))
                if (file.id, file.keys) != (pushed.id, pushed.keys) or self._git_has_moved():
                    return
                # It is not counted as written: it holds an edit that is not ours to commit.
                linked = spliced(file, file.record, keys)
                atomic.replace(self._folder.path / file.name, file.data, linked.data)
                return
            except (FileChangedError, InvalidFileError):
                time.sleep(_PAUSE)  # Its writer has not finished.

    def _git_has_moved(self) -> bool:
        """A checkout or a stash is no edit of what we pushed: with our keys it would undo it.

        Any other save is an edit, even one that goes back to the version before.
        """
        if not (git := self._project.checkout):
            return False
        head, _, stash = git.ask(*_HEAD_AND_STASH).partition("\n")
        has_left = self._head and not git.descends(head, ancestor=self._head)
        return bool(has_left or stash != self._stash or self._project.waiting_for_git())
