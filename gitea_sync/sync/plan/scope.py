"""What a run is about: the files and issues that its arguments name, less the files to skip."""

from collections.abc import Sequence

from gitea_sync.core import remedies
from gitea_sync.core.decide.summary import Kind
from gitea_sync.core.identity.ids import stem
from gitea_sync.core.state import State
from gitea_sync.errors import UsageError
from gitea_sync.local.index import FileIndex, file_at, files_named, issue_number, unknown_bug
from gitea_sync.local.not_bugs import NOTE, not_bugs, unasked
from gitea_sync.local.project import Project
from gitea_sync.state.files import FileSummary
from gitea_sync.sync.context import Run
from gitea_sync.sync.mirror.issues import Mirror
from gitea_sync.sync.plan.lookup import Lookup
from gitea_sync.sync.plan.steps import Hold

_SAID = 10


def selected(run: Run, lookup: Lookup) -> tuple[list[FileSummary], list[int]]:
    files: list[FileSummary] = []
    numbers: list[int] = []
    for argument in run.options.bugs:
        if found := files_named(argument, run.index, run.project.settings):
            files += found
            continue
        for number in _issues_named(argument, run, lookup):
            files += (found := _files_of(number, run, lookup))
            numbers += [] if found else [number]
    return list(dict.fromkeys(files)), list(dict.fromkeys(numbers))


def lift_for(run: Run, command: str, bug: str, flags: str = "") -> str:
    """The one command that lets a false alarm of the secret check through."""
    if run.project.original:
        return remedies.command("sync", bug, "--upstream --allow-secrets")
    return remedies.command(command, bug, f"{flags}--allow-secrets")


def _issues_named(argument: str, run: Run, lookup: Lookup) -> list[int]:
    number = issue_number(argument)
    if number is None:
        if numbers := lookup.naming(argument):
            return numbers
        raise unknown_bug(argument, run.index)
    if number not in run.index.by_number and number not in run.mirror.summaries:
        raise UsageError(f"{run.repository.name} has no issue {argument}")
    return [number]


def _files_of(number: int, run: Run, lookup: Lookup) -> list[FileSummary]:
    """The files that link to an issue, else the unlinked ones that have its words or its id."""
    if linked := run.index.by_number.get(number):
        return linked
    if name := lookup.adoption.claimed.get(number):
        return [run.index.by_name[name]]
    namesakes = run.index.by_id.get(run.mirror.summaries[number].claim, ())
    return [file for file in namesakes if not file.issue]


def index_of(
    files: Sequence[FileSummary], project: Project, mirror: Mirror, arguments: Sequence[str]
) -> FileIndex:
    """A file that the run names, or that was pushed before, is a bug whatever it looks like."""
    reasons = {
        name: f"{why}; {remedies.command('push', project.folder.shown(name))} publishes it"
        for name, why in unasked(project, files).items()
    }
    reasons |= not_bugs(project.folder, files, project.settings)
    # Remedies name a bug by its id, so that must reach a file that was first named by its path.
    ids = set(arguments) - {file.id for file in files if file.name not in reasons}
    paths = {file_at(argument, project.settings) for argument in arguments}
    skipped = {
        file.name: reasons[file.name]
        for file in files
        if file.name in reasons
        and not (file.name in paths or file.id in ids or _was_pushed(file, mirror))
    }
    return FileIndex([file for file in files if file.name not in skipped], skipped)


def skips(run: Run) -> list[Hold]:
    """A step for each skipped file. It goes by its name, as a copy has its original's id.

    Those that no run has named yet are named in the report. A dry run leaves them to the real one.
    """
    folder, skipped, report = run.project.folder, run.index.skipped, run.report
    said = set(run.notes.said_to_be_skipped.get())
    fresh = [name for name in skipped if name not in said]
    report.news += [f"Skipped {folder.shown(name)}: {skipped[name]}." for name in fresh[:_SAID]]
    if fresh[_SAID:]:
        report.news.append(f"Skipped {len(fresh) - _SAID} more; `gitea-sync status -v` lists all.")
    if wanted := next((name for name in fresh if skipped[name] == NOTE), None):
        push = remedies.command("push", folder.shown(wanted))
        report.news.append(f"If a note is a bug, name it, as in {push}.")
    if fresh and not run.options.dry_run:
        # What another branch has is kept, so that switching back and forth says nothing.
        run.notes.said_to_be_skipped.set(sorted(said.union(fresh)))
    return [Hold(stem(name), name, None, State.SKIPPED, why) for name, why in skipped.items()]


def _was_pushed(file: FileSummary, mirror: Mirror) -> bool:
    """Whether an issue's marker names this very file.

    The file's own sync keys cannot tell: they may be on another branch, or have been dropped.
    """
    marked = (summary.number for summary in mirror.naming(file.id) if summary.kind == Kind.MARKED)
    markers = (mirror.marker(number) for number in marked if file.issue in (None, number))
    return any(marker and marker.lineage.path == file.name for marker in markers)
