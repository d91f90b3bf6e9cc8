"""What each file of one folder says, kept so that the tracker commands parse only what changed."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from gitea_sync.errors import DamagedStateError
from gitea_sync.state.database import Database
from gitea_sync.state.disposable import Disposable

_TABLES = """
CREATE TABLE files (
    name TEXT PRIMARY KEY, stamp, digest, id, title, status, issue, fields, error, checksum
);
CREATE TABLE texts (name TEXT PRIMARY KEY, digest, text, checksum)
"""


class Parsed(NamedTuple):
    name: str
    stamp: str
    """The file's size, times and inode; empty if they cannot vouch for its content."""
    digest: str
    id: str
    title: str
    status: str
    issue: int | None
    fields: str
    """As JSON."""
    error: str
    """`LINE: cause; remedy`, for an invalid file. Its id and issue are then best guesses."""


class RosterCache:
    def __init__(self, folder: Path) -> None:
        self._cache = Disposable(folder, "roster", _TABLES)

    def close(self) -> None:
        self._cache.close()

    def load(self) -> dict[str, Parsed]:
        def read(database: Database) -> dict[str, Parsed]:
            found = {}
            with database.decoding():
                for row in database.query("SELECT * FROM files"):
                    found[row[0]] = file = Parsed._make(row[:-1])
                    if _checksum(file) != row[-1]:
                        raise DamagedStateError(database.path)
            return found

        return self._cache.attempt(read)

    def text(self, file: Parsed) -> str | None:
        sql = "SELECT text, checksum FROM texts WHERE name = ? AND digest = ?"
        rows = self._cache.attempt(lambda database: database.query(sql, file.name, file.digest))
        return next((text for text, crc in rows if crc32(str(text).encode()) == crc), None)

    def save(self, files: Sequence[tuple[Parsed, str | None]], gone: Collection[str] = ()) -> None:
        """Each file comes with its text, or with None if that has not changed."""

        def write(database: Database) -> None:
            with database.transaction():
                database.insert("files", [(*file, _checksum(file)) for file, _ in files])
                texts = [
                    (file.name, file.digest, text, crc32(text.encode()))
                    for file, text in files
                    if text is not None
                ]
                database.insert("texts", texts)
                for name in gone:
                    for table in ("files", "texts"):
                        database.query(f"DELETE FROM {table} WHERE name = ?", name)

        if files or gone:
            self._cache.attempt(write)


def _checksum(file: Parsed) -> int:
    """SQLite notices damage to its own structure, but not to a value."""
    return crc32("\0".join((*file[:6], str(file.issue), *file[7:])).encode())
