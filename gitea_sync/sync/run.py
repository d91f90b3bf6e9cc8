"""A run from start to end: lock, plan, guard, apply, commit, log and unlock."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.record import word_key
from gitea_sync.core.state import Mode, State
from gitea_sync.core.times import timestamp
from gitea_sync.errors import DamagedStateError, SyncError, UsageError
from gitea_sync.files import atomic
from gitea_sync.gitea.background import started
from gitea_sync.gitea.failures import StoppedError
from gitea_sync.local.not_bugs import unasked
from gitea_sync.local.project import Project
from gitea_sync.local.scan import scan, scan_original
from gitea_sync.report import Entry, Report
from gitea_sync.settings.declared import Settings
from gitea_sync.state.files import FileSummary
from gitea_sync.state.runlog import RunLog
from gitea_sync.sync import beside_a_job, guard
from gitea_sync.sync.apply.commit import Publish, committer
from gitea_sync.sync.branch import bound_to_branch, require_checked_out, shown_branch
from gitea_sync.sync.connection import Connection
from gitea_sync.sync.context import Run
from gitea_sync.sync.copies import update_copies
from gitea_sync.sync.mirror.issues import Mirror
from gitea_sync.sync.mirror.names import MirrorNames
from gitea_sync.sync.options import Options, Watcher
from gitea_sync.sync.plan.plan import Plan, make_plan
from gitea_sync.sync.plan.scope import index_of
from gitea_sync.sync.plan.steps import Writing
from gitea_sync.sync.reverts import redo_in_the_checkout
from gitea_sync.sync.standing import Standing, standing_of
from gitea_sync.sync.visibility import PublicError, objection


def begin(project: Project, connection: Connection, options: Options, report: Report) -> Plan:
    """Read both sides and decide. Unless it is a dry run, this takes the lock until `finish`."""
    if options.commit and not project.checkout:
        raise UsageError("--commit needs the bug folder to be in a git checkout")
    if options.upstream and not project.original:
        raise UsageError("`upstream` fetches and pushes around a plan, so only `run` takes it")
    bound = bound_to_branch(project, options, report)
    # On another branch the plan is empty, and applying it finds that it must not write.
    project = bound or replace(project, branch=shown_branch(project, options))
    standing = Standing()
    if bound and report.command in list(Mode) and not (options.commit or options.upstream):
        standing = standing_of(project, options.branch, offline=options.offline)
    if standing.job:
        project, options = beside_a_job.limited(project, options, standing, report)
    if not options.dry_run:
        connection.lock.acquire()
    try:
        run = _gather(project, connection, options, report, standing)
        is_whole = bound and report.command in list(Mode) and not (options.dry_run or options.bugs)
        if is_whole and not (standing.job or options.upstream) and redo_in_the_checkout(run):
            report.notes.append("A merge had swallowed a revert, which is now made again.")
            run.close()
            run = _gather(project, connection, options, report, standing)
        with closing(run):
            if not bound:
                return Plan(run)
            if not run.index.files:
                require_checked_out(project)
            plan = make_plan(run)
            _note_held(plan, afresh=not options.bugs)
            return plan
    except BaseException:
        if not options.dry_run:
            connection.lock.release()
        raise


def _gather(
    project: Project, connection: Connection, options: Options, report: Report, standing: Standing
) -> Run:
    """Read both sides."""
    project.folder.require()  # This is said before anything about the token or the server.
    if options.allow_secrets and not options.bugs:
        raise UsageError("--allow-secrets is for the bugs that you have looked at; name them")
    if not options.offline:
        _ = connection.api  # The token must be known before the scan, to stay out of its cache.
        # The turn to write the mirror must begin before that is read.
        connection.store.issues.take_turn(has_lock=not options.dry_run)
    scanning = started(lambda: _scanned(project, options))  # While Gitea is waited for.
    try:
        mirror = Mirror(connection, project.settings, report, offline=options.offline)
        if not options.offline:
            if leak := objection(project, connection.api, mirror.repository, options):
                if not options.dry_run:
                    raise PublicError(leak)
                report.waiting.append(leak)
            mirror.refresh(full=options.full)
    except Exception:
        wait([scanning])  # It writes a cache, so only Ctrl-C leaves it behind.
        raise
    index = index_of(scanning.result(), project, mirror, options.bugs)
    settings = project.settings
    vocabulary = _vocabulary(settings, index.files, report)
    names = MirrorNames(mirror, index, settings.import_.id)
    rules = replace(mirror.rules, vocabulary=vocabulary, names=names, stamps=settings.stamps)
    return Run(project, connection, options, report, standing, rules, mirror, index)


def _scanned(project: Project, options: Options) -> list[FileSummary]:
    unasked(project, scan_original(project))  # These note what is marked private or ignored.
    return scan(project, full=options.full)


def _vocabulary(settings: Settings, files: Sequence[FileSummary], report: Report) -> Vocabulary:
    counts = Counter(file.status for file in files if not file.opted_out)
    vocabulary = settings.status.vocabulary(counts.elements())
    unknown = {word_key(word): word for word in counts if not vocabulary.knows(word)}
    for word in unknown.values():
        report.warn(
            f'the status "{word}" is unknown, and counts as open; add it to status.open, or to '
            "status.closed and run `gitea-sync push --refresh`"
        )
    return vocabulary


def finish(plan: Plan, watcher: Watcher, publish: Publish | None = None) -> Report:
    """Carry out a plan. A failure on the way ends up in the report, beside what was done."""
    if plan.options.dry_run:
        if plan.options.refresh:
            from gitea_sync.sync.apply.work import drop_needless  # It loads the writer.

            drop_needless(plan)
        guard.admitted(plan, watcher)
        return plan.report
    try:
        # The lock is taken again, as a program may have run something else since its plan.
        with plan.run.connection.locked(), closing(plan.run):
            return _carry_out(plan, watcher, publish)
    finally:
        watcher.applying = False


def _carry_out(plan: Plan, watcher: Watcher, publish: Publish | None) -> Report:
    run, report = plan.run, plan.report
    store, folder = run.connection.store, run.project.folder.path
    work = guard.admitted(plan, watcher)
    log = store.log(run.project.logged_as, report.command)
    client = run.connection.api.client
    watcher.applying, client.stop = True, watcher.stop
    try:
        publish = publish or committer(run, report, writes_bugs=bool(work))
        _write(plan, work, log, watcher, publish)
    except DamagedStateError:
        raise
    except SyncError as error:
        report.error = None if isinstance(error, StoppedError) else error
    finally:
        client.stop = None
    report.interrupted = watcher.stop.is_set()
    _note_held(plan, afresh=False)
    if report.command == "resolve":
        beside_a_job.resolved(plan)
    listed = [e for e in report.bugs if e.action or e.message or e.state is not State.IN_SYNC]
    report.unlisted += len(report.bugs) - len(listed)
    report.bugs = listed
    is_whole = report.command in list(Mode) and not (plan.options.bugs or run.standing.job)
    log.finish(report, is_whole=is_whole)
    if run.mirror.listed_in_full:
        log.prune()
        store.bases.prune()
        atomic.sweep(folder)
    return report


def _write(
    plan: Plan, items: list[tuple[Writing, Entry]], log: RunLog, watcher: Watcher, publish: Publish
) -> None:
    run, options, project = plan.run, plan.options, plan.run.project
    if _waits_for_git(plan, items):
        return
    # A run that names bugs is also let through on a branch that Gitea does not show.
    is_shown = project.branch in (None, shown_branch(project, options))
    links_mentions = options.mode.pushes and bool(run.index.files) and is_shown
    written: list[Path] = []
    try:
        if items or (links_mentions and (run.mirror.newly_named() or run.branch_has_moved)):
            from gitea_sync.sync.apply.work import Work  # An idle run is spared its imports.

            work = Work(plan, log, watcher)
            written = work.files.written
            work.apply(items, with_links=links_mentions)
            if _waits_for_git(plan, items):
                return
        copies = options.mode.pulls and project.settings.import_.comments and not run.standing.job
        if copies and not watcher.stop.is_set():
            written += update_copies(plan)
            run.connection.store.notes.heard.set(timestamp(run.now))
    finally:
        publish(written)


def _note_held(plan: Plan, *, afresh: bool) -> None:
    """For `show` and `list`. Unless it is `afresh`, the bugs that were not looked at stay."""
    project, notes, entries = plan.run.project, plan.run.connection.store.notes, plan.report.bugs
    note = notes.held(None if project.original else project.folder.path)
    before = note.get()
    seen = before and ({e.id for e in entries} | {f.id for f in plan.settled})
    held = {} if afresh else {bug: why for bug, why in before.items() if bug not in seen}
    held |= {entry.id: entry.message for entry in entries if entry.is_problem and not entry.action}
    if held != before and not plan.options.offline:
        note.set(held)


def _waits_for_git(plan: Plan, items: list[tuple[Writing, Entry]]) -> bool:
    """The report says so only if some work is left undone, as a commit may be."""
    reason = plan.run.project.waiting_for_git()
    if reason and (not all(entry.action for _, entry in items) or (items and plan.options.commit)):
        plan.report.waiting.append(reason)
    return reason is not None
