"""A run from start to end: lock, plan, guard, apply, commit and log."""

from collections.abc import Callable
from pathlib import Path

import httpx

from gitea_sync.core.state import State
from gitea_sync.errors import DamagedStateError, LockedError, SyncError, UsageError
from gitea_sync.files import atomic
from gitea_sync.report import Entry, Report
from gitea_sync.settings import Settings
from gitea_sync.state.runlog import RunLog
from gitea_sync.state.store import set_aside
from gitea_sync.sync import guard
from gitea_sync.sync.apply import comments
from gitea_sync.sync.apply.commit import Committer
from gitea_sync.sync.options import Options, Watcher
from gitea_sync.sync.plan.gather import gather
from gitea_sync.sync.plan.steps import Plan, Step
from gitea_sync.sync.workspace import Workspace

_UNPAIRED = (State.MISSING, State.MISMATCH, State.DUPLICATE, State.INVALID, State.SKIPPED)


def run(
    settings: Settings,
    options: Options,
    watcher: Watcher | None = None,
    *,
    transport: httpx.BaseTransport | None = None,
) -> Report:
    """Plan and apply. Whatever goes wrong is in the report, not raised."""

    def job(workspace: Workspace, report: Report) -> None:
        if not options.branch or _is_on_branch(workspace, options.branch, report):
            apply(workspace, plan(workspace, options, report), watcher)

    report = Report(options.mode.value, options.dry_run)
    return contained(lambda: Workspace(settings, transport=transport), report, job)


def contained(
    open_workspace: Callable[[], Workspace],
    report: Report,
    job: Callable[[Workspace, Report], None],
) -> Report:
    """Do a job with its errors put in the report; a damaged state is rebuilt on the way."""
    try:
        try:
            with open_workspace() as workspace:
                job(workspace, report)
        except DamagedStateError:
            kept = set_aside(workspace.state_path)
            report = Report(report.command, report.dry_run)
            report.warn(f"the local state was damaged and is rebuilt; the old one is {kept}")
            with open_workspace() as workspace:
                job(workspace, report)
    except SyncError as error:
        report.error = error
    return report


def plan(workspace: Workspace, options: Options, report: Report | None = None) -> Plan:
    """Read both sides and decide. Unless it is a dry run, this takes the lock."""
    report = report or Report(options.mode.value, options.dry_run)
    if options.commit and not workspace.checkout:
        raise UsageError("--commit needs the bug folder to be in a git checkout")
    try:
        if not options.dry_run:
            workspace.lock()
        return gather(workspace, options, report)
    except SyncError as error:
        if not (options.dry_run or isinstance(error, LockedError | DamagedStateError)):
            _log(workspace, report).finish(Report(report.command, error=error))
        raise
    finally:
        _collect_warnings(workspace, report)


def apply(workspace: Workspace, plan: Plan, watcher: Watcher | None = None) -> Report:
    """Carry out a plan. A failure on the way ends up in the report, beside what was done."""
    report, watcher = plan.report, watcher or Watcher()
    work, barred = _guarded(plan, watcher)
    if plan.options.dry_run:
        return report
    log = _log(workspace, report)
    watcher.applying = True
    try:
        _write(workspace, plan, work, barred, log, watcher)
    except DamagedStateError:
        raise
    except SyncError as error:
        report.error = error
    report.interrupted = watcher.stop.is_set()
    listed = [e for e in report.bugs if e.action or e.message or e.state is not State.IN_SYNC]
    report.unlisted += len(report.bugs) - len(listed)
    report.bugs = listed
    _collect_warnings(workspace, report)
    log.finish(report)
    if workspace.mirror.listed_in_full:
        log.prune()
        workspace.store.prune_bases()
        atomic.sweep(workspace.folder.path)
    return report


def _guarded(
    plan: Plan, watcher: Watcher
) -> tuple[list[tuple[Step, Entry]], set[guard.ChangeKind]]:
    """The work that may go ahead, and the kinds of change that may not."""
    options, report, workspace = plan.options, plan.report, plan.planner.workspace
    work = [(step, entry) for step, entry in plan.work if step.action]
    if options.limit is not None:
        later = [entry for step, entry in work if step.creates][options.limit :]
        for entry in later:
            entry.planned = None
        work = [(step, entry) for step, entry in work if entry.planned]
        if later:
            report.notes.append(f"--limit leaves {len(later)} new for a later run.")
    barred = set()
    if not options.yes:
        steps, limit = [step for step, _ in work], workspace.settings.max_changes
        for change, cause in guard.excessive(steps, limit, workspace.vocabulary).items():
            if options.dry_run or not watcher.confirm(cause):
                barred.add(change)
                report.waiting.append(f"{cause}. {guard.ways_forward(change)}")
    return [item for item in work if not guard.changes_of(item[0]) & barred], barred


def _write(
    workspace: Workspace,
    plan: Plan,
    work: list[tuple[Step, Entry]],
    barred: set[guard.ChangeKind],
    log: RunLog,
    watcher: Watcher,
) -> None:
    options, checkout = plan.options, workspace.checkout
    if _is_git_busy(workspace, plan.report, work):
        return
    committer = Committer(workspace, checkout) if checkout and options.commit else None
    links_mentions = options.mode.pushes and bool(plan.planner.index.files)
    written: list[Path] = []
    try:
        if work or (links_mentions and workspace.mirror.newly_named()):
            from gitea_sync.sync.apply.work import Applier  # An idle run is spared its imports.

            applier = Applier(plan.planner, work, log, watcher, barred)
            written = applier.written
            applier.apply()
            if links_mentions and (news := workspace.mirror.newly_named()):
                applier.link_mentions(news)
            if _is_git_busy(workspace, plan.report, [w for w in work if not w[1].action]):
                return
        if options.mode.pulls and workspace.settings.import_.comments and not watcher.stop.is_set():
            written += _copy_comments(workspace, plan)
    finally:
        if committer and (count := committer.commit(written)):
            plan.report.notes.append(f"Committed {count} of the files.")


def _copy_comments(workspace: Workspace, plan: Plan) -> list[Path]:
    bugs = {file.issue: file.id for file in plan.settled if file.issue}
    bugs |= {e.issue: e.id for _, e in plan.work if e.issue and e.path and e.state not in _UNPAIRED}
    comments.refresh(workspace)
    changed = comments.write_copies(workspace, bugs)
    if changed:
        names = ", ".join(path.stem for path in changed[:5]) + (", ..." if changed[5:] else "")
        plan.report.notes.append(
            f"Comments changed on {names}: see {workspace.folder.shown('comments')}."
        )
    return changed


def _is_git_busy(workspace: Workspace, report: Report, work: list[tuple[Step, Entry]]) -> bool:
    operation = workspace.checkout.operation() if workspace.checkout else None
    if operation and work:
        report.waiting.append(f"nothing is written during a git {operation}; finish or abort it")
    return operation is not None


def _is_on_branch(workspace: Workspace, branch: str, report: Report) -> bool:
    if workspace.checkout is None:
        raise UsageError("--branch needs the bug folder to be in a git checkout")
    if workspace.checkout.branch() != branch:
        report.notes.append(f"Nothing done: the branch {branch} is not checked out.")
        return False
    return True


def _log(workspace: Workspace, report: Report) -> RunLog:
    return RunLog(workspace.store, workspace.folder.path, report.command)


def _collect_warnings(workspace: Workspace, report: Report) -> None:
    while workspace.warnings:
        report.warn(workspace.warnings.pop(0))
