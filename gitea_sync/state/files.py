"""The summaries of bug files, kept by a digest of their content so that few are parsed."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from gitea_sync.core.keys import SyncKeys
from gitea_sync.state.database import Database


class FileSummary(NamedTuple):
    name: str
    id: str
    hash: str | None
    status: str
    issue: int | None
    synced_status: str | None
    synced_hash: str | None
    rev: int | None
    opted_out: bool
    error: str | None
    """`LINE: cause; remedy`, for an invalid file. Its id and issue are then best guesses."""

    @property
    def keys(self) -> SyncKeys:
        return SyncKeys(self.issue, self.synced_status, self.synced_hash, self.rev)


class FileCache:
    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self) -> dict[bytes, tuple[Any, ...]]:
        """All of each summary but its name, by its key."""
        return {row[0]: row[1:] for row in self._database.query("SELECT * FROM files")}

    def add(self, summaries: Mapping[bytes, FileSummary]) -> None:
        self._database.insert("files", [(key, *s[1:]) for key, s in summaries.items()])

    def remove(self, keys: Collection[bytes]) -> None:
        with self._database.transaction():
            for key in keys:
                self._database.query("DELETE FROM files WHERE key = ?", key)
