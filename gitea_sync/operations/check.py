"""`check`: validate bug files, with no server or token."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitea_sync.core import remedies
from gitea_sync.core.identity.ids import stem
from gitea_sync.core.state import State
from gitea_sync.errors import BugError, InvalidFileError, UsageError
from gitea_sync.files.encoding import decode, line_number
from gitea_sync.files.folder import COMMENTS, Folder, seen_from
from gitea_sync.local.index import FileIndex, located, names_at
from gitea_sync.local.not_bugs import IGNORED, not_bugs, unasked
from gitea_sync.local.project import Project
from gitea_sync.local.scan import contents, scan, summaries
from gitea_sync.local.tracker.values import undeclared
from gitea_sync.report import Action, Entry, Report, Result
from gitea_sync.settings.declared import Settings
from gitea_sync.state.files import FileSummary


class _Chosen(NamedTuple):
    path: str
    """From the working directory, as an editor or a hook wants it."""
    folder: Folder
    file: FileSummary

    def line_of(self, key: str) -> int:
        """The cache has no positions, and a search spares loading the parser."""
        with suppress(InvalidFileError):
            source = decode(self.folder.read(self.file.name))[0]
            if found := re.search(rf"(?im)^{re.escape(key)} *:", source):
                return line_number(source, found.start())
        return 1


def check(
    settings: Settings, paths: Sequence[Path] = (), *, fix: bool = False, links: bool = False
) -> Result[int]:
    """With `links`, those that lead nowhere are noted. They are no problem for syncing."""
    with Result[int]("check", key="checked") as result:
        project, here = Project.of(settings), settings.cwd
        if missing := [given for given in paths if not (here / given).exists()]:
            raise UsageError(f"there is no file or folder {missing[0]}")
        paths = [located(here / given) for given in paths]
        if fix:
            _mend(project, paths, result)
        chosen, told = list(_chosen(project, paths)), {entry.path for entry in result.bugs}
        result.value = len(chosen)
        chosen = [bug for bug in chosen if not (bug.file.opted_out or bug.path in told)]
        caveats = _caveats(project, chosen)
        result.bugs += (_entry(b.path, x) for b in chosen for x in _problems(project, b, caveats))
        sound = [bug for bug in chosen if not bug.file.error]
        result.bugs += _duplicates(project, sound)
        if links:
            from gitea_sync.local.dead_links import CheckedOut

            site = CheckedOut(project)
            for path, folder, file in sound:
                for line, target in dict.fromkeys(site.dead_links(folder, file.name)):
                    result.notes.append(f"{path}:{line}: {target} is not in the repository")
    return result


def _chosen(project: Project, paths: Sequence[Path]) -> Iterator[_Chosen]:
    """The bugs that `paths` stand for, or all. They need not be in the bug folder."""
    own, settings, here = project.folder, project.settings, project.settings.cwd
    named: dict[Path, set[str]] = {} if paths else {own.path: {"."}}
    for path in paths:
        home = path if path.is_dir() else path.parent
        home = own.path if path.is_relative_to(own.path) else home
        named.setdefault(home, set()).add(path.relative_to(home).as_posix())
    for home, wanted in named.items():
        if home == own.path:  # Only the whole folder tells what is no bug.
            folder, files = own, scan(project, screened=True)
            local = unasked(project, files)
            files = [_unless_ignored(project, file, local.get(file.name)) for file in files]
        else:
            folder = Folder(home, here, settings.exclude)
            listed = folder.names() if "." in wanted else sorted(filter(folder.is_bug, wanted))
            files = summaries(contents(folder, listed), settings, screened=True)
        others, shown = not_bugs(folder, files, settings), Folder(home, here).shown
        names = {file.name for file in files} - others.keys()
        names = (names & wanted).union(*(names_at(each, names) for each in wanted - names))
        yield from (_Chosen(shown(file.name), folder, file) for file in files if file.name in names)


def _unless_ignored(project: Project, file: FileSummary, why_local: str | None) -> FileSummary:
    """Like an opt-out, a rule keeps it from Gitea. But git takes the secret of a tracked file."""
    is_local = why_local == IGNORED and not (file.unsendable and project.git_would_take(file.name))
    return file._replace(opted_out=True) if is_local else file


def _mend(project: Project, paths: Sequence[Path], report: Report) -> None:
    from gitea_sync.local.repairs import Repairs

    repairs, own = Repairs(project), project.folder
    # Copies of comments are no bugs, but syncing wrote them, so it clears up after them.
    copies = [p for p in repairs.unmerged if p.parent == own.path / COMMENTS]
    copies = [p for p in copies if not paths or any(map(p.is_relative_to, paths))]
    work = [(own, f"{COMMENTS}/{copy.name}") for copy in copies]
    for _, folder, file in _chosen(project, paths):
        if not file.opted_out or folder.path / file.name in repairs.unmerged:
            work.append((folder, file.name))
    for folder, name in work:
        path = seen_from(project.settings.cwd, folder.path / name)
        try:
            if done := repairs.mend(folder, name):
                report.notes.append(f"{path}: {done}")
        except InvalidFileError as error:
            report.bugs.append(_entry(path, f"{error.line}: {error}"))
        except BugError as error:
            report.bugs.append(_entry(path, f"1: {error}", Action.FAILED))


def _caveats(project: Project, bugs: Sequence[_Chosen]) -> dict[str, str]:
    if not (unsent := [b.file for b in bugs if b.file.unsendable and b.folder is project.folder]):
        return {}
    from gitea_sync.local.tracker.bugs import Tracker  # A clean check is spared its imports.

    return Tracker(project).caveats(unsent)


def _problems(project: Project, bug: _Chosen, caveats: dict[str, str]) -> Iterator[str]:
    """Each as `LINE: cause; remedy`."""
    problem = bug.file.error or bug.file.unsendable
    if bug.file.unsendable and bug.file.synced_hash:  # Gitea may have it already.
        from gitea_sync.local.screening import problem_since_sync

        problem = problem_since_sync(project, bug.folder, bug.file.name)
    if problem:
        yield problem + caveats.get(bug.file.name, "")
    if declared := project.settings.values:
        yield from (f"{bug.line_of(k)}: {why}" for k, why in undeclared(declared, bug.file.fields))


def _duplicates(project: Project, bugs: Sequence[_Chosen]) -> Iterator[Entry]:
    index = FileIndex([bug.file._replace(name=bug.path) for bug in bugs])
    for bug, file in zip(bugs, index.files, strict=True):
        if problem := index.duplicate(file, file.issue, str):
            shares_id = len(index.by_id[file.id]) > 1
            line = bug.line_of("id" if shares_id else "gitea_issue")
            if shares_id and bug.folder is project.folder:
                problem += f". {remedies.command('renumber', bug.path)} gives it a free id"
            message = f"{bug.path}:{line}: {problem}"
            yield Entry(file.id, bug.path, None, None, State.DUPLICATE, message=message)


def _entry(path: str, problem: str, action: Action | None = None) -> Entry:
    return Entry(stem(path), path, None, None, State.INVALID, action, message=f"{path}:{problem}")
