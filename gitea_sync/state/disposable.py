"""A cache that holds only what a bug folder's files say, and so never has to fail a command."""

import re
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gitea_sync.core.record import digest
from gitea_sync.errors import SyncError
from gitea_sync.home import state_folder
from gitea_sync.state.database import Database
from gitea_sync.version import __version__

_T = TypeVar("_T")
_KEPT_SECONDS = 30 * 86400


class Disposable:
    """It needs no migrations: other tables, another variant or another version get a new file."""

    def __init__(self, folder: Path, kind: str, tables: str, variant: str = "") -> None:
        name = re.sub(r"[^\w.-]+", "-", f"{folder.parent.name}-{folder.name}", flags=re.ASCII)
        key = digest(f"{folder}\0{__version__}\0{tables}\0{variant}")
        self._path = state_folder() / "folders" / f"{name[:60]}-{key}.{kind}"
        self._tables = tables
        self._database: Database | None = None

    def attempt(self, job: Callable[[Database], _T]) -> _T:
        """Do a job that can start from empty tables: on the file, a new file, or in memory."""
        for _ in range(2):
            try:
                self._database = self._database or self._open()
                return job(self._database)
            except SyncError as error:
                self.close()
                # A file that is only busy is left to whoever else is using it.
                cause = getattr(error.__context__, "sqlite_errorname", "")
                if cause.startswith(("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_READONLY")):
                    break
                for suffix in ("", "-wal", "-shm"):
                    with suppress(OSError):
                        Path(f"{self._path}{suffix}").unlink()
        self._database = _InMemory(self._path)
        self._create(self._database)
        return job(self._database)

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _open(self) -> Database:
        with suppress(OSError):
            self._path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._remove_the_unused()
        return Database(self._path, [self._create])

    def _create(self, database: Database) -> None:
        database.script(self._tables)

    def _remove_the_unused(self) -> None:
        """Worktrees and versions come and go. Opening a file renews its time."""
        for path in self._path.parent.iterdir():
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


class _InMemory(Database):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._db = sqlite3.connect(":memory:", isolation_level=None)
