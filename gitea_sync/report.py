"""What a run found and did. Text, JSON and the exit code all come from this."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Generic, Self, TypeVar

from gitea_sync.core.state import HELD, State
from gitea_sync.errors import Exit, SyncError

Value = TypeVar("Value")


class Action(StrEnum):
    CREATED = "created"
    PUSHED = "pushed"
    PULLED = "pulled"
    MERGED = "merged"
    IMPORTED = "imported"
    LINKED = "linked"
    UNDONE = "undone"
    FAILED = "failed"


@dataclass
class Entry:
    """One bug. `state` is what it was found in; `planned` is what a run would do about it."""

    id: str
    path: str | None
    issue: int | None
    url: str | None
    state: State
    action: Action | None = None
    changes: list[str] = field(default_factory=list)
    message: str = ""
    planned: Action | None = None

    @property
    def is_problem(self) -> bool:
        is_settled = self.action or (self.planned and not self.message)
        return self.action is Action.FAILED or (self.state in HELD and not is_settled)


@dataclass
class Report:
    """As a context manager, it takes a `SyncError` as its `error`, beside what was done."""

    command: str
    dry_run: bool = False
    bugs: list[Entry] = field(default_factory=list)
    unlisted: int = 0
    """Bugs that are in sync, needed nothing, and are not in `bugs`."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    """Why work was put off until a person acts."""
    error: SyncError | None = None
    interrupted: bool = False
    news: list[str] = field(default_factory=list)
    """Notes that no later run repeats, so that even a quiet one prints them."""
    commit: str | None = None
    """What `sync --upstream` has pushed."""
    leaves_to_git: bool = False
    """Git is to bring the files up to date, so no command of ours is advised for that."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, SyncError):
            self.error = error
        return isinstance(error, SyncError)

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter({State.IN_SYNC: self.unlisted})
        counts.update(entry.state for entry in self.bugs)
        return {state.value: counts[state] for state in State if counts[state]}

    @property
    def exit_code(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        if self.error:
            return self.error.exit_code
        if any(entry.action is Action.FAILED for entry in self.bugs):
            return Exit.FAILED
        if self.waiting or any(entry.is_problem for entry in self.bugs):
            return Exit.PERSON_NEEDED
        return Exit.DONE

    @property
    def left_waiting(self) -> str:
        """What keeps the run from being a success, though nothing has failed."""
        count = sum(entry.is_problem for entry in self.bugs)
        held = f"{count} {'bug is' if count == 1 else 'bugs are'} held; see `gitea-sync inbox`"
        return ". ".join([*self.waiting, *([held] if count else [])])

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def to_json(self) -> dict[str, Any]:
        error = str(self.error) if self.error else "interrupted" if self.interrupted else None
        return {
            "version": 1,
            "command": self.command,
            "dry_run": self.dry_run,
            "counts": self.counts,
            "bugs": [asdict(entry) for entry in self.bugs],
            "notes": [*self.notes, *self.news],
            "warnings": self.warnings,
            "waiting": self.waiting,
            **({"commit": self.commit} if self.commit else {}),
            **({"error": error} if error else {}),
        }


@dataclass
class Result(Report, Generic[Value]):
    """The report of a command that has more to say than a run has."""

    value: Value | None = None
    """None if it did not get that far."""
    key: str = ""
    """The value's key in the JSON. With none, the value is a map of several."""

    def to_json(self) -> dict[str, Any]:
        own: Any = {self.key: self.value} if self.key else self.value
        return {**super().to_json(), **({} if self.value is None else own)}


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
