"""The machine's one cache of what bug files say. docs/reference.md explains it.

It holds nothing that cannot be learned again, so it needs no migrations and never fails a command.
"""

import marshal
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing, suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args
from zlib import crc32

from gitea_sync.errors import DamagedStateError, SyncError
from gitea_sync.home import state_folder
from gitea_sync.redaction import has_token
from gitea_sync.state.database import Database
from gitea_sync.state.files import FileSummary
from gitea_sync.version import __version__

Table = Literal["files", "documents", "histories", "folders", "settings"]
"""`documents` has each bug's terms for `search`, and `folders` what holds for one day."""

_T = TypeVar("_T")
_DAY = 86400
_UNUSED_DAYS = 30
"""A row goes when nothing has asked for it for so long, which keeps the cache from growing."""
# A value is marshalled, which loads several times faster than columns or JSON do.
# SQLite notices damage to its own structure, but not to a value, hence the checksum.
_COLUMNS = "key INTEGER PRIMARY KEY, day, checksum, value"
_MARSHAL_FORMAT = 4
_KEYS_AT_ONCE = 5000


def key_of(*parts: object, content: bytes = b"") -> int:
    """The key of a value that follows from these things alone."""
    return int.from_bytes(sha256(ascii(parts).encode() + content).digest()[:8], signed=True)


def with_cache(job: "Callable[[Cache], _T]") -> _T:
    """Do a job that can start from an empty cache: on the file, a new file, or none.

    Any `SyncError` from the job is taken for a fault of the cache.
    """
    variant = key_of(__version__, FileSummary._fields, get_args(Table))
    path = state_folder() / "cache" / f"files-{abs(variant):x}.sqlite"
    for _ in range(2):
        try:
            with closing(Database(path, [_create])) as database, database.decoding():
                database.query("PRAGMA secure_delete = ON")  # What is deleted leaves the disk.
                return job(Cache(database))
        except SyncError as error:
            # A file that is only busy is left to whoever else is using it.
            cause = getattr(error.__context__, "sqlite_errorname", "")
            if cause.startswith(("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_READONLY")):
                break
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    Path(f"{path}{suffix}").unlink()
    return job(Cache(None))


class Cache:
    """Tables of values by key. With no database, it has nothing and keeps nothing."""

    def __init__(self, database: Database | None) -> None:
        self._database = database
        self.today = time.time_ns() // (_DAY * 10**9)

    def get(self, table: Table, keys: Collection[int]) -> dict[int, Any]:
        """The values of those keys that have one. Loaded in that order, they are quick to walk."""
        rows = self._of(keys, f"SELECT * FROM {table}")
        if self._database and any(crc32(value) != checksum for _, _, checksum, value in rows):
            raise DamagedStateError(self._database.path)
        not_yet_today = (key for key, day, _, _ in rows if day != self.today)
        self._of(not_yet_today, f"UPDATE {table} SET day = {self.today}")
        found = {key: value for key, _, _, value in rows}
        return {key: marshal.loads(found[key]) for key in keys if key in found}

    def one(self, table: Table, key: int) -> Any:
        return self.get(table, [key]).get(key)

    def put(self, table: Table, values: Mapping[int, Any]) -> None:
        packed = ((key, marshal.dumps(value, _MARSHAL_FORMAT)) for key, value in values.items())
        rows = ((key, self.today, crc32(data), data) for key, data in packed if not has_token(data))
        if self._database:
            self._database.insert(table, rows)

    def erase(self, table: Table, key: int) -> None:
        self._of([key], f"DELETE FROM {table}")

    def _of(self, keys: Iterable[int], sql: str) -> list[Any]:
        """The keys are written into the statement, since an old SQLite takes few parameters."""
        rows, remaining = [], iter(sorted(keys))  # In order, each page of the file is read once.
        while self._database and (listed := ",".join(map(str, islice(remaining, _KEYS_AT_ONCE)))):
            rows += self._database.query(f"{sql} WHERE key IN ({listed})")
        return rows

    def sweep(self) -> None:
        """Remove the rows that are no longer used, and the files of other versions."""
        if not self._database:
            return
        for table in get_args(Table):
            oldest = self.today - (0 if table == "folders" else _UNUSED_DAYS)
            self._database.query(f"DELETE FROM {table} WHERE day < ?", oldest)
        with suppress(OSError):
            for path in self._database.path.parent.iterdir():
                is_unused = time.time() - path.stat().st_mtime > _DAY  # Opening renews the time.
                if is_unused and path.stem != self._database.path.stem:
                    path.unlink()
        # Up to 0.2.1 there were these caches, and the first had the whole text of every bug.
        for name in ("folders", "settings"):
            shutil.rmtree(state_folder() / name, ignore_errors=True)


def _create(database: Database) -> None:
    for table in get_args(Table):
        database.query(f"CREATE TABLE {table} ({_COLUMNS})")
