"""Steps: what was found for one bug, and what is to be written. Each kind is a class."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, TypeAlias

from gitea_sync.core.body.render import Draft
from gitea_sync.core.decide.table import Verdict
from gitea_sync.core.decide.writes import FileAction, Writes
from gitea_sync.core.identity.pairing import Pairing
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker.marker import Snapshot
from gitea_sync.core.merge.records import Side
from gitea_sync.core.record import Record, changes
from gitea_sync.core.state import State
from gitea_sync.report import Action, Entry
from gitea_sync.sync.context import Run

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile


class ChangeKind(Enum):
    """The guard counts each of these apart. A step's `kinds` are those that it counts as."""

    CREATES = "create {} issues"
    ISSUE_UPDATES = "update {} issues"
    FILE_UPDATES = "write {} files"


@dataclass(frozen=True)
class Edited:
    """A file settled by hand, and what both sides held when the editor opened."""

    file: "BugFile"
    local: bytes
    remote: Record


@dataclass(frozen=True)
class Choice:
    """A person's decision about a held bug."""

    side: Side | None = None
    link: int | None = None
    recreate: bool = False
    edited: Edited | None = None


@dataclass(frozen=True)
class Hold:
    """Nothing is written: the bug is held or skipped, or this run's mode leaves it as it is."""

    id: str
    name: str | None
    number: int | None
    state: State
    message: str = ""
    verdict: Verdict | None = None
    pairing: Pairing | None = None
    failed: bool = False
    """Planning it met an error."""
    action = None


@dataclass(frozen=True)
class Create:
    """The bug gets a new issue, and its file the sync keys."""

    id: str
    name: str
    number: int | None
    """The issue that the file linked to before `resolve --recreate`."""
    draft: Draft
    data: bytes
    """The file. It is parsed again when its turn comes, since a first push may be huge."""
    choice: Choice | None = None
    state = State.NEW
    action = Action.CREATED
    kinds = frozenset([ChangeKind.CREATES])

    @property
    def target(self) -> Record:
        return self.draft.record


@dataclass(frozen=True)
class Update:
    """A file and its issue are brought into step."""

    id: str
    name: str
    number: int
    file: "BugFile"
    pairing: Pairing
    verdict: Verdict
    writes: Writes
    choice: Choice | None = None
    rejected: Record | None = None
    """What a resolved conflict would have become had the other side won."""
    note: str = ""
    """The report's message, once the write has landed."""

    @property
    def state(self) -> State:
        return self.verdict.state

    @property
    def target(self) -> Record:
        return self.verdict.target

    @property
    def changes_issue(self) -> bool:
        """Whether the record on Gitea changes. Renewing the marker or the labels changes none."""
        draft = self.writes.draft
        return draft is not None and draft.record.hash != self.verdict.remote.record.hash

    @property
    def changes_file(self) -> bool:
        """Whether the record in the file changes. New sync keys change none."""
        return self.writes.file is FileAction.WRITE and self.target.hash != self.verdict.local.hash

    @property
    def action(self) -> Action:
        if self.changes_file:
            both = self.changes_issue or self.state is State.BOTH_CHANGED
            return Action.MERGED if both else Action.PULLED
        links = self.writes.file is not FileAction.NONE or self.writes.twins
        return Action.LINKED if links and not self.changes_issue else Action.PUSHED

    @property
    def kinds(self) -> set[ChangeKind]:
        kinds = {ChangeKind.ISSUE_UPDATES} if self.changes_issue else set()
        kinds |= {ChangeKind.FILE_UPDATES} if self.changes_file else set()
        # An adoption rests on nothing but words, so it counts even if no record changes. One that
        # only links the file counts now, as later runs take the link for certain.
        if self.pairing.adopted:
            kinds.add(ChangeKind.ISSUE_UPDATES if self.writes.draft else ChangeKind.FILE_UPDATES)
        return kinds


@dataclass(frozen=True)
class Import:
    """An issue that has no file here gets one."""

    id: str
    name: str
    number: int
    state: State
    file: "BugFile"
    issue: Issue
    snapshot: Snapshot | None
    """What stands on the issue, if it has no marker."""
    action = Action.IMPORTED
    kinds = frozenset([ChangeKind.FILE_UPDATES])

    @property
    def target(self) -> Record:
        return self.file.record


Writing: TypeAlias = Create | Update | Import
Step: TypeAlias = Hold | Writing


def entry_of(step: Step, run: Run) -> Entry:
    """A step as the report lists it, before anything is done about it."""
    exists = step.number in run.mirror.summaries
    return Entry(
        id=step.id,
        path=run.project.folder.shown(step.name) if step.name else None,
        issue=step.number,
        url=run.repository.issue_url(step.number) if step.number and exists else None,
        state=step.state,
        action=Action.FAILED if isinstance(step, Hold) and step.failed else None,
        changes=_changes(step),
        message=step.message if isinstance(step, Hold) else "",
        planned=step.action,
    )


def _changes(step: Step) -> list[str]:
    """For a held conflict, the names of what clashes; else of all that differs."""
    if not isinstance(step, Hold | Update) or step.verdict is None:
        return []
    verdict = step.verdict
    if isinstance(step, Hold) and step.state is State.CONFLICT and verdict.clashes:
        return list(dict.fromkeys(clash.name for clash in verdict.clashes))
    # A commit that closes the bug changes what both sides agree on.
    others = verdict.remote.record, verdict.target
    return list(dict.fromkeys(name for other in others for name in changes(verdict.local, other)))
