"""The fields that Gitea keeps beside an issue's text, each under a frontmatter key.

Settings differ between clones and over time, and must never look like an edit. So the first push
that syncs a field under a key from the settings binds it to that key in the marker, and from then
on every clone goes by the marker. Until then nothing counts as having been put on the issue, which
unites the two sides.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar.assignees import Assignees
from gitea_sync.core.fields.sidebar.blockers import Blockers
from gitea_sync.core.fields.sidebar.due import Due
from gitea_sync.core.fields.sidebar.field import STANDARD, Field
from gitea_sync.core.fields.sidebar.milestone import Milestone
from gitea_sync.core.issue import Issue
from gitea_sync.core.record import Record, Value, is_field, key_name
from gitea_sync.core.untrusted import checked

_KINDS: Mapping[str, type[Field[Any]]] = {
    kind.NAME: kind for kind in (Assignees, Milestone, Blockers, Due)
}
_STORED_AS = {Assignees.NAME: "assignee", Blockers.NAME: "blocked_by", Due.NAME: "due"}
"""Where a snapshot's JSON has `[key, value]` for a field whose key is from the settings."""
_TAKEN = ("status", "state", "status_updated", "tags", "labels", *STANDARD)
NAMES = frozenset(STANDARD)
"""The keys that are always the sidebar's. The footer does not repeat them."""


def may_be_key(key: str) -> bool:
    return bool(key) and key == key_name(key) and is_field(key) and key not in _TAKEN


@dataclass(frozen=True)
class Sidebar:
    """The fields that are synced for one issue, at one moment."""

    fields: tuple[Field[Any], ...] = tuple(_KINDS[n](n, _KINDS[n].EMPTY) for n in STANDARD)

    def key_of(self, name: str) -> str:
        """A field's frontmatter key, or "" if it is not synced."""
        return next((field.key for field in self.fields if name == field.NAME), "")

    @property
    def bound(self) -> dict[str, Field[Any]]:
        """The fields whose keys are from some clone's settings, by name."""
        return {field.NAME: field for field in self.fields if not field.is_standard}

    @property
    def blockers(self) -> Blockers | None:
        return next((field for field in self.fields if isinstance(field, Blockers)), None)

    def updated(self, fields: Iterable[Field[Any]]) -> "Sidebar":
        found = {field.NAME: field for field in (*self.fields, *fields)}
        return Sidebar(tuple(found[name] for name in _KINDS if name in found))

    def limited(self, keeps_key: Callable[[Field[Any]], bool]) -> "Sidebar":
        """A bound field that fails the test goes back to its standard key, if it has one."""
        return Sidebar().updated(
            field if stays else type(field)(field.NAME, field.value)
            for field in self.fields
            if (stays := field.is_standard or keeps_key(field)) or field.NAME in STANDARD
        )

    def in_force(self, keys: Mapping[str, str], withheld: Collection[str] = ()) -> "Sidebar":
        """A marker's fields, and those that only the settings' `keys` turn on."""
        taken = {*withheld, *(field.key for field in self.fields)}
        return self.updated(
            _KINDS[name](key, _KINDS[name].EMPTY, is_new=True)
            for name, key in keys.items()
            if name not in self.bound and key not in taken
        ).limited(lambda field: field.key not in withheld)

    def edits(self, record: Record, issue: Issue, rules: Rules) -> dict[str, Value]:
        found = {field.key: field.edited(record, issue, rules) for field in self.fields}
        return {key: value for key, value in found.items() if value is not None}

    def having(self, value_of: Callable[[Field[Any]], object]) -> "Sidebar":
        return Sidebar(tuple(field.having(value_of(field)) for field in self.fields))

    def is_unrecorded(self, record: Record, issue: Issue, rules: Rules) -> bool:
        """Whether the issue or its marker lacks a part of a bound field that it could be given."""
        return any(
            field.lacks(record, issue, rules)
            or (not field.value and field.on_issue(record, issue, rules))
            for field in self.bound.values()
        )

    def to_json(self) -> dict[str, Any]:
        bound = {_STORED_AS[name]: [f.key, f.value] for name, f in self.bound.items()}
        return {f.NAME: f.value for f in self.fields if f.NAME in STANDARD} | bound

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> "Sidebar":
        fields = [_KINDS[n](n, checked(data[n], _KINDS[n].SHAPE)) for n in STANDARD if n in data]
        for name, stored in _STORED_AS.items():
            if stored in data:
                key, value = checked(data[stored], (str, _KINDS[name].SHAPE))
                if not may_be_key(key):
                    raise ValueError("a sidebar field must be bound to a key of its own")
                fields.append(_KINDS[name](key, value))
        return Sidebar().updated(fields)
