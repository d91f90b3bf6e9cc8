"""Issues that no file links to: orphans, and new issues to import."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitea_sync.core import backlog, remedies
from gitea_sync.core.body.reading import as_it_stands, read, read_new
from gitea_sync.core.decide.summary import IssueSummary, Kind
from gitea_sync.core.fields.status import state_word
from gitea_sync.core.identity.ids import natural_order
from gitea_sync.core.identity.pairing import body_of
from gitea_sync.core.identity.trust import vetted_alone
from gitea_sync.core.issue import Issue
from gitea_sync.core.state import State
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.errors import BugError
from gitea_sync.local.scan import summarise_at
from gitea_sync.sync.context import Run
from gitea_sync.sync.plan.lookup import Lookup
from gitea_sync.sync.plan.past import is_plain_name
from gitea_sync.sync.plan.steps import Hold, Import

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile

_EXAMPLES = 20


class Importer:
    def __init__(self, run: Run, lookup: Lookup) -> None:
        self._run, self._lookup, self._options = run, lookup, run.options
        self._settings, self._folder = run.project.settings, run.project.folder
        self._imported = set(run.notes.imported.get())
        self._named = bool(run.options.bugs)
        """The user asked for these issues by name."""

    def steps(self, numbers: Sequence[int]) -> Iterator[Hold | Import]:
        summaries = (self._run.mirror.summaries[number] for number in numbers)
        steps = [self._step(summary) for summary in summaries if summary.kind != Kind.TWIN]
        unwanted = self._run.unwanted(step.name for step in steps if isinstance(step, Import))
        for step in filter(None, steps):
            if isinstance(step, Import):
                from gitea_sync.sync.plan.screening import screened_import

                step = screened_import(self._run, step, is_unwanted=step.name in unwanted)
            yield step

    def _step(self, summary: IssueSummary) -> Hold | Import | None:
        """What an issue with no file gets. None leaves it out of the report."""
        index, lookup, named, number = self._run.index, self._lookup, self._named, summary.number
        rivals = index.by_id.get(summary.claim, ())
        if (
            any(not file.issue or file.error for file in rivals)
            or number in lookup.adoption.claimed
        ):
            return None  # That file's own entry says what is the matter.
        if summary.kind == Kind.PASTED and not (named or lookup.is_member(summary.author)):
            return None
        if summary.kind == Kind.MARKED and rivals:
            message = f"another issue is linked to the file with this id; close #{number}"
            is_news = not summary.closed and lookup.is_member(summary.author)
            return Hold(summary.claim, None, number, State.ORPHAN, message) if is_news else None
        if summary.kind == Kind.MARKED and not named and self._is_superseded(summary):
            return None
        if not summary.is_plain or (not rivals and index.looks_like_an_id(summary.claim)):
            return self._orphan(summary, summary.claim or self._settings.import_.id_of(number))

        bug_id, wanted = self._settings.import_.id_of(number), self._settings.import_.issues
        if not named and summary.closed and wanted != "all":
            return None
        message = ""
        if bug_id in index.by_id:
            message = f"a file already has the id {bug_id}; change that, or `import.id`"
        elif not named and (wanted == "none" or not lookup.is_member(summary.author)):
            message = f"opened by {summary.author}; `gitea-sync pull '#{number}'` imports it"
        elif not named and self._was_imported(bug_id, number):
            return self._orphan(summary, bug_id)
        elif self._options.mode.pulls:
            return self._import(bug_id, number, State.REMOTE_ONLY)
        return Hold(bug_id, None, number, State.REMOTE_ONLY, message)

    def _orphan(self, summary: IssueSummary, bug_id: str) -> Hold | Import | None:
        """For an issue whose file is gone or elsewhere. It gets a new one only if that is asked."""
        number, named = summary.number, self._named
        if summary.kind == Kind.NEWER:
            message = "it was written by a newer gitea-sync; upgrade this one"
            return Hold(bug_id, None, number, State.ORPHAN, message)
        marker = self._run.mirror.marker(number) if self._settings.exclude else None
        if marker and self._folder.is_excluded(marker.lineage.path):
            return Hold(bug_id, None, number, State.SKIPPED, "its file is excluded")
        restore = self._options.restore and (named or self._lookup.is_member(summary.author))
        if self._options.mode.pulls and (restore or (named and summary.is_plain)):
            return self._import(bug_id, number, State.ORPHAN)
        if self._options.restore and not summary.is_plain:
            self._run.report.waiting.append(
                f"{bug_id} is not restored, because {summary.author} opened #{number} and is not "
                f"a member; look at it, then run `gitea-sync pull --restore '#{number}'`"
            )
        pull = remedies.command("pull --restore", f"#{number}")
        message = f"its file is deleted or on another branch; {pull} rebuilds it"
        return Hold(bug_id, None, number, State.ORPHAN, message)

    def _is_superseded(self, summary: IssueSummary) -> bool:
        """Of several issues with one id, the bug is the one that `resolve` chose, or the first."""
        same = [s for s in self._run.mirror.naming(summary.claim) if s.kind == Kind.MARKED]
        if len(same) < 2:
            return False
        same = [s for s in same if self._lookup.is_member(s.author)]
        markers = filter(None, (self._run.mirror.marker(s.number) for s in same))
        given_up = {number for marker in markers for number in marker.lineage.unrelated}
        live = [s for s in same if s.number not in given_up]
        return summary not in (live[:1] or sorted(same, key=lambda s: s.updated_at)[-1:])

    def _was_imported(self, bug_id: str, number: int) -> bool:
        """Whoever deleted the file meant to, so it is not imported again."""
        store, folder = self._run.connection.store, self._folder.path
        # In the job's clone a file is also gone when its commit was dropped, so only git counts.
        had_it = number in self._imported or store.bases.last_written(folder, number)
        note = store.notes.answer(f"deleted {number} in {folder}")  # It spares idle runs git.
        if (had_it and not self._run.project.original) or note.get():
            return True
        versions = self._run.history.versions(self._folder.name_for(bug_id))
        if is_deleted := any(old.keys.issue == number for old in versions):
            note.set(True)
        return is_deleted

    def _import(self, bug_id: str, number: int, state: State) -> Hold | Import:
        from gitea_sync.files import compose

        issue, snapshot = self._run.mirror.issue(number), None
        assert issue is not None
        if self._run.standing.job and self._is_left_to_job(issue, state):
            return Hold(bug_id, None, number, state)
        body = body_of(issue, is_pasted=self._lookup.has_pasted_marker(number))
        if marker := body.marker:
            if not self._run.mirror.is_trusted(issue.author):
                marker = vetted_alone(marker, issue, self._run.rules)
            record = read(issue, body, marker, self._run.rules).record
        else:
            reading = read_new(issue, body, self._run.rules)
            snapshot = as_it_stands(issue, reading)
            record = compose.like_the_folder(
                reading.record, issue.created_at, self._examples, reading.assignees_key
            )
        hint = marker.lineage.path if marker else ""
        name = self._folder.name_for(bug_id, hint if is_plain_name(hint) else "")
        if os.path.lexists(self._folder.path / name):
            # Git may have brought the issue's own file since the scan. The next run takes that in.
            message = f"{self._folder.shown(name)} is in the way; if it is another bug, rename it"
            return Hold(bug_id, None, number, state, message)
        rev = marker.lineage.rev if marker else 0
        public_hash = record.without(self._settings.private).hash
        keys = SyncKeys(issue.number, state_word(issue.closed), public_hash, rev)
        try:
            file = compose.compose(name, bug_id, record, keys, self._examples)
        except BugError as error:
            message = f"#{number} makes no bug file: {error}"
            return Hold(bug_id, None, number, State.INVALID, message)
        return Import(bug_id, name, number, state, file, issue, snapshot)

    def _is_left_to_job(self, issue: Issue, state: State) -> bool:
        """Only a file that was asked for, and that the job would never write, is made by hand."""
        is_wanted = self._settings.import_.issues in ("all", state_word(issue.closed))
        if state is State.REMOTE_ONLY and is_wanted and self._lookup.is_member(issue.author):
            return True
        if behind := self._run.standing.behind:  # Its file may be in a commit that is not here.
            self._run.report.waiting[:] = [behind]
        return bool(behind)

    @cached_property
    def _examples(self) -> "list[BugFile]":
        """The folder's latest files, whose style a new one follows."""
        own = [file for file in self._run.index.files if not file.error and file.rev != 0]
        latest = sorted(own, key=lambda file: natural_order(file.id))[-_EXAMPLES:]
        folder = self._folder
        files = (summarise_at(folder, file.name, frozenset())[1] for file in latest)
        found = [file for file in files if file and file.front]
        if not found and folder.board and folder.board.task_name(self._settings.import_.id_of(1)):
            from gitea_sync.files import bugfile

            return [bugfile.read("task-1.md", backlog.EXAMPLE)]
        return found
