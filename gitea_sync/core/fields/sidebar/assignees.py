"""Assignees: logins in the file, and sorted logins as Gitea spells them on the issue.

Under a key from the settings, such as Backlog.md's `assignee`, the value may also be one name.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from gitea_sync.core.fields.prefixes import login_like
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar.field import Field, Warn
from gitea_sync.core.issue import Issue, WritableCatalog
from gitea_sync.core.record import Record, Value, as_words, login_key

Logins = tuple[str, ...]


class Assignees(Field[Logins]):
    NAME = "assignees"
    EMPTY = ()
    SHAPE: ClassVar = [str]

    def on_issue(self, record: Record, issue: Issue, rules: Rules) -> Logins:
        return tuple(sorted(issue.assignees))

    def assumed(self, record: Record, rules: Rules) -> Logins:
        return tuple(record.words(self.key))

    def vouched(self, outline: Record, base: Record, rules: Rules) -> Logins:
        never_taken = _keys(outline.words(self.key)) - _keys(self.value)
        return tuple(login for login in base.words(self.key) if login_key(login) not in never_taken)

    def edited(self, record: Record, issue: Issue, rules: Rules) -> "Value | None":
        """A login that Gitea never took stays in the file, and so does the file's own spelling."""
        before, now = _keys(self.value), _keys(issue.assignees)
        if before == now:
            return None
        old, value = record.words(self.key), record.fields.get(self.key)
        kept = [login for login in old if login_key(login) not in before - now]
        known = before | _keys(kept)
        logins = [*kept, *(login for login in issue.assignees if login_key(login) not in known)]
        if self.is_standard:
            return [*logins]
        if logins == old or not self._holds_words(record):
            return None
        # Backlog.md writes `[]` for nobody, and `@name` for somebody.
        words = [login_like(["@"] if value == [] else old, login) for login in logins]
        return ", ".join(words) if isinstance(value, str) else [*words]

    def lacks(self, record: Record, issue: Issue, rules: Rules) -> bool:
        return self.is_new and bool(record.words(self.key))

    def needs_binding(self, record: Record) -> bool:
        """Once bound, a login that Gitea does not know is not offered to it on every run."""
        return bool(self.value or record.words(self.key))

    def wanted(
        self, record: Record, remote: Record | None, catalog: WritableCatalog, warn: Warn
    ) -> Logins:
        """Someone who has left the team can stay assigned, but cannot be assigned anew."""
        if not (self.is_standard or self._holds_words(record)):
            return self.value
        present, logins = {login_key(login): login for login in self.value}, set()
        for word in record.words(self.key):
            if login := present.get(login_key(word)) or catalog.assignable(word):
                logins.add(login)
            else:
                warn(f"{word} cannot be assigned on Gitea")
        return tuple(sorted(logins))

    def request(self, zone: str) -> Mapping[str, object]:
        return {"assignees": self.value}

    def _holds_words(self, record: Record) -> bool:
        """A map, or a list of them, cannot be rewritten without losing something."""
        value = record.fields.get(self.key)
        items = value if isinstance(value, list) else [value or ""]
        return all(isinstance(item, str) for item in items)


def spelled_like(record: Record, key: str, examples: Sequence[Value]) -> Record:
    """An imported record with its logins in the form of these values, even if it has none."""
    if not examples or key == Assignees.NAME:
        return record
    others = [word for value in examples for word in as_words(value)]
    is_list = 2 * sum(isinstance(value, list) for value in examples) >= len(examples)
    logins = [login_like(others or ["@"] * is_list, login) for login in record.words(key)]
    return record.with_fields({key: [*logins] if is_list else ", ".join(logins)})


def _keys(logins: Iterable[str]) -> set[str]:
    return set(map(login_key, logins))
