"""Validate bug files with no server, token or state."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gitea_sync.core.state import State
from gitea_sync.errors import BugError, InvalidFileError, UsageError
from gitea_sync.files import atomic, bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.encoding import line_number
from gitea_sync.files.folder import Folder
from gitea_sync.files.repair import repaired
from gitea_sync.local.index import FileIndex
from gitea_sync.local.scan import summary_of
from gitea_sync.local.screening import refuse_unsendable
from gitea_sync.local.selection import located, names_at
from gitea_sync.report import Action, Entry, Report
from gitea_sync.settings import Settings
from gitea_sync.state.files import FileSummary


def check(settings: Settings, paths: Sequence[Path], report: Report, *, fix: bool) -> None:
    lines: dict[FileSummary, tuple[int, int]] = {}
    checked = 0
    for folder, name in dict.fromkeys(_files(settings, paths)):
        path, checked = folder.shown(name), checked + 1
        try:
            file = _read(folder, name, report, fix)
            if file:
                summary = summary_of(file, settings.private)._replace(name=path)
                lines[summary] = _line_of(file, "id"), _line_of(file, "gitea_issue")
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

    report.bugs += _duplicates(lines)
    report.extra["checked"] = checked


def _duplicates(lines: Mapping[FileSummary, tuple[int, int]]) -> Iterator[Entry]:
    """`lines` says where each file has its id and its issue."""
    index = FileIndex(list(lines))
    for file, (id_line, issue_line) in lines.items():
        same_id, same_issue = index.sharing_id(file), index.sharing_issue(file, file.issue)
        for line, shared, others, remedy in (
            (id_line, f"id {file.id}", same_id, "give each file its own"),
            (issue_line, f"gitea_issue {file.issue}", same_issue, "remove the copy's gitea_* keys"),
        ):
            if others:
                names = ", ".join(other.name for other in others)
                message = f"{file.name}:{line}: the {shared} is also in {names}; {remedy}"
                yield Entry(file.id, file.name, None, None, State.DUPLICATE, message=message)


def _line_of(file: BugFile, key: str) -> int:
    return line_number(file.source, file.entries[key].start) if key in file.entries else 1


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
        path = located(given)
        if paths and not path.exists():
            raise UsageError(f"there is no file or folder {given}")
        if path.is_relative_to(settings.dir):
            name = path.relative_to(settings.dir).as_posix()
            if path.is_file():
                yield from [(own, name)] if own.is_bug(name) else []
            else:
                yield from ((own, n) for n in names_at(path, settings.dir, own.names()))
        elif path.is_dir():
            folder = Folder(path, Path.cwd().resolve(), settings.exclude)
            yield from ((folder, name) for name in folder.names())
        elif (folder := Folder(path.parent, Path.cwd().resolve())).is_bug(path.name):
            yield folder, path.name
