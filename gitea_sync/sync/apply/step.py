"""Land one step: its log entry, then its issue, then its file."""

from contextlib import suppress
from dataclasses import replace

from gitea_sync.core import body as bodies
from gitea_sync.core.decide import Verdict
from gitea_sync.core.keys import SyncKeys
from gitea_sync.core.reading import as_it_stands, read
from gitea_sync.core.record import Record
from gitea_sync.core.render import Draft, advanced
from gitea_sync.core.status import state_word
from gitea_sync.errors import (
    BugError,
    FileMovedError,
    IssueMovedError,
    RequestError,
)
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.splice import spliced, with_private
from gitea_sync.report import Action, Entry
from gitea_sync.state.runlog import LoggedChange, RunLog
from gitea_sync.sync.apply.file import Writeback
from gitea_sync.sync.apply.issue import Landed, Writer
from gitea_sync.sync.apply.links import Links
from gitea_sync.sync.apply.order import Turns
from gitea_sync.sync.plan.imports import imports_key
from gitea_sync.sync.plan.planner import Planner
from gitea_sync.sync.plan.steps import Step


class Lander:
    def __init__(self, planner: Planner, log: RunLog, turns: Turns) -> None:
        self._planner, self._workspace = planner, planner.workspace
        self._log, self._turns = log, turns
        self._mirror, self._api = self._workspace.mirror, self._workspace.api
        self._newest = max(self._mirror.summaries, default=0)
        self.links = Links(self._workspace, planner.index)
        self.writeback = Writeback(self._workspace)
        self._writer = Writer(self._workspace, self.links, refresh=planner.options.refresh)

    def rehearse(self, step: Step) -> None:
        """Raises if the file could not take its part, before Gitea is given anything."""
        if step.draft and (step.writes_file or step.creates):
            self.writeback.rehearse(*self._new_content(step))

    def land(self, step: Step, entry: Entry) -> bool:
        """False where a redraw turned out to change nothing."""
        verdict, (start, record) = step.verdict, self._new_content(step)
        self._log_overwritten(step)
        try:
            landed = self._write_issue(step)
        except (RequestError, IssueMovedError):
            if step.changes_issue:
                self._log.retract(step.id)
            raise

        entry.issue = landed.issue.number
        entry.url = self._workspace.issue_url(entry.issue)
        self._write_file(step, start, record, landed)
        if landed.refusal:
            raise BugError(landed.refusal)
        if verdict and step.changes_file and landed.issue.closed:
            self._name_closer(verdict, entry)
        return step.action is not Action.PUSHED or landed.issue != step.issue

    def _new_content(self, step: Step) -> tuple[BugFile, Record]:
        """The file to splice into, and the record that it is to hold, private fields included."""
        assert step.file is not None and step.target is not None
        start = step.choice.edited.file if step.choice and step.choice.edited else step.file
        if step.verdict and step.changes_file:
            return start, with_private(step.target, start, step.verdict.private)
        return start, start.record

    def _log_overwritten(self, step: Step) -> None:
        if (verdict := step.verdict) and step.action and (step.changes_file or step.changes_issue):
            change = LoggedChange(
                step.id,
                step.name,
                step.number,
                step.action,
                file_before=verdict.local if step.changes_file else None,
                issue_before=verdict.remote.record if step.changes_issue else None,
                after=verdict.target,
                rejected=step.rejected,
            )
            self._log.add(change)

    def _write_file(self, step: Step, start: BugFile, record: Record, landed: Landed) -> None:
        assert step.file is not None
        store, issue, verdict = self._workspace.store, landed.issue, step.verdict
        keys = SyncKeys(issue.number, state_word(issue.closed), landed.record.hash, landed.rev)
        if step.writes_file or step.creates:
            unmarked = verdict and step.body and not (step.body.marker or step.draft)
            snapshot = as_it_stands(issue, verdict.remote) if verdict and unmarked else None
            store.save_base(issue.number, landed.record, snapshot)
            try:
                self.writeback.write(step.file, spliced(start, record, keys))
            except FileMovedError:
                if not (step.creates or step.changes_issue):
                    raise
                self._link_saved(step, landed, keys)
        elif step.links_only and verdict:
            store.save_base(issue.number, verdict.local)
            linked = spliced(start, record, _left_behind(step, keys, verdict))
            self.writeback.write(step.file, linked)

    def _write_issue(self, step: Step) -> Landed:
        issue, body, verdict = step.issue, step.body, step.verdict
        if not (issue and body and verdict):
            assert step.draft is not None
            landed = self._writer.create(step.draft)
            self._note_created(step.id, landed.issue.number)
            return landed
        for twin in step.twins:
            self._writer.close_twin(twin, issue.number)
            self._workspace.warnings.append(
                f"{step.id} was created twice at once; #{twin} is closed, #{issue.number} stays"
            )
        if step.draft is None:
            own_rev = step.file.keys.rev if step.file else None
            rev = body.marker.lineage.rev if body.marker else own_rev
            return Landed(issue, verdict.remote.record, rev)
        landed = self._writer.update(issue, body, verdict.remote, step.draft)
        if verdict.exposed:
            self._workspace.warnings.append(
                f"{step.id}: {', '.join(sorted(verdict.exposed))} is now withheld, but stays in "
                f"the edit history of #{issue.number}; delete those versions on Gitea"
            )
        return landed

    def _link_saved(self, step: Step, landed: Landed, keys: SyncKeys) -> None:
        assert step.file is not None
        if step.changes_file and step.verdict:
            if landed.refusal:
                return
            self._workspace.store.save_base(landed.issue.number, step.verdict.local)
            keys = _left_behind(step, keys, step.verdict)
        self.writeback.link_saved(step.file, keys)

    def import_file(self, step: Step, entry: Entry) -> None:
        assert step.new_file is not None and step.number is not None
        store, key = self._workspace.store, imports_key(self._planner)
        record = step.new_file.record.without(self._workspace.settings.private)
        store.save_base(step.number, record, step.snapshot)
        self.writeback.create(step.new_file)
        store.set(key, [*store.get(key, []), step.number])
        entry.action = Action.IMPORTED

    def _name_closer(self, verdict: Verdict, entry: Entry) -> None:
        if entry.issue and not self._workspace.vocabulary.is_closed(verdict.local.status):
            try:
                closer = self._api.closer(entry.issue)
            except BugError:
                return  # The close is pulled; only its author stays unnamed.
            entry.message = f"closed by {closer}" if closer else ""

    def redraw(self, number: int) -> None:
        issue = self._mirror.reread(self._api, number)
        if issue and self.links.lacks_a_link(issue, self.links.urls):
            body = bodies.split(issue.body)
            assert body.marker is not None
            remote = read(issue, body, body.marker, self._workspace.rules())
            lineage = advanced(body.marker.lineage)
            draft = Draft(remote.record, lineage, body.marker.withheld, remote.bare)
            self._writer.update(issue, body, remote, draft)

    def _note_created(self, bug_id: str, number: int) -> None:
        summary = self._mirror.summaries[number]
        self.links.add(summary)
        self._planner.index.note_issue(summary)
        # A gap in the numbers means that someone else has just created something.
        known, self._newest = self._newest, number
        if number != known + 1:
            with suppress(BugError):  # The link must be written; the next run finds any twin.
                self._mirror.look_for_new(self._api, known)
            self._planner.index.note_issues()
            self._newest = max(self._mirror.summaries)
        self._turns.end(bug_id)


def _left_behind(step: Step, keys: SyncKeys, verdict: Verdict) -> SyncKeys:
    """The keys for a file that has not taken in the issue: its own version is the base."""
    marker = step.body.marker if step.body else None
    rev = (step.file.keys.rev if step.file else None) or 1
    seen = marker is not None and marker.lineage.has_seen(rev)
    return replace(keys, hash=verdict.local.hash, rev=rev if seen else keys.rev)
