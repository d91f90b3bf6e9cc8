"""Validate bug files with no server, token or state."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gitea_sync.core.state import State
from gitea_sync.errors import BugError, InvalidFileError, UsageError
from gitea_sync.files import atomic, bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.folder import Folder
from gitea_sync.files.repair import repaired
from gitea_sync.local.screening import refuse_unsendable
from gitea_sync.report import Action, Entry, Report
from gitea_sync.settings import Settings


def check(settings: Settings, paths: Sequence[Path], report: Report, *, fix: bool) -> None:
    seen: dict[tuple[str, object], list[tuple[str, str, int]]] = {}
    checked = 0
    for folder, name in dict.fromkeys(_files(settings, paths)):
        path, checked = folder.shown(name), checked + 1
        try:
            file = _read(folder, name, report, fix)
            if file:
                for key, value in (("id", file.id), ("gitea_issue", file.keys.issue)):
                    at = file.source[file.entries[key].start :] if key in file.entries else ""
                    places = seen.setdefault((key, value), []) if value else []
                    places.append((file.id, path, file.line_of(at)))
                refuse_unsendable(file, file.record.without(settings.private), None)
        except InvalidFileError as error:
            message = f"{path}:{error.line}: {error}"
            report.bugs.append(
                Entry(bugfile.stem(name), path, None, None, State.INVALID, message=message)
            )
        except BugError as error:
            entry = Entry(bugfile.stem(name), path, None, None, State.INVALID, Action.FAILED)
            entry.message = f"{path}:1: {error}"
            report.bugs.append(entry)

    for (key, shared), places in seen.items():
        for bug_id, path, line in places if len(places) > 1 else ():
            others = ", ".join(other for _, other, _ in places if other != path)
            remedy = "give each file its own" if key == "id" else "remove the copy's gitea_* keys"
            message = f"{path}:{line}: the {key} {shared} is also in {others}; {remedy}"
            report.bugs.append(Entry(bug_id, path, None, None, State.DUPLICATE, message=message))
    report.extra["checked"] = checked


def _read(folder: Folder, name: str, report: Report, fix: bool) -> BugFile | None:
    """None for a file that has opted out."""
    data = folder.read(name)
    if fix and (repair := repaired(name, data)) and not repair[0].opted_out:
        atomic.replace(folder.path / name, data, repair[0].data)
        report.notes.append(f"{folder.shown(name)}: {repair[1]}")
        return repair[0]
    try:
        file = bugfile.read(name, data)
    except InvalidFileError:
        if bugfile.salvage(name, data)[2]:
            return None
        raise
    return None if file.opted_out else file


def _files(settings: Settings, paths: Sequence[Path]) -> Iterator[tuple[Folder, str]]:
    own = Folder(settings.dir, Path.cwd().resolve(), settings.exclude)
    for given in paths or [settings.dir]:
        path = given.resolve() if given.is_dir() else given.parent.resolve() / given.name
        if paths and not path.exists():
            raise UsageError(f"there is no file or folder {given}")
        if path.is_relative_to(settings.dir):
            name = path.relative_to(settings.dir).as_posix()
            if path.is_file():
                yield from [(own, name)] if own.is_bug(name) else []
            else:
                yield from (
                    (own, n) for n in own.names() if name == "." or n.startswith(f"{name}/")
                )
        elif path.is_dir():
            folder = Folder(path, Path.cwd().resolve(), settings.exclude)
            yield from ((folder, name) for name in folder.names())
        elif (folder := Folder(path.parent, Path.cwd().resolve())).is_bug(path.name):
            yield folder, path.name
