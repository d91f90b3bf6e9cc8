"""The owner of one repository's local state: the caches, and the run log in a file of its own."""

from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from gitea_sync.core.issue import Repository
from gitea_sync.errors import DamagedStateError
from gitea_sync.state import migrations
from gitea_sync.state.bases import Bases
from gitea_sync.state.database import Database, log_path
from gitea_sync.state.issues import CommentCache, IssueCache
from gitea_sync.state.notes import Notes
from gitea_sync.state.runlog import RunLog


class Store(ExitStack[None]):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._caches = caches = self.enter_context(closing(Database(path, migrations.CACHES)))
        self.notes, self.bases = Notes(caches), Bases(caches)
        self.issues, self.comments = IssueCache(caches), CommentCache(caches)

    def log(self, folder: Path, command: str = "") -> RunLog:
        """The run log as seen from a bug folder. Changes are entered as one run of `command`."""
        return RunLog(self._log, folder, command)

    def verify(self) -> None:
        for database in (self._caches, self._log):
            if database.query("PRAGMA quick_check") != [("ok",)]:
                raise DamagedStateError(database.path)

    def remember(self, repository: Repository) -> bool:
        """Returns whether it was created anew. Its numbers mean other issues then."""
        known = self.notes.repository()
        if is_new := known is not None and known.id != repository.id:
            with self._caches.transaction():
                for table in ("issues", "summaries", "comments", "bases", "written"):
                    self._caches.query(f"DELETE FROM {table}")
                self._caches.query("DELETE FROM meta WHERE key != 'writer'")
        if known != repository:
            self.notes.stored_repository.set(vars(repository))
        return is_new

    @cached_property
    def _log(self) -> Database:
        return self.enter_context(closing(Database(log_path(self._caches.path), migrations.LOG)))
