"""What was learned from each file of one folder, kept so that only changed files are parsed."""

import marshal
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

from gitea_sync.errors import DamagedStateError
from gitea_sync.state.database import Database
from gitea_sync.state.disposable import Disposable

Row = tuple[Any, ...]
"""A file's name, the key of its stat and the digest of its content, and then the facts."""
_R = TypeVar("_R", bound=Row)

# A row is one marshalled value, which loads several times faster than columns or JSON do.
# SQLite notices damage to its own structure, but not to a value, hence the checksums.
_TABLES = """
CREATE TABLE files (name TEXT PRIMARY KEY, checksum, row);
CREATE TABLE texts (name TEXT PRIMARY KEY, digest, text, checksum)
"""
_ALL_ROWS = "SELECT checksum, row FROM files"
_MARSHAL_FORMAT = 4


class FactCache:
    def __init__(self, folder: Path, kind: str, depends_on: object = "") -> None:
        """`depends_on` is all else that the facts follow from. Each value has its own cache."""
        self._cache = Disposable(folder, kind, _TABLES, repr(depends_on))

    def close(self) -> None:
        self._cache.close()

    def load(self, kind: type[_R]) -> dict[str, _R]:
        """Each file's row, by its name. `kind` is `tuple`, or a named tuple with a row's fields."""

        def read(database: Database) -> dict[str, _R]:
            found, make, loads = {}, tuple.__new__, marshal.loads
            with database.decoding(), closing(database.each(_ALL_ROWS)) as stored:
                for checksum, packed in stored:
                    if crc32(packed) != checksum:
                        raise DamagedStateError(database.path)
                    row = make(kind, loads(packed))
                    found[row[0]] = row
            return found

        return self._cache.attempt(read)

    def text(self, name: str, digest: str) -> str | None:
        """The long part of a file's facts, which is loaded only when it is asked for."""
        sql = "SELECT text, checksum FROM texts WHERE name = ? AND digest = ?"
        rows = self._cache.attempt(lambda database: database.query(sql, name, digest))
        return next((text for text, crc in rows if crc32(str(text).encode()) == crc), None)

    def save(self, files: Sequence[tuple[Row, str | None]], gone: Collection[str] = ()) -> None:
        """Each row comes with its text, or with None if there is no new one."""

        def write(database: Database) -> None:
            with database.transaction():
                packed = {row[0]: marshal.dumps(row, _MARSHAL_FORMAT) for row, _ in files}
                database.insert("files", [(name, crc32(row), row) for name, row in packed.items()])
                texts = [
                    (name, digest, text, crc32(text.encode()))
                    for (name, _, digest, *_), text in files
                    if text is not None
                ]
                database.insert("texts", texts)
                for name in gone:
                    for table in ("files", "texts"):
                        database.query(f"DELETE FROM {table} WHERE name = ?", name)

        if files or gone:
            self._cache.attempt(write)
