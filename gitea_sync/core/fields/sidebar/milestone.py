"""The milestone: a title in the file, and an id on the issue, so that a rename is no edit."""

from collections.abc import Mapping

from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar.field import Field, Warn
from gitea_sync.core.issue import Issue, WritableCatalog
from gitea_sync.core.record import UNKNOWN, Record, Value

Id = int | None
_SOME_MILESTONE = 0
"""Stands for a milestone whose id is not known."""


class Milestone(Field[Id]):
    NAME = "milestone"
    EMPTY = None
    SHAPE = int | None

    def on_issue(self, record: Record, issue: Issue, rules: Rules) -> Id:
        return issue.milestone.id if issue.milestone else None

    def assumed(self, record: Record, rules: Rules) -> Id:
        return _SOME_MILESTONE if record.word(self.key) else None

    def vouched(self, outline: Record, base: Record, rules: Rules) -> Id:
        title = base.word(self.key)
        is_same = title and title == outline.word(self.key)
        return self.value if is_same else self.assumed(base, rules)

    def edited(self, record: Record, issue: Issue, rules: Rules) -> "Value | None":
        """Deleting a milestone takes it off its issues, but is no edit of any of them."""
        was = self.value
        if now := issue.milestone:
            is_other = now.title.lower() != record.word(self.key).lower()
            return now.title if now.id != was and is_other else None
        if was is not None and (was == _SOME_MILESTONE or rules.catalog.milestone_exists(was)):
            return ""
        return None

    def agree(self, ours: Record, theirs: Record) -> bool:
        one, other = ((record.sole(self.key) or UNKNOWN).lower() for record in (ours, theirs))
        return one == other and isinstance(ours.fields.get(self.key, ""), str)

    def wanted(
        self, record: Record, remote: Record | None, catalog: WritableCatalog, warn: Warn
    ) -> Id:
        title = record.sole(self.key)
        if self.value and remote and remote.sole(self.key) == title:
            # It may have been renamed, and the file's title would make a new one. Or it is called
            # `null` or `~`, which a record cannot tell from having none.
            return self.value
        return catalog.ensure_milestone(title).id if title else None

    def request(self, zone: str) -> Mapping[str, object]:
        return {"milestone": self.value or 0}
