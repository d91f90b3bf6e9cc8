"""What Gitea holds, as plain data."""

from dataclasses import dataclass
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


class Catalog(Protocol):
    """The repository's labels and milestones. It is asked only where an answer matters."""

    def label_named(self, name: str) -> Label | None: ...

    def label_exists(self, label_id: int, number: int) -> bool: ...

    def milestone_exists(self, milestone_id: int) -> bool: ...


class WritableCatalog(Catalog, Protocol):
    """A catalog that can also supply what a push needs and the repository lacks."""

    def ensure_label(self, meaning: Meaning) -> Label: ...

    def ensure_milestone(self, title: str) -> Milestone: ...

    def assignable(self, login: str) -> str | None: ...


def shown_title(title: str) -> str:
    """A title cut to what both Gitea and Forgejo store unchanged."""
    encoded = title.encode()
    if len(encoded) <= _TITLE_BYTES:
        return title
    room = _TITLE_BYTES - len(_ELLIPSIS.encode())
    return encoded[:room].decode(errors="ignore").rstrip() + _ELLIPSIS
