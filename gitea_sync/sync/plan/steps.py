"""A plan: for each bug that needs a look, what was found and what is to be written."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gitea_sync.core.body import Body
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker import Snapshot
from gitea_sync.core.record import Record, changes
from gitea_sync.core.state import State
from gitea_sync.local.scan import FileSummary
from gitea_sync.report import Action, Entry, Report
from gitea_sync.sync.options import Options

if TYPE_CHECKING:
    from gitea_sync.core.decide import Verdict
    from gitea_sync.core.merge import Side
    from gitea_sync.core.render import Draft
    from gitea_sync.files.bugfile import BugFile
    from gitea_sync.sync.plan.planner import Planner


@dataclass(frozen=True)
class Choice:
    """A person's decision about a held bug."""

    side: "Side | None" = None
    link: int | None = None
    recreate: bool = False
    edited: "Edited | None" = None


@dataclass(frozen=True)
class Edited:
    """A file settled by hand, and what both sides held when the editor opened."""

    file: "BugFile"
    local: bytes
    remote: Record


@dataclass
class Step:
    id: str
    name: str | None
    number: int | None
    state: State
    message: str = ""
    choice: Choice | None = None
    file: "BugFile | None" = None
    issue: Issue | None = None
    body: Body | None = None
    verdict: "Verdict | None" = None
    draft: "Draft | None" = None
    """To be written to the issue, or to a new one."""
    writes_file: bool = False
    """The file is to get the verdict's target and new sync keys."""
    links_only: bool = False
    """The file is to get its issue's number, and is otherwise left behind."""
    new_file: "BugFile | None" = None
    snapshot: Snapshot | None = None
    """What stands on the issue that `new_file` is made from, if it has no marker."""
    rejected: Record | None = None
    """What a resolved conflict would have become had the other side won."""
    twins: tuple[int, ...] = ()
    doubtful: bool = False

    @property
    def target(self) -> Record | None:
        """The record that the bug is to end with."""
        if self.verdict:
            return self.verdict.target
        source = self.draft or self.new_file
        return source.record if source else None

    @property
    def creates(self) -> bool:
        return self.draft is not None and self.issue is None

    @property
    def changes_issue(self) -> bool:
        """Whether a record on Gitea changes. A renewal changes none."""
        draft, verdict = self.draft, self.verdict
        return bool(draft and verdict and draft.record.hash != verdict.remote.record.hash)

    @property
    def changes_file(self) -> bool:
        verdict = self.verdict
        rewritten = self.writes_file and verdict and verdict.target.hash != verdict.local.hash
        return bool(rewritten or self.new_file)

    @property
    def action(self) -> Action | None:
        if self.creates:
            return Action.CREATED
        if self.new_file:
            return Action.IMPORTED
        if self.changes_file:
            both = self.changes_issue or self.state is State.BOTH_CHANGED
            return Action.MERGED if both else Action.PULLED
        if self.changes_issue:
            return Action.PUSHED
        if self.writes_file or self.links_only or self.twins:
            return Action.LINKED
        return Action.PUSHED if self.draft else None

    @property
    def changes(self) -> list[str]:
        if self.verdict is None:
            return []
        if self.state is State.CONFLICT and self.verdict.clashes and not self.choice:
            return list(dict.fromkeys(clash.name for clash in self.verdict.clashes))
        return changes(self.verdict.local, self.verdict.remote.record)


@dataclass
class Plan:
    """`report` says what was found; applying the plan fills in what was done."""

    options: Options
    report: Report
    planner: "Planner"
    work: list[tuple[Step, Entry]] = field(default_factory=list)
    settled: list[FileSummary] = field(default_factory=list)
    """Files that are in sync and need nothing."""

    def add(self, step: Step) -> Entry:
        entry = self.planner.entry(step)
        self.work.append((step, entry))
        self.report.bugs.append(entry)
        return entry
