"""Validate bug files with no server or token, and make the repairs of `check --fix`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gitea_sync.core import remedies
from gitea_sync.core.state import State
from gitea_sync.errors import BugError, InvalidFileError, SyncError, UsageError
from gitea_sync.files import atomic, bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.encoding import line_number
from gitea_sync.files.folder import COMMENTS, Folder
from gitea_sync.files.repair import SETTLED_KEYS, repaired, without_key_conflict
from gitea_sync.local.dead_links import CheckedOut, dead_links
from gitea_sync.local.index import FileIndex
from gitea_sync.local.merging.unmerged import Unmerged, unmerged_files
from gitea_sync.local.project import Project
from gitea_sync.local.scan import summary_of
from gitea_sync.local.screening import refuse_unsendable
from gitea_sync.local.selection import located, names_at
from gitea_sync.report import Action, Entry, Report
from gitea_sync.settings import Settings
from gitea_sync.state.files import FileSummary

_NAMED = 5
_OWN_ID = "give each file its own"


def check(
    settings: Settings, paths: Sequence[Path], report: Report, *, fix: bool, links: bool = False
) -> None:
    """With `links`, those that lead nowhere are noted. They are no problem for syncing."""
    lines: dict[FileSummary, tuple[int, int]] = {}
    project, files = Project.of(settings), dict.fromkeys(_files(settings, paths))
    checkout = project.checkout if fix else None
    unmerged = unmerged_files(checkout) if checkout else {}
    # Any other repair would slip into the commit that git is making.
    in_merge = bool(unmerged or (checkout and checkout.operation()))
    _merge_copies(settings, paths, unmerged, report)
    site = CheckedOut(project)
    for folder, name in files:
        path, conflicted = folder.shown(name), unmerged.get(folder.path / name)
        try:
            if conflicted and not _merge(conflicted, settings, path, report):
                continue
            file = _read(folder, name, report, fix and not in_merge)
            if file:
                summary = summary_of(file, settings.private)._replace(name=path)
                lines[summary] = _line_of(file, "id"), _line_of(file, "gitea_issue")
                for line, target in dead_links(site, folder.path / name, file) if links else ():
                    report.notes.append(f"{path}:{line}: {target} is not in the repository")
                refuse_unsendable(file, file.record.without(settings.private), None)
        except InvalidFileError as error:
            message = f"{path}:{error.line}: {error}"
            report.bugs.append(
                Entry(bugfile.stem(name), path, None, None, State.INVALID, message=message)
            )
        except BugError as error:
            report.bugs.append(_failed(name, path, error))

    report.bugs += _duplicates(project, lines)
    report.extra["checked"] = len(files)


def _merge(file: Unmerged, settings: Settings, shown: str, report: Report) -> bool:
    """Merge a file as the driver would. False if a conflict is left, and has been reported."""
    result = file.merge(settings)
    if result is None:
        # Someone has settled part of it by hand, and may have left just the sync keys.
        data = b"" if file.path.is_symlink() else file.path.read_bytes()
        if keyed := without_key_conflict(file.path.name, data):
            atomic.replace(file.path, data, keyed.data)
            report.notes.append(f"{shown}: {SETTLED_KEYS}")
        return True
    if not result.conflict:
        report.notes.append(f"{shown}: merged and staged")
        return True
    above = result.data.replace(b"\0", b"").partition(b"<<<<<<< ")
    line = above[0].count(b"\n") + 1 if above[1] else 1
    message = f"{shown}:{line}: {result.conflict}"
    report.bugs.append(
        Entry(bugfile.stem(shown), shown, None, None, State.INVALID, message=message)
    )
    return False


def _merge_copies(
    settings: Settings, paths: Sequence[Path], unmerged: Mapping[Path, Unmerged], report: Report
) -> None:
    """The copies of comments are no bugs, but syncing wrote them, so it clears up after them."""
    folder = Folder(settings.dir, Path.cwd().resolve())
    for path, file in unmerged.items():
        named = not paths or any(path.is_relative_to(located(given)) for given in paths)
        if named and path.parent == settings.dir / COMMENTS and path.is_file():
            shown = folder.shown(f"{COMMENTS}/{path.name}")
            try:
                _merge(file, settings, shown, report)
            except BugError as error:
                report.bugs.append(_failed(path.name, shown, error))


def _failed(name: str, shown: str, error: BugError) -> Entry:
    message = f"{shown}:1: {error}"
    return Entry(bugfile.stem(name), shown, None, None, State.INVALID, Action.FAILED, [], message)


def _duplicates(project: Project, lines: Mapping[FileSummary, tuple[int, int]]) -> Iterator[Entry]:
    """`lines` says where each file has its id and its issue."""
    index = FileIndex(list(lines))
    renumbering = _renumbering(project, index)
    for file, (id_line, issue_line) in lines.items():
        same_id, same_issue = index.sharing_id(file), index.sharing_issue(file, file.issue)
        for line, shared, others, remedy in (
            (id_line, f"id {file.id}", same_id, renumbering.get(file.id, _OWN_ID)),
            (issue_line, f"gitea_issue {file.issue}", same_issue, "remove the copy's gitea_* keys"),
        ):
            if others:
                names = ", ".join(other.name for other in others[:_NAMED])
                names += f" and {len(others) - _NAMED} more" if others[_NAMED:] else ""
                message = f"{file.name}:{line}: the {shared} is also in {names}; {remedy}"
                yield Entry(file.id, file.name, None, None, State.DUPLICATE, message=message)


def _renumbering(project: Project, index: FileIndex) -> dict[str, str]:
    """For each shared id, the command that gives the likeliest newcomer a free one."""
    shared = {bug_id: files for bug_id, files in index.by_id.items() if files[1:]}
    found = {}
    if shared:
        from gitea_sync.local.ids import survey

        with suppress(SyncError):
            numbering, taken = survey(project)
            for bug_id, files in shared.items():
                file = max(files, key=lambda f: (not f.issue, bugfile.stem(f.name) != f.id, f.name))
                if located(Path(file.name)).is_relative_to(project.settings.dir):
                    taken.add(free := numbering.after(taken))
                    found[bug_id] = f"{_OWN_ID}, as {remedies.renumber(file.name, free)} does"
    return found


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
