"""Carry out a plan's steps one by one, in the right order.

Each is planned again from fresh reads, and then its log entry, its issue and its file are written.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gitea_sync.core.body.reading import as_it_stands
from gitea_sync.core.decide import writes
from gitea_sync.core.decide.writes import FileAction
from gitea_sync.core.issue import Issue
from gitea_sync.core.record import Record
from gitea_sync.core.state import State
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.errors import BugError, FileChangedError, IssueChangedError, UncertainWriteError
from gitea_sync.files import bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.splice import spliced, with_private
from gitea_sync.gitea.failures import StoppedError, WouldWriteError
from gitea_sync.gitea.timeline import last_close
from gitea_sync.report import Action, Entry
from gitea_sync.state.runlog import LoggedChange, RunLog
from gitea_sync.sync.apply.file import FileWriter
from gitea_sync.sync.apply.issue import IssueWriter, Landed
from gitea_sync.sync.links.redraw import Redraw
from gitea_sync.sync.options import Watcher
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import Create, Hold, Import, Update, Writing, entry_of

_ATTEMPTS = 4


class Work:
    """What becomes of a step is entered in its entry of the report. A bug's failure is its own."""

    def __init__(self, plan: Plan, log: RunLog, watcher: Watcher) -> None:
        self._plan, self._log, self._watcher = plan, log, watcher
        self._run = run = plan.run
        self._api, self._bases = run.connection.api, run.connection.store.bases
        self.files, self._issues = FileWriter(run.project), IssueWriter(plan.run)
        self._done = self._total = self._earlier_writes = 0

    def apply(self, items: Sequence[tuple[Writing, Entry]], *, with_links: bool) -> None:
        """Creates go first and in order: numbers then follow ids, and updates can link to them."""
        run, self._total = self._run, len(items)
        creates = [item for item in items if isinstance(item[0], Create)]
        updates = [(step, entry) for step, entry in items if isinstance(step, Update)]
        if creates or any(_issues_written(step) for step, _ in updates):
            run.connection.require_write_access(run.repository)
        if creates[1:] and not run.mirror.summaries:
            # Only an issue can tell the right to write issues from that to write pull requests.
            self._do(*creates.pop(0))
            run.connection.require_write_access(run.repository)
        for step, entry in (*creates, *(item for item in items if isinstance(item[0], Import))):
            self._do(step, entry)
        updates.sort(key=lambda item: item[0].writes.draft is None)
        # Gitea refuses to close a bug before its blockers, which this run may close as well. So the
        # refused bugs are tried again for as long as they get fewer. Each round takes the opposite
        # order, which settles a long chain in two.
        while updates:
            blocked = [(replace(s, choice=None), e) for s, e in updates if self._do(s, e)]
            updates = blocked[::-1] if len(blocked) < len(updates) else []
        if with_links and not self._watcher.stop.is_set():
            Redraw(run, self._issues.sources, self._watcher).run(self._issues.update)

    def _do(self, step: Writing, entry: Entry) -> bool:
        """Returns whether the bug's close was refused, because an open issue blocks it."""
        if self._run.must_stop(self._watcher):
            return False
        self._issues.was_blocked, self._earlier_writes = False, self._api.client.writes
        try:
            if isinstance(step, Import):
                record = step.file.record.without(self._run.project.settings.private)
                self._bases.save(step.issue, record, step.snapshot)
                self.files.create(step.file)
                self._note_keys(step.name, step.file.keys, pulled=True)
                entry.action = Action.IMPORTED
            else:
                self._persist(step, entry)
        except (FileChangedError, StoppedError) as error:
            entry.message = str(error)
        except BugError as error:
            entry.action, entry.message = Action.FAILED, str(error)
        if entry.action:
            self._log.add(LoggedChange(step.id, step.name, entry.issue, entry.action))
        self._done = min(self._done + 1, self._total)
        self._watcher.progress("Syncing", self._done, self._total)
        return self._issues.was_blocked

    def _persist(self, planned: Create | Update, entry: Entry) -> None:
        """Plan again and write, until it is known what has landed."""
        sent: Action | None = None
        for attempt in range(1, _ATTEMPTS + 1):
            step = self._replanned(planned)
            if self._run.project.waiting_for_git():
                entry.action = sent
                return  # The file that was just read may be another branch's.
            if isinstance(step, Hold) and step.message:
                sent = None  # Whatever has landed, the bug now needs a person.
            if not sent:
                fresh = entry_of(step, self._run)
                fresh.state = step.state if fresh.message else entry.state
                vars(entry).update(vars(fresh))  # The report has this very entry.
            if isinstance(step, Hold) or step.kinds & self._plan.barred:
                entry.action = sent
                return
            if isinstance(step, Create):
                self._create(step, entry)
                return
            planned = step
            try:
                wrote = self._update(step, entry)
            except (UncertainWriteError, IssueChangedError):
                if attempt == _ATTEMPTS:
                    raise
                sent = sent or step.action
                self._api.client.pause(attempt)
            else:
                sent = Action.MERGED if sent and step.changes_file else sent
                entry.action = sent or (step.action if wrote else None)
                return

    def _replanned(self, step: Create | Update) -> Hold | Create | Update:
        """Every issue that the new step will write to has just been read again."""
        fresh: set[int] = set()
        while True:
            for number in _issues_written(step) - fresh:
                self._run.mirror.reread(number)
                fresh.add(number)
            again = self._plan.again(step.name, step.choice)
            if isinstance(again, Hold) or _issues_written(again) <= fresh:
                return again
            step = again

    def _create(self, step: Create, entry: Entry) -> None:
        file = bugfile.read(step.name, step.data)
        self.files.rehearse(file, file.record)
        landed = self._issues.create(step.draft)
        self._bases.save(landed.issue, landed.record)
        self._enter(entry, landed, step.draft.record)
        try:
            self.files.write(file, spliced(file, file.record, landed.keys))
        except FileChangedError:
            self.files.link_saved(file, landed.keys)
        else:
            self._note_keys(step.name, landed.keys, pulled=False)
        if landed.refusal:
            raise BugError(landed.refusal)
        entry.action = Action.CREATED
        # Another machine may have been quicker, or a commit may have fixed the bug already.
        if len(self._plan.lookup.naming(step.id)) > 1 or self._plan.fixes.concern(step.name):
            again = self._replanned(replace(step, choice=None))
            if isinstance(again, Update) and (again.writes.twins or again.note):
                self._update(again, entry)

    def _update(self, step: Update, entry: Entry) -> bool:
        """False where a redraw turned out to change nothing."""
        start = step.choice.edited.file if step.choice and step.choice.edited else step.file
        record = start.record  # What the file is to hold, private fields included.
        if step.changes_file:
            record = with_private(step.verdict.for_file(record), start, step.verdict.private)
        if step.writes.draft and step.writes.file is FileAction.WRITE:
            self.files.rehearse(start, record)
        if step.changes_file or step.changes_issue:
            ours = step.verdict.local if step.changes_file else None
            theirs = step.verdict.remote.record if step.changes_issue else None
            records = ours, theirs, step.target, step.rejected
            self._log.add(LoggedChange(step.id, step.name, step.number, step.action, *records))
        try:
            landed = self._write_issue(step, entry)
            self._write_file(step, start, record, landed)
        except BugError:
            if not (step.changes_issue and self._api.client.writes > self._earlier_writes):
                self._log.retract(step.id)  # It overwrote nothing that `undo` could restore.
            raise
        if landed.refusal:
            raise BugError(landed.refusal)
        was_closed = self._run.rules.vocabulary.is_closed(step.verdict.local.status)
        if step.note:
            entry.message = step.note
        elif step.changes_file and landed.issue.closed and not was_closed:
            with suppress(BugError):  # The close is pulled; only its author stays unnamed.
                self._name_closer(entry, landed.issue)
        return step.action is not Action.PUSHED or landed.issue != step.pairing.issue

    def _write_issue(self, step: Update, entry: Entry) -> Landed:
        issue, body, verdict = step.pairing.issue, step.pairing.body, step.verdict
        for twin in step.writes.twins:
            self._issues.close_twin(step.id, twin, issue.number)
        if step.writes.draft is None:
            rev = body.marker.lineage.rev if body.marker else step.pairing.keys.rev
            return Landed(issue, verdict.remote.record, rev)
        landed = self._issues.update(issue, body, verdict.remote, step.writes.draft)
        self._enter(entry, landed, verdict.local if verdict.accepts else None)
        if verdict.exposed:
            self._plan.report.warn(
                f"{step.id}: {', '.join(sorted(verdict.exposed))} is now withheld, but stays in "
                f"the edit history of #{issue.number}; delete those versions on Gitea"
            )
        return landed

    def _write_file(self, step: Update, start: BugFile, record: Record, landed: Landed) -> None:
        if step.writes.file is FileAction.LINK:
            self.files.write(step.file, spliced(start, record, self._left_behind(step, landed)))
        elif step.writes.file is FileAction.NUMBER:
            self.files.write(step.file, spliced(start, record, SyncKeys(step.number)))
        elif step.writes.file is FileAction.WRITE:
            seen = None if step.writes.draft else as_it_stands(landed.issue, step.verdict.remote)
            self._bases.save(landed.issue, landed.record, seen)
            try:
                self.files.write(step.file, spliced(start, record, landed.keys))
            except FileChangedError:
                if not step.changes_issue:
                    raise
                if not step.changes_file:
                    self.files.link_saved(step.file, landed.keys)
                elif not landed.refusal:
                    self.files.link_saved(step.file, self._left_behind(step, landed))
            else:
                self._note_keys(step.name, landed.keys, pulled=step.changes_file)

    def _left_behind(self, step: Update, landed: Landed) -> SyncKeys:
        """The keys for a file that does not get the issue's changes in this run."""
        self._bases.save(landed.issue, step.verdict.local)
        return writes.keys_left_behind(step.pairing, step.verdict, landed.keys)

    def _note_keys(self, name: str, keys: SyncKeys, *, pulled: bool) -> None:
        folder = self._run.project.folder.path
        if name not in self._run.project.left_to_job:
            self._bases.save_keys(folder, self._run.branch, name, keys, pulled=pulled)

    def _enter(self, entry: Entry, landed: Landed, accepted: Record | None) -> None:
        """An `accepted` version has reached Gitea, whether or not the file gets its keys."""
        if accepted:
            folder = self._run.project.folder.path
            self._bases.save_push(folder, self._run.branch, landed.keys, accepted)
        entry.issue = landed.issue.number
        entry.url = self._run.repository.issue_url(landed.issue.number)

    def _name_closer(self, entry: Entry, issue: Issue) -> None:
        if close := last_close(self._api, issue):
            entry.message = f"closed by {close.who}"
            if close.commit:
                entry.message += f" with commit {close.detail}"
                self._run.connection.store.issues.closing_commit(issue).set(close.detail)


def _issues_written(step: Create | Update) -> set[int]:
    if isinstance(step, Create):
        return {step.number} if step.number else set()
    return {step.number, *step.writes.twins} if step.writes.draft or step.writes.twins else set()


def drop_needless(plan: Plan) -> None:
    """For `push --refresh --dry-run`: only the writer can tell whether an issue would change."""
    writer, client, needless = IssueWriter(plan.run), plan.run.connection.api.client, set()
    client.rehearsing = True
    try:
        for step, _ in plan.work:
            is_redraw = step.state is State.IN_SYNC and step.action is Action.PUSHED
            if is_redraw and isinstance(step, Update) and (draft := step.writes.draft):
                with suppress(WouldWriteError, BugError):
                    writer.update(step.pairing.issue, step.pairing.body, step.verdict.remote, draft)
                    needless.add(step.id)
    finally:
        client.rehearsing = False
    plan.work = [(step, entry) for step, entry in plan.work if step.id not in needless]
    plan.report.bugs = [entry for entry in plan.report.bugs if entry.id not in needless]
    plan.report.unlisted += len(needless)
