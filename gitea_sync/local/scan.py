"""What planning needs to know of every bug file, cached by content so that few are parsed."""

from hashlib import sha256
from typing import TYPE_CHECKING

from gitea_sync.errors import InvalidFileError
from gitea_sync.files.folder import Folder
from gitea_sync.state.files import FileCache, FileSummary

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile


def scan(
    folder: Folder, names: list[str], cache: FileCache, private: frozenset[str]
) -> list[FileSummary]:
    """Every file is read each time: a size and an mtime can hide an edit."""
    cached = cache.load()
    salt = repr(sorted(private))
    summaries: list[FileSummary] = []
    fresh: dict[bytes, FileSummary] = {}
    stale = set(cached)
    for name in names:
        try:
            data = folder.read(name)
        except InvalidFileError as error:
            summaries.append(_invalid(name, b"", error))
            continue
        key = sha256(f"{salt}{name}\0".encode() + data).digest()[:16]
        if row := cached.get(key):
            summaries.append(FileSummary(name, *row))
            stale.discard(key)
        else:
            summaries.append(_summarise(name, data, private)[0])
            fresh[key] = summaries[-1]
    cache.add(fresh)
    # Other branches and worktrees share the cache, so it keeps some slack.
    if len(stale) > len(summaries) // 2 + 500:
        cache.remove(stale)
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
    return summary_of(file, private), file


def summary_of(file: "BugFile", private: frozenset[str]) -> FileSummary:
    keys, record = file.keys, file.record.without(private)
    values = (keys.issue, keys.status, keys.hash, keys.rev, file.opted_out, None)
    return FileSummary(file.name, file.id, record.hash, record.status, *values)


def _invalid(name: str, data: bytes, error: InvalidFileError) -> FileSummary:
    from gitea_sync.files.bugfile import salvage

    bug_id, issue, opted_out = salvage(name, data)
    problem = f"{error.line}: {error}"
    return FileSummary(name, bug_id, None, "", issue, None, None, None, opted_out, problem)
