"""What each bug file says now, for which as few files as possible are read or parsed.

A file's stat leads to the key of its content, and that key to its row in the machine's cache.
The parser is imported late, since a command that finds every row there does without it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from gitea_sync import redaction
from gitea_sync.core.identity.ids import stem
from gitea_sync.errors import InvalidFileError
from gitea_sync.files.folder import Folder
from gitea_sync.files.stats import stat_keys
from gitea_sync.local.project import Project
from gitea_sync.settings.declared import Settings
from gitea_sync.state import kept_local
from gitea_sync.state.cache import Cache, key_of, with_cache
from gitea_sync.state.files import FileSummary

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile

Content = tuple[str, bytes | InvalidFileError]
"""A file's name, and its bytes or why they cannot be read."""

Progress = Callable[[str, int, int], None]
"""Hears what is being done, and how many steps of how many are over."""


def no_progress(what: str, done: int, total: int) -> None:
    pass


def scan(
    project: Project,
    *,
    full: bool = False,
    screened: bool = False,
    progress: Progress = no_progress,
) -> list[FileSummary]:
    """All the folder's files, by name. With `full`, each is read whatever its stat says.

    With `screened`, each valid file has been searched for what must not be sent.
    """
    folder, names = project.folder, project.folder.names()

    def job(cache: Cache) -> list[FileSummary]:
        keys = content_keys(cache, project, "bugs", names, full=full)
        rows = _cached(cache, keys.values(), screened)
        new, learned = [name for name, key in keys.items() if key not in rows], {}
        for row in _learned(cache, project.settings, contents(folder, new), screened):
            learned[row.name] = row
            progress("Reading the bugs", len(learned), len(new))
        return [rows.get(key) or learned[name] for name, key in keys.items()]

    kept_local.remember(project.logged_as, files := with_cache(job))
    return files


def scan_original(project: Project) -> list[FileSummary]:
    """For the job: the files of the user's checkout, whose marks may never reach the branch."""
    if not ((own := project.original) and own.is_dir()):
        return []
    return scan(replace(project, folder=Folder(own, own, project.settings.exclude)))


def summaries(
    files: Iterable[Content], settings: Settings, *, screened: bool = False
) -> list[FileSummary]:
    """Of files from anywhere, such as another branch."""

    def job(cache: Cache) -> list[FileSummary]:
        keys = [_checked_key(cache, content, settings) for content in given]
        rows = _cached(cache, keys, screened)
        new = [content for content, key in zip(given, keys, strict=True) if key not in rows]
        learned = iter([*_learned(cache, settings, new, screened)])
        return [rows.get(key) or next(learned) for key in keys]

    return with_cache(job) if (given := list(files)) else []


def contents(folder: Folder, names: Iterable[str]) -> Iterator[Content]:
    for name in names:
        try:
            yield name, folder.read(name)
        except InvalidFileError as error:
            yield name, error


def summarise_at(
    folder: Folder, name: str, private: frozenset[str]
) -> "tuple[FileSummary, BugFile | None]":
    """The file as it is now, past the cache."""
    return _summarise(next(contents(folder, [name])), private)


def text_of(project: Project, file: FileSummary) -> str:
    """The bug's text as it is now."""
    if data := as_scanned(project, file.name, file.content_key):
        return file.text_in(data)
    _, newer = summarise_at(project.folder, file.name, frozenset())
    return newer.record.text if newer else ""


def as_scanned(project: Project, name: str, key: int) -> bytes | None:
    """A file's bytes, unless it has been saved since it had this content key."""
    content = _, data = next(contents(project.folder, [name]))
    is_same = _key(content, project.settings.private) == key
    return data if is_same and isinstance(data, bytes) else None


def content_keys(
    cache: Cache, project: Project, kind: str, names: list[str], *, full: bool = False
) -> dict[str, int]:
    """Each file's key. It is read and hashed unless its stat was seen before on this day."""
    folder, root, private = project.folder, project.settings.root, project.settings.private
    # The root decides which links are followed. For another token, each file is looked at again.
    place = key_of(kind, folder.path, root, sorted(private), redaction.tokens(), cache.today)
    seen: dict[str, int] | None = cache.one("folders", place)
    stats, known = stat_keys(folder.path, names), {} if full or seen is None else seen
    keys = {name: known.get(stat + name, 0) for name, stat in stats.items()}
    unknown = [name for name, key in keys.items() if not key]
    for content in contents(folder, unknown):
        keys[content[0]] = _checked_key(cache, content, project.settings)
    if seen is None:
        cache.sweep()
    if seen is None or unknown:
        vouched = {stats[name] + name: key for name, key in keys.items() if stats[name]}
        if vouched != seen:
            cache.put("folders", {place: vouched})
    return keys


def _key(content: Content, private: frozenset[str]) -> int:
    name, data = content
    return key_of(name, sorted(private), content=data) if isinstance(data, bytes) else 0


def _checked_key(cache: Cache, content: Content, settings: Settings) -> int:
    """A file with the token loses its row, which a command that did not know it may have kept."""
    key = _key(content, settings.private)
    if isinstance(content[1], bytes) and redaction.has_token(content[1]):
        cache.erase("files", key)
    return key


def _cached(cache: Cache, keys: Collection[int], screened: bool) -> dict[int, FileSummary]:
    rows = {key: tuple.__new__(FileSummary, row) for key, row in cache.get("files", keys).items()}
    if screened:
        return {key: row for key, row in rows.items() if row.unsendable is not None or row.error}
    return rows


def _learned(
    cache: Cache, settings: Settings, files: Iterable[Content], screened: bool
) -> Iterator[FileSummary]:
    """Parse each file. After the last, their rows are put in the cache."""
    private, fresh = settings.private, dict[int, object]()
    for name, data in files:
        row, file = _summarise((name, data), private)
        if screened and file:
            from gitea_sync.local.screening import why_unsendable

            problem = why_unsendable(file, file.record.without(private), None, private)
            row = row._replace(unsendable=problem)
        if isinstance(data, bytes) and not redaction.has_token(data):
            fresh[row.content_key] = tuple(row)
        yield row
    cache.put("files", fresh)


def _summarise(content: Content, private: frozenset[str]) -> "tuple[FileSummary, BugFile | None]":
    from gitea_sync.files import bugfile
    from gitea_sync.files.stray_status import stray_status

    (name, data), key = content, _key(content, private)
    if not isinstance(data, bytes):
        return FileSummary(name, stem(name), error=f"{data.line}: {data}"), None
    try:
        file = bugfile.read(name, data)
    except InvalidFileError as error:
        bug_id, issue, opted_out, mark = bugfile.salvage(name, data)
        row = FileSummary(name, bug_id, issue=issue, opted_out=opted_out, content_key=key)
        return row._replace(error=f"{error.line}: {error}", mark=mark), None
    row, stray = FileSummary.of(file, private, key), stray_status(file)
    return row._replace(stray_status=stray.word) if stray else row, file
