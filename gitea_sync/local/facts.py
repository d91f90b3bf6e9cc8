"""Facts about each file as it is now, for which as few files as possible are read or parsed."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any, TypeVar

from gitea_sync.errors import InvalidFileError
from gitea_sync.files.folder import Folder
from gitea_sync.state.facts import FactCache, Row

Learn = Callable[[str, bytes | InvalidFileError], tuple[tuple[Any, ...], str | None]]
"""From a file's name and its bytes, or why it cannot be read, to its facts and perhaps its text."""

_R = TypeVar("_R", bound=Row)
# An interrupted first run keeps what it has done.
_SAVED_AT_ONCE = 2000


def current_facts(
    folder: Folder,
    keys: Mapping[str, str],
    cache: FactCache,
    learn: Learn,
    kind: type[_R],
    *,
    full: bool = False,
) -> list[_R]:
    """A row of that `kind` for each file that `FileStats` has given a key.

    A file is read if its stat cannot vouch for it or `full` is set, and parsed if its content is
    new. The cache forgets every other file.
    """
    cached = cache.load(kind)
    rows: list[_R] = []
    fresh: list[tuple[Row, str | None]] = []
    for name, key in keys.items():
        row = known = cached.pop(name, None)
        if full or not (row and key and row[1] == key):
            values, text = read_facts(folder, name, learn, key, known)
            row = tuple.__new__(kind, values)
            # With no digest the file could not be read, and the next command tries again.
            if values[2] and values != known:
                fresh.append((values, text))
            if len(fresh) == _SAVED_AT_ONCE:
                cache.save(fresh)
                fresh = []
        rows.append(row)
    cache.save(fresh, gone=cached)
    return rows


def read_facts(
    folder: Folder, name: str, learn: Learn, key: str = "", known: Row | None = None
) -> tuple[Row, str | None]:
    """One file's row and text, from the disk. There is no text if it is still the `known` file."""
    try:
        data = folder.read(name)
    except InvalidFileError as error:
        facts, text = learn(name, error)
        return (name, "", "", *facts), text
    digest = sha256(data).hexdigest()[:24]
    facts, text = (known[3:], None) if known and known[2] == digest else learn(name, data)
    return (name, key, digest, *facts), text
