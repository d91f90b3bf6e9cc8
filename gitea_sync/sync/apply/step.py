"""Apply one step: plan it again from fresh reads, then write its log entry, issue and file."""

from contextlib import suppress
from dataclasses import dataclass, replace

from gitea_sync.core.body.reading import as_it_stands
from gitea_sync.core.decide import writes
from gitea_sync.core.decide.writes import FileAction
from gitea_sync.core.issue import Issue
from gitea_sync.core.record import Record
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.errors import BugError, FileChangedError, IssueChangedError, UncertainWriteError
from gitea_sync.files import bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.splice import spliced, with_private
from gitea_sync.gitea.failures import StoppedError
from gitea_sync.gitea.timeline import last_close
from gitea_sync.report import Action, Entry
from gitea_sync.state.runlog import LoggedChange, RunLog
from gitea_sync.sync.apply.file import FileWriter
from gitea_sync.sync.apply.issue import IssueWriter, Landed
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import Create, Hold, Import, Update, Writing, changes_of, entry_of

_ATTEMPTS = 4


@dataclass
class Job:
    """What becomes of the step is entered in `entry`. A bug's failure is its own."""

    plan: Plan
    log: RunLog
    files: FileWriter
    issues: IssueWriter
    entry: Entry

    def __post_init__(self) -> None:
        self._run = run = self.plan.run
        self._api, self._bases = run.connection.api, run.connection.store.bases
        self._earlier_writes = self._api.client.writes

    def do(self, step: Writing) -> None:
        try:
            if isinstance(step, Import):
                self._import(step)
            else:
                self._persist(step)
        except (FileChangedError, StoppedError) as error:
            self.entry.message = str(error)
        except BugError as error:
            self.entry.action, self.entry.message = Action.FAILED, str(error)
        if action := self.entry.action:
            self.log.add(LoggedChange(step.id, step.name, self.entry.issue, action))

    def _import(self, step: Import) -> None:
        record = step.file.record.without(self._run.project.settings.private)
        self._bases.save(step.issue, record, step.snapshot)
        self.files.create(step.file)
        self._note_keys(step.name, step.file.keys, pulled=True)
        self.entry.action = Action.IMPORTED

    def _persist(self, planned: Create | Update) -> None:
        """Plan again and write, until it is known what has landed."""
        sent: Action | None = None
        for attempt in range(1, _ATTEMPTS + 1):
            step = self._replanned(planned)
            if self._run.project.waiting_for_git():
                self.entry.action = sent
                return  # The file that was just read may be another branch's.
            if isinstance(step, Hold) and step.message:
                sent = None  # Whatever has landed, the bug now needs a person.
            if not sent:
                entry = entry_of(step, self._run)
                entry.state = step.state if entry.message else self.entry.state
                vars(self.entry).update(vars(entry))  # The report has this very entry.
            if isinstance(step, Hold) or changes_of(step) & self.plan.barred:
                self.entry.action = sent
                return
            if isinstance(step, Create):
                self._create(step)
                return
            planned = step
            try:
                wrote = self._update(step)
            except (UncertainWriteError, IssueChangedError):
                if attempt == _ATTEMPTS:
                    raise
                sent = sent or step.action
                self._api.client.pause(attempt)
            else:
                sent = Action.MERGED if sent and step.changes_file else sent
                self.entry.action = sent or (step.action if wrote else None)
                return

    def _replanned(self, step: Create | Update) -> Hold | Create | Update:
        """Every issue that the new step will write to has just been read again."""
        fresh: set[int] = set()
        while True:
            for number in _issues_written(step) - fresh:
                self._run.mirror.reread(self._api, number)
                fresh.add(number)
            again = self.plan.planner.again(step.id, step.name, step.choice)
            if isinstance(again, Hold) or _issues_written(again) <= fresh:
                return again
            step = again

    def _create(self, step: Create) -> None:
        file = bugfile.read(step.name, step.data)
        record = step.record or file.record
        self.files.rehearse(file, record)
        landed = self.issues.create(step.draft)
        self._bases.save(landed.issue, landed.record)
        self._enter(landed, step.draft.record)
        try:
            self.files.write(file, spliced(file, record, landed.keys))
        except FileChangedError:
            self.files.link_saved(file, landed.keys)
        else:
            self._note_keys(step.name, landed.keys, pulled=False)
        if landed.refusal:
            raise BugError(landed.refusal)
        self.entry.action, self.entry.message = Action.CREATED, step.note
        # Another machine may have been quicker.
        if len(self.plan.planner.lookup.naming(step.id)) > 1:
            again = self._replanned(replace(step, choice=None))
            if isinstance(again, Update) and again.writes.twins:
                self._update(again)

    def _update(self, step: Update) -> bool:
        """False where a redraw turned out to change nothing."""
        start, record = _new_content(step)
        if step.writes.draft and step.writes.file is FileAction.WRITE:
            self.files.rehearse(start, record)
        self._log_overwritten(step)
        try:
            landed = self._write_issue(step)
            self._write_file(step, start, record, landed)
        except BugError:
            if not (step.changes_issue and self._api.client.writes > self._earlier_writes):
                self.log.retract(step.id)  # It overwrote nothing that `undo` could restore.
            raise
        if landed.refusal:
            raise BugError(landed.refusal)
        was_closed = self._run.rules.vocabulary.is_closed(step.verdict.local.status)
        if step.note:
            self.entry.message = step.note
        elif step.changes_file and landed.issue.closed and not was_closed:
            with suppress(BugError):  # The close is pulled; only its author stays unnamed.
                self._name_closer(landed.issue)
        return step.action is not Action.PUSHED or landed.issue != step.pairing.issue

    def _log_overwritten(self, step: Update) -> None:
        if step.changes_file or step.changes_issue:
            change = LoggedChange(
                step.id,
                step.name,
                step.number,
                step.action,
                file_before=step.verdict.local if step.changes_file else None,
                issue_before=step.verdict.remote.record if step.changes_issue else None,
                after=step.target,
                rejected=step.rejected,
            )
            self.log.add(change)

    def _write_issue(self, step: Update) -> Landed:
        issue, body, verdict = step.pairing.issue, step.pairing.body, step.verdict
        for twin in step.writes.twins:
            self.issues.close_twin(step.id, twin, issue.number)
        if step.writes.draft is None:
            rev = body.marker.lineage.rev if body.marker else step.pairing.keys.rev
            return Landed(issue, verdict.remote.record, rev)
        landed = self.issues.update(issue, body, verdict.remote, step.writes.draft)
        self._enter(landed, verdict.local if verdict.accepts else None)
        if verdict.exposed:
            self.issues.warn(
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

    def _enter(self, landed: Landed, accepted: Record | None) -> None:
        """An `accepted` version has reached Gitea, whether or not the file gets its keys."""
        if accepted:
            folder = self._run.project.folder.path
            self._bases.save_push(folder, self._run.branch, landed.keys, accepted)
        self.entry.issue = landed.issue.number
        self.entry.url = self._run.repository.issue_url(landed.issue.number)

    def _name_closer(self, issue: Issue) -> None:
        if close := last_close(self._api, issue):
            self.entry.message = f"closed by {close.who}"
            if close.commit:
                self.entry.message += f" with commit {close.detail}"
                self._run.connection.store.issues.closing_commit(issue).set(close.detail)


def _issues_written(step: Create | Update) -> set[int]:
    if isinstance(step, Create):
        return {step.number} if step.number else set()
    return {step.number, *step.writes.twins} if step.writes.draft or step.writes.twins else set()


def _new_content(step: Update) -> tuple[BugFile, Record]:
    """The file to splice into, and the record that it is to hold, private fields included."""
    start = step.choice.edited.file if step.choice and step.choice.edited else step.file
    if step.changes_file:
        return start, with_private(step.verdict.for_file(start.record), start, step.verdict.private)
    return start, start.record
