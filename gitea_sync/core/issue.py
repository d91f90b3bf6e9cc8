"""What Gitea holds, as plain data."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

_TITLE_BYTES = 255
_ELLIPSIS = "\u2026"


@dataclass(frozen=True)
class Repository:
    id: int
    name: str
    url: str
    archived: bool
    has_issues: bool
    writable: bool
    empty: bool
    default_branch: str
    pushed: str = ""
    """It changes whenever commits are pushed, to any branch."""
    has_dependencies: bool = True
    zone: str = "Z"
    """The server's offset from UTC, as it ends a time."""
    visibility: str = "private"
    """Its own or its owner's, whichever is narrower: `private`, `limited` or `public`."""
    ssh_url: str = ""
    """Its host may be another than that of `url`."""

    def issue_url(self, number: int) -> str:
        return f"{self.url}/issues/{number}"


@dataclass(frozen=True)
class Label:
    id: int
    name: str
    exclusive: bool = False

    @property
    def scope(self) -> str | None:
        """The scope in which Gitea allows this label and no other."""
        return self.name.rpartition("/")[0] or None if self.exclusive else None


class Meaning(NamedTuple):
    """The field and exact value that a label on an issue stands for."""

    field: str
    value: str


@dataclass(frozen=True)
class Milestone:
    id: int
    title: str


@dataclass(frozen=True)
class Attachment:
    id: int
    name: str
    """As the uploader gave it, so it may be anything."""
    size: int
    uuid: str
    url: str
    created_at: str


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    closed: bool = False
    labels: tuple[Label, ...] = ()
    assignees: tuple[str, ...] = ()
    milestone: Milestone | None = None
    author: str = ""
    created_at: str = ""
    updated_at: str = ""
    closed_at: str = ""
    comments: int = 0
    is_pull_request: bool = False
    content_version: int | None = None
    attachments: tuple[Attachment, ...] = ()
    due: str = ""
    """A time in the server's zone. Its day is the one that Gitea shows."""
    blockers: tuple[int, ...] | None = field(default=None, compare=False)
    """The issues of this repository that block it. None unless they have been asked for."""
    blockers_at: str = field(default="", compare=False)
    """A time that the server's clock had reached when `blockers` was asked for."""


@dataclass(frozen=True)
class Comment:
    id: int
    issue: int
    author: str
    body: str
    created_at: str
    updated_at: str
    url: str
    attachments: tuple[Attachment, ...] = ()


class Catalog:
    """The repository's labels and milestones. It is asked only where an answer matters.

    These are the answers with no server to ask: whatever left an issue was removed by someone.
    """

    def label_named(self, name: str) -> Label | None:
        return None

    def label_exists(self, label_id: int, number: int) -> bool:
        return True

    def milestone_exists(self, milestone_id: int) -> bool:
        return True


class WritableCatalog(Protocol):
    """Supplies what a push needs and the repository lacks."""

    def ensure_label(self, meaning: Meaning) -> Label: ...

    def ensure_milestone(self, title: str) -> Milestone: ...

    def assignable(self, login: str) -> str | None: ...


class IssueNames:
    """Which issue each bug's id stands for, and which issues block which.

    These are the answers where one issue is read with no others at hand. Every word passes for the
    id of some issue. So a bug with blockers that may be out of step is never taken for settled,
    and gets a closer look with the real names.
    """

    def number_of(self, word: str) -> int | None:
        return -1

    def id_of(self, number: int) -> str:
        return f"#{number}"

    def exists(self, number: int) -> bool:
        return True

    def is_expected(self, word: str) -> bool:
        """Whether it is the id of a bug that has yet to get its issue."""
        return True

    def waits_for(self, number: int, blocker: int) -> bool:
        """Whether the issue is that blocker, or is blocked by it through any chain of issues."""
        return False


def shown_title(title: str) -> str:
    """A title cut to what both Gitea and Forgejo store unchanged."""
    encoded = title.encode()
    if len(encoded) <= _TITLE_BYTES:
        return title
    room = _TITLE_BYTES - len(_ELLIPSIS.encode())
    return encoded[:room].decode(errors="ignore").rstrip() + _ELLIPSIS
