"""The local state: one SQLite file for each server and repository, and the lock beside it."""

import json
import re
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from gitea_sync.core.marker import Meaning, Snapshot
from gitea_sync.core.record import Record, digest
from gitea_sync.errors import DamagedStateError, LockedError, SyncError
from gitea_sync.version import __version__

FORMAT = 1
KEPT_DAYS = 90
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS files (
    key BLOB PRIMARY KEY, id, hash, status, issue, synced_status, synced_hash, rev, opted_out, error
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS issues (number INTEGER PRIMARY KEY, issue TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS summaries (
    number INTEGER PRIMARY KEY, claims, kind, author, closed, hash, floor, rev, comments,
    updated_at, announced
);
CREATE TABLE IF NOT EXISTS comments (id INTEGER PRIMARY KEY, issue, comment TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS bases (issue, hash, record, saved, put, PRIMARY KEY (issue, hash));
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, started, command, folder, exit_code, error
);
CREATE TABLE IF NOT EXISTS changes (
    run, bug, name, issue, action, file_before, issue_before, after, rejected,
    PRIMARY KEY (run, bug)
);
PRAGMA user_version = {FORMAT};
"""


def state_path(url: str, repo: str) -> Path:
    name = re.sub(r"[^\w.-]+", "-", f"{url.partition('://')[2]}/{repo}".lower())[:100]
    return user_state_path("gitea-sync") / f"{name}-{digest(f'{url}/{repo.lower()}')}.sqlite"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """An OS lock: it is shared by all clones on this machine, and dies with its holder."""
    from filelock import FileLock, Timeout

    lock = FileLock(path.with_suffix(".lock"), blocking=False, mode=0o600)
    with _explained(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise LockedError("another run is in progress; try again when it has ended") from None
    try:
        yield
    finally:
        lock.release()


def set_aside(path: Path) -> Path:
    damaged = path.with_suffix(".damaged")
    with _explained(path):
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{path}{suffix}").replace(f"{damaged}{suffix}")
    return damaged


class Store:
    """Threads may share one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with _explained(path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except SyncError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock, _explained(self.path):
            return self._db.execute(sql, values).fetchall()

    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            marks = ", ".join("?" * len(rows[0]))
            with self.transaction():
                self._db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, _explained(self.path):
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    def verify(self) -> None:
        if self.query("PRAGMA quick_check") != [("ok",)]:
            raise DamagedStateError

    def get(self, key: str, default: Any = None) -> Any:
        rows = self.query("SELECT value FROM meta WHERE key = ?", key)
        return decoded(rows[0][0]) if rows else default

    def set(self, key: str, value: object) -> None:
        self.insert("meta", [(key, json.dumps(value))])

    def base(self, number: int, record_hash: str) -> Record | None:
        rows = self.query(
            "SELECT record FROM bases WHERE issue = ? AND hash = ?", number, record_hash
        )
        return load_record(rows[0][0]) if rows else None

    def seen_with(self, number: int, record_hash: str) -> Snapshot | None:
        rows = self.query("SELECT put FROM bases WHERE issue = ? AND hash = ?", number, record_hash)
        if not (snapshot := rows and decoded(rows[0][0])):
            return None
        labels = {
            int(label_id): Meaning(*meaning) for label_id, meaning in snapshot["labels"].items()
        }
        return Snapshot(**snapshot | {"labels": labels, "assignees": tuple(snapshot["assignees"])})

    def save_base(self, number: int, record: Record, snapshot: Snapshot | None = None) -> None:
        """`put` is for an issue that has no marker to remember it."""
        row = (
            number,
            record.hash,
            dump_record(record),
            time.time(),
            json.dumps(snapshot, default=vars),
        )
        self.insert("bases", [row])

    def prune_bases(self) -> None:
        """The newest base of each issue stays, however old."""
        self.query(
            "DELETE FROM bases WHERE saved < ? AND saved < "
            "(SELECT max(saved) FROM bases AS newer WHERE newer.issue = bases.issue)",
            time.time() - KEPT_DAYS * 86400,
        )

    def _prepare(self) -> None:
        found = self.query("PRAGMA user_version")[0][0]
        if found > FORMAT:
            raise SyncError(f"{self.path} is from a newer gitea-sync; upgrade, or delete the file")
        if found < FORMAT:
            with _explained(self.path):
                # Two first runs may race to switch modes; one success is enough.
                with suppress(sqlite3.OperationalError):
                    self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        self.query("PRAGMA synchronous = NORMAL")
        if self.get("reader") != __version__:
            # Another version may read files and issues differently: drop what it derived.
            with self.transaction():
                self.query("DELETE FROM files")
                self.query("UPDATE summaries SET hash = NULL")
                self.set("listed_in_full", None)
                self.set("reader", __version__)


def decoded(text: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError):
        raise DamagedStateError from None


def dump_record(record: Record) -> str:
    return json.dumps([record.title, record.text, record.fields, record.keys])


def load_record(text: str) -> Record:
    title, body, fields, keys = decoded(text)
    return Record(title, body, fields, tuple(keys))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
        if not isinstance(error, OSError) and name.startswith(
            ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
        ):
            raise DamagedStateError from None
        raise SyncError(
            f"cannot use the local state in {path.parent}: {getattr(error, 'strerror', error)}; "
            "free some space, or point XDG_STATE_HOME at a writable folder"
        ) from None
