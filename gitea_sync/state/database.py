"""One SQLite file: its place, its migrations and transactions, and errors that name a remedy.

All clones of one repository on a machine share the local state.
"""

import json
import re
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gitea_sync.core.record import Record, digest
from gitea_sync.errors import DamagedStateError, SyncError
from gitea_sync.home import make_room_for, state_folder
from gitea_sync.redaction import masked, unmasked

Migration = Callable[["Database"], None]
_OLDEST_SQLITE = (3, 25)
"""The first that can rename a column. No query may need a later one, nor an optional module."""
KEPT_DAYS = 90
"""How long merge bases and the run log keep a record."""


class Database:
    """Threads may share one. The file's `user_version` counts the migrations that it has had."""

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise SyncError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and gitea-sync needs 3.25 or "
                "later; install gitea-sync with a Python that has a newer one"
            )
        self.path = path
        self._lock = threading.RLock()
        with explained(path):
            make_room_for(path)
            path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
        try:
            self._migrate(migrations)
            self.query("PRAGMA synchronous = NORMAL")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:  # After Ctrl-C, another thread may still be reading.
            self._db.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock, explained(self.path):
            return self._db.execute(sql, _masked(values)).fetchall()

    def script(self, statements: str) -> None:
        """Unlike SQLite's own `executescript`, this stays inside the current transaction."""
        for statement in statements.split(";"):
            self.query(statement)

    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            marks = ", ".join("?" * len(rows[0]))
            with self.transaction():
                sql = f"INSERT OR REPLACE INTO {table} VALUES ({marks})"
                self._db.executemany(sql, map(_masked, rows))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, explained(self.path):
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    def decoded(self, text: Any) -> Any:
        """A JSON column's value."""
        with self.decoding():
            return json.loads(unmasked(text))

    def record(self, text: str) -> Record:
        with self.decoding():
            title, body, fields, keys = self.decoded(text)
            return Record(title, body, fields, tuple(keys))

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """SQLite has no checksums, so damage inside a row shows only when the row is read."""
        try:
            yield
        except (ValueError, TypeError, LookupError):
            raise DamagedStateError(self.path) from None

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        found = self._version()
        if found > len(migrations):
            raise SyncError(f"{self.path} is from a newer gitea-sync; upgrade, or delete the file")
        if found == 0:
            # Two first runs may race to switch modes; one success is enough.
            with explained(self.path), suppress(sqlite3.OperationalError):
                self._db.execute("PRAGMA journal_mode = WAL")
        if found < len(migrations):
            with self.transaction():
                # Another process may have migrated while this one waited for the transaction.
                for migration in migrations[self._version() :]:
                    migration(self)
                    self.query(f"PRAGMA user_version = {self._version() + 1}")

    def _version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])


def _masked(values: Iterable[object]) -> list[object]:
    """No table ever holds the Gitea token. `decoded` puts it back."""
    return [masked(value) if isinstance(value, str) else value for value in values]


def set_aside(path: Path) -> Path:
    """Move a damaged file out of the way, so that the next use starts a new one."""
    damaged = path.with_suffix(".damaged" if path.suffix == ".sqlite" else f"{path.suffix}.damaged")
    with explained(path):
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{path}{suffix}").replace(f"{damaged}{suffix}")
    return damaged


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        name = getattr(error, "sqlite_errorname", "")
        is_garbled = isinstance(error, sqlite3.OperationalError) and not name  # It is not UTF-8.
        if is_garbled or name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamagedStateError(path) from None
        if name.startswith("SQLITE_ERROR"):
            raise SyncError(
                f"a query of the local state failed ({error}); if another program has changed "
                f"{path}, delete that file"
            ) from None
        raise SyncError(
            f"cannot use the local state in {path.parent}: {getattr(error, 'strerror', error)}; "
            "free some space, or point XDG_STATE_HOME at a writable folder"
        ) from None


def state_path(url: str, repo: str) -> Path:
    """The caches. The run log and the lock stand beside them, with other suffixes."""
    name = re.sub(r"[^\w.-]+", "-", f"{url.partition('://')[2]}/{repo}".lower())[:100]
    return state_folder() / f"{name}-{digest(f'{url}/{repo.lower()}')}.sqlite"


def log_path(state: Path) -> Path:
    return state.with_suffix(".runs")


def record_column(record: Record) -> str:
    return json.dumps([record.title, record.text, record.fields, record.keys])
