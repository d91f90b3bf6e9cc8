"""Issues that no file links to: orphans, and new issues to import."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitea_sync.core import body as bodies
from gitea_sync.core.identity import natural_order
from gitea_sync.core.keys import SyncKeys
from gitea_sync.core.marker import Marker
from gitea_sync.core.reading import as_it_stands, read, read_new
from gitea_sync.core.state import State
from gitea_sync.core.status import state_word
from gitea_sync.errors import BugError
from gitea_sync.local.scan import summarise_at
from gitea_sync.sync.mirror import IssueSummary, Kind
from gitea_sync.sync.plan.planner import Planner
from gitea_sync.sync.plan.steps import Step

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile

_EXAMPLES = 20


def imports_key(planner: Planner) -> str:
    return f"imported into {planner.workspace.settings.dir}"


class Strays:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._workspace, self._index = planner, planner.workspace, planner.index
        self._options = planner.options

    def steps(self, numbers: Sequence[int], *, named: bool) -> Iterator[Step]:
        """`named`: the user asked for these issues by name."""
        for number in numbers:
            summary = self._workspace.mirror.summaries[number]
            if summary.kind != Kind.TWIN and (step := self._step(summary, named)):
                yield step

    def _step(self, summary: IssueSummary, named: bool) -> Step | None:
        workspace, index, number = self._workspace, self._index, summary.number
        rivals = index.by_id.get(summary.claim, ())
        if any(not file.issue or file.error for file in rivals):
            return None  # That file's own entry says what is the matter.
        if summary.kind == Kind.MARKED and rivals:
            message = f"another issue is linked to the file with this id; close #{number}"
            is_news = not summary.closed and workspace.is_member(summary.author)
            return Step(summary.claim, None, number, State.ORPHAN, message) if is_news else None
        if summary.kind == Kind.MARKED and not named and self._is_superseded(summary):
            return None
        if summary.kind != Kind.PLAIN or (not rivals and index.looks_like_an_id(summary.claim)):
            return self._orphan(summary, summary.claim or index.import_id(number), named)

        bug_id, wanted = index.import_id(number), workspace.settings.import_.issues
        if not named and summary.closed and wanted != "all":
            return None
        step = Step(bug_id, None, number, State.REMOTE_ONLY)
        if bug_id in index.by_id:
            step.message = f"a file already has the id {bug_id}; change that, or `import.id`"
        elif not named and (wanted == "none" or not workspace.is_member(summary.author)):
            step.message = f"opened by {summary.author}; `gitea-sync pull '#{number}'` imports it"
        elif not named and self._was_imported(bug_id, number):
            return self._orphan(summary, bug_id, named)
        elif self._options.mode.pulls:
            self._make_file(step)
        return step

    def _orphan(self, summary: IssueSummary, bug_id: str, named: bool) -> Step:
        step = Step(bug_id, None, summary.number, State.ORPHAN)
        if summary.kind == Kind.NEWER:
            step.message = "it was written by a newer gitea-sync; upgrade this one"
            return step
        if self._is_excluded(summary.number):
            return Step(bug_id, None, summary.number, State.SKIPPED, "its file is excluded")
        restore = self._options.restore and (named or self._workspace.is_member(summary.author))
        if self._options.mode.pulls and (restore or (named and summary.kind == Kind.PLAIN)):
            self._make_file(step)
        elif summary.kind == Kind.PLAIN and bug_id == summary.claim:
            step.message = (
                "its title names a bug that has no file here; unless that is on another branch, "
                f"`gitea-sync pull '#{summary.number}'` imports it"
            )
        else:
            step.message = (
                "its file is deleted or on another branch; "
                f"`gitea-sync pull --restore '#{summary.number}'` rebuilds it"
            )
        return step

    def _is_superseded(self, summary: IssueSummary) -> bool:
        """Of several issues with one id, the bug is the one that `resolve` chose, or the first."""
        same = [s for s in self._index.claimants(summary.claim) if s.kind == Kind.MARKED]
        if len(same) < 2:
            return False
        same = [s for s in same if self._workspace.is_member(s.author)]
        given_up = {n for s in same if (m := self._marker(s.number)) for n in m.lineage.unrelated}
        live = [s for s in same if s.number not in given_up]
        return summary not in (live[:1] or sorted(same, key=lambda s: s.updated_at)[-1:])

    def _is_excluded(self, number: int) -> bool:
        marker = self._marker(number) if self._workspace.settings.exclude else None
        return marker is not None and self._workspace.folder.is_excluded(marker.lineage.path)

    def _marker(self, number: int) -> Marker | None:
        issue = self._workspace.mirror.issue(number)
        return bodies.split(issue.body).marker if issue else None

    def _was_imported(self, bug_id: str, number: int) -> bool:
        """Whoever deleted the file meant to, so it is not imported again."""
        if number in self._imported:
            return True
        name = self._workspace.folder.name_for(bug_id)
        return any(old.keys.issue == number for old in self._workspace.history.versions(name))

    def _make_file(self, step: Step) -> None:
        from gitea_sync.files import compose

        workspace = self._workspace
        assert step.number is not None
        issue = workspace.mirror.issue(step.number)
        assert issue is not None
        body = bodies.split(issue.body)
        if marker := body.marker:
            record = read(issue, body, marker, workspace.rules()).record
        else:
            reading = read_new(issue, body, workspace.rules())
            step.snapshot = as_it_stands(issue, reading)
            record = compose.like_the_folder(reading.record, issue.created_at, self._examples)
        name = workspace.folder.name_for(step.id, marker.lineage.path if marker else "")
        if (workspace.folder.path / name).exists():
            name = workspace.folder.name_for(f"{step.id}-{issue.number}")
        rev = marker.lineage.rev if marker else 0
        public_hash = record.without(workspace.settings.private).hash
        keys = SyncKeys(issue.number, state_word(issue.closed), public_hash, rev)
        try:
            step.new_file = compose.compose(name, step.id, record, keys, self._examples)
        except BugError as error:
            step.state, step.message = State.INVALID, f"#{issue.number} makes no bug file: {error}"
        else:
            step.name, step.issue = name, issue

    @cached_property
    def _imported(self) -> set[int]:
        return set(self._workspace.store.get(imports_key(self._planner), []))

    @cached_property
    def _examples(self) -> "list[BugFile]":
        """The folder's latest files, whose style a new one follows."""
        own = [file for file in self._index.files if not file.error and file.rev != 0]
        latest = sorted(own, key=lambda file: natural_order(file.id))[-_EXAMPLES:]
        folder = self._workspace.folder
        files = (summarise_at(folder, file.name, frozenset())[1] for file in latest)
        return [file for file in files if file and file.front]
