"""What planning needs to know of every bug file, cached by content so that few are parsed."""

from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from gitea_sync.errors import InvalidFileError
from gitea_sync.files.folder import Folder
from gitea_sync.state.store import Store

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile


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


def scan(
    folder: Folder, names: list[str], store: Store, private: frozenset[str]
) -> list[FileSummary]:
    """Every file is read each time: a size and an mtime can hide an edit."""
    cached = {row[0]: row for row in store.query("SELECT * FROM files")}
    salt = repr(sorted(private))
    summaries: list[FileSummary] = []
    fresh: list[tuple[Any, ...]] = []
    stale = set(cached)
    for name in names:
        try:
            data = folder.read(name)
        except InvalidFileError as error:
            summaries.append(_invalid(name, b"", error))
            continue
        key = sha256(f"{salt}{name}\0".encode() + data).digest()[:16]
        if row := cached.get(key):
            summaries.append(FileSummary(name, *row[1:]))
            stale.discard(key)
        else:
            summaries.append(_summarise(name, data, private)[0])
            fresh.append((key, *summaries[-1][1:]))
    store.insert("files", fresh)
    # Other branches and worktrees share the cache, so it keeps some slack.
    if len(stale) > len(summaries) // 2 + 500:
        with store.transaction():
            for key in stale:
                store.query("DELETE FROM files WHERE key = ?", key)
    return summaries


def summarise_at(
    folder: Folder, name: str, private: frozenset[str]
) -> "tuple[FileSummary, BugFile | None]":
    """The file as it is now, past the cache."""
    try:
        return _summarise(name, folder.read(name), private)
    except InvalidFileError as error:
        return _invalid(name, b"", error), None


def _summarise(
    name: str, data: bytes, private: frozenset[str]
) -> "tuple[FileSummary, BugFile | None]":
    from gitea_sync.files import bugfile  # An idle run loads no YAML parser.

    try:
        file = bugfile.read(name, data)
    except InvalidFileError as error:
        return _invalid(name, data, error), None
    keys, record = file.keys, file.record.without(private)
    values = (keys.issue, keys.status, keys.hash, keys.rev, file.opted_out, None)
    return FileSummary(name, file.id, record.hash, record.status, *values), file


def _invalid(name: str, data: bytes, error: InvalidFileError) -> FileSummary:
    from gitea_sync.files.bugfile import salvage

    bug_id, issue, opted_out = salvage(name, data)
    problem = f"{error.line}: {error}"
    return FileSummary(name, bug_id, None, "", issue, None, None, None, opted_out, problem)
