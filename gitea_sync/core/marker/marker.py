"""The marker: a hidden first line of an issue that holds what was last pushed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gitea_sync.core.fields.sidebar import Sidebar
from gitea_sync.core.issue import Meaning
from gitea_sync.core.marker.revisions import Lineage
from gitea_sync.core.record import Record, is_field
from gitea_sync.core.untrusted import checked


@dataclass(frozen=True)
class Snapshot:
    """What stood on an issue at one moment. Whatever differs now, people changed."""

    title: str
    closed: bool
    labels: Mapping[int, Meaning] = field(default_factory=dict)
    sidebar: Sidebar = field(default_factory=Sidebar)

    def to_json(self, title: str) -> dict[str, Any]:
        """A stored format. The title is left out where it is `title`, the record's own."""
        return {
            **({"title": self.title} if self.title != title else {}),
            "closed": self.closed,
            "labels": [[label_id, *meaning] for label_id, meaning in self.labels.items()],
            **self.sidebar.to_json(),
        }

    @staticmethod
    def from_json(data: Any, title: str) -> "Snapshot":
        listed = checked(data["labels"], [(int, str, str)])
        labels = {label_id: Meaning(name, word) for label_id, name, word in listed}
        if not all(is_field(meaning.field) for meaning in labels.values()):
            raise ValueError("a label must stand for a field")
        title, closed = checked(data.get("title", title), str), checked(data["closed"], bool)
        return Snapshot(title, closed, labels, Sidebar.from_json(data))


@dataclass(frozen=True)
class Marker:
    lineage: Lineage
    outline: Record
    """The record that was pushed, less its text."""
    hash: str
    """That of the whole record that was pushed, text included."""
    text_hash: str
    snapshot: Snapshot
    scoped: tuple[str, ...] = ()
    """The fields that were shown as scoped labels, such as `severity/high`."""
    withheld: tuple[str, ...] = ()
    bare: bool = False
    """The status is only the default for a state that someone set on Gitea."""
    verbatim: bool = False
    """The text was sent without links or escapes."""
    spelled: Mapping[str, int] | None = None
    """The tally of the links and escapes that were sent. The first release kept none."""
    addresses: Mapping[str, int] = field(default_factory=dict)
    """The tally of the addresses that were sent in place of relative links."""
    old_note: bool = False
    """The note was written for a status that people have since changed on Gitea."""
    heading: str = ""
    """The start of the text, which repeats the title and is left out of the body."""

    @cached_property
    def hashes(self) -> frozenset[str]:
        """The records that are known to have stood on the issue, or to have been merged into it."""
        versions = self.lineage.accepted
        bases = (base for (base, rev), _ in versions if base and rev is not None)
        return frozenset([self.hash, *bases, *(version.hash for version in versions)])


class NewerMarkerError(Exception):
    """The marker was written in a format that this version does not know."""
