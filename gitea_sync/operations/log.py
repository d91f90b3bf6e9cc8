"""`log` and `undo`: what runs overwrote, and writing that back into the files as an edit."""

import re
from typing import Any

from gitea_sync.core.decide.differences import Section, between
from gitea_sync.core.fields.stamps import same_but_for
from gitea_sync.core.merge.records import merge
from gitea_sync.core.record import changes
from gitea_sync.core.secret_check import words_of
from gitea_sync.core.state import State
from gitea_sync.errors import BugError, UsageError
from gitea_sync.files import atomic, bugfile
from gitea_sync.files.splice import spliced, with_private
from gitea_sync.local.index import issue_number
from gitea_sync.local.screening import TOKEN, first_secret
from gitea_sync.local.tracker.bugs import Tracker
from gitea_sync.operations.workspace import Workspace, rebuilding
from gitea_sync.report import Action, Entry, Result
from gitea_sync.settings.declared import Settings
from gitea_sync.state.runlog import LoggedChange, LoggedRun, RunLog

_RUNS_SHOWN = 20
PastRun = dict[str, Any]
"""The fields of a `LoggedRun`, and its `changes`."""


@rebuilding
def log(
    settings: Settings, which: str | None = None, *, patch: bool = False, everything: bool = False
) -> Result[list[PastRun]]:
    """Newest first. `which` is a run's number or a BUG argument.

    Without it, the latest runs are given, or with `everything` all of them.
    """
    with Result[list[PastRun]]("log", key="runs") as result, Workspace(settings) as workspace:
        runs = workspace.log()
        if which is None:
            latest = runs.runs(None if everything else _RUNS_SHOWN)
            chosen = [(run, runs.changes(run)) for run in latest]
        elif re.fullmatch(r"\s*\+?[0-9]{1,30}\s*", which):
            chosen = [(run := runs.run(int(which)), runs.changes(run))]
        else:
            about = _about(Tracker(workspace.project), runs, which)
            chosen = [(run, [change]) for run, change in reversed(about)]
        result.value = [_described(*entry, patch=patch) for entry in chosen]
    return result


def _about(tracker: Tracker, runs: RunLog, argument: str) -> list[tuple[LoggedRun, LoggedChange]]:
    """A bug is followed by its issue, so its earlier ids count, and so does a file that is gone."""
    if (number := issue_number(argument)) is not None:
        return runs.about(issue=number)
    if (found := tracker.files_called(argument))[1:]:
        raise UsageError(f"{argument} stands for {len(found)} files; give the path of one")
    entries = runs.about(found[0].id, found[0].issue) if found else runs.about(argument)
    if not (found or entries):
        raise tracker.unknown(argument)
    return entries


def _described(run: LoggedRun, made: list[LoggedChange], *, patch: bool) -> PastRun:
    changes: list[dict[str, Any]] = []
    for change in made:
        changes.append({"id": change.bug, "issue": change.issue, "action": change.action})
        if patch:
            sides = {"in the file": change.file_before, "on Gitea": change.issue_before}
            changes[-1]["sections"] = [
                Section(heading=side, lines=between(before, change.after))
                for side, before in sides.items()
                if before and change.after
            ]
    return {**vars(run), "changes": changes}


@rebuilding
def undo(settings: Settings, run_id: int | None = None, *, dry_run: bool = False) -> Result[int]:
    """Without `run_id`, it takes the last run that overwrote anything."""
    with Result[int]("undo", dry_run, key="run") as result, Workspace(settings) as workspace:
        if not dry_run:
            workspace.lock.acquire()
        project, log = workspace.project, workspace.log("undo")
        run = log.run(run_id) if run_id is not None else log.last_to_overwrite()
        if run is None:
            raise UsageError("no logged run has overwritten anything here; see `gitea-sync log`")
        if reason := project.waiting_for_git():
            result.waiting.append(reason)
            return result
        tracker, notes = Tracker(project), workspace.store.notes.of(project.folder.path)
        exposure = run.command == "resolve" and not settings.allow_public and notes.exposure.get()
        result.value, names = run.id, {(f.id, f.issue): f.name for f in tracker.files}
        for change in (change for change in log.changes(run) if change.after):
            name = names.get((change.bug, change.issue))
            path = project.folder.shown(name) if name else None
            result.bugs.append(entry := Entry(change.bug, path, change.issue, None, State.SKIPPED))
            try:
                if exposure and name and project.git_would_take(name):
                    raise BugError(exposure)
                _undo(tracker, None if dry_run else log, change, name, entry)
            except BugError as error:
                entry.action, entry.message = Action.FAILED, str(error)
        if not result.bugs:
            result.notes.append(f"Run {run.id} overwrote nothing.")
        if not dry_run:
            log.finish(result, syncs=False)
        elif result.bugs:
            result.notes.append(f"Dry run of undoing run {run.id}: nothing was written.")
    return result


def _undo(
    tracker: Tracker, log: RunLog | None, change: LoggedChange, name: str | None, entry: Entry
) -> None:
    """A dry run has no `log`."""
    assert change.after is not None
    file = bugfile.read(name, tracker.folder.read(name)) if name else None
    synced = change.after.fields.keys() - tracker.settings.private
    private, stamped = tracker.private - synced, tracker.settings.stamps
    if file is None or not same_but_for(file.record.without(private), change.after, stamped):
        entry.message = "changed since that run" if file else "its file is gone"
        return
    # What the run replaced on either side is put back.
    ours, theirs = change.file_before or change.after, change.issue_before or change.after
    before = change.rejected or merge(change.after, ours, theirs).record
    restored = spliced(file, with_private(before, file, private), file.keys)
    # What a push replaced may have stood only on Gitea.
    known = words_of(change.file_before or file.record)
    if finding := first_secret(words_of(before), known):
        if finding.what == TOKEN:
            raise BugError(f"that version has {TOKEN}; `gitea-sync log --patch` shows the rest")
        entry.message = f"it has what looks like {finding}; look at it before you commit"
    if log is None:
        entry.planned = Action.UNDONE
    else:
        log.add(
            LoggedChange(change.bug, name, change.issue, Action.UNDONE, change.after, None, before)
        )
        try:
            if restored.data != file.data:
                atomic.replace(tracker.folder.path / file.name, file.data, restored.data)
        except BugError:
            # Left in the log, this would be the run that the next plain `undo` takes back.
            log.retract(change.bug)
            raise
        entry.action = Action.UNDONE
    entry.state, entry.changes = State.LOCAL_CHANGED, changes(change.after, before)
