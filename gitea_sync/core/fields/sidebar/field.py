"""What every sidebar field offers. Each kind of field is a subclass, in a module of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.issue import Issue, WritableCatalog
from gitea_sync.core.record import Record, Value, login_key

_T = TypeVar("_T")
Warn = Callable[[str], None]
STANDARD = ("assignees", "milestone")
"""These are always synced, under their own name unless a setting gives them another key."""


@dataclass(frozen=True)
class Field(ABC, Generic[_T]):
    NAME: ClassVar[str]
    EMPTY: ClassVar[Any]
    SHAPE: ClassVar[Any]
    """That of its value in a marker, as `untrusted.checked` takes it."""

    key: str
    """The frontmatter key under which a record has this field."""
    value: _T
    """What stands or stood on the issue, in Gitea's terms."""
    is_new: bool = False
    """Only a setting gives it this key, and no marker has bound it yet."""

    @property
    def is_standard(self) -> bool:
        return self.key in STANDARD

    def having(self, value: _T) -> Self:
        return type(self)(self.key, value)

    @abstractmethod
    def on_issue(self, record: Record, issue: Issue, rules: Rules) -> _T: ...

    @abstractmethod
    def assumed(self, record: Record, rules: Rules) -> _T:
        """What must have stood on the issue that `record` was imported from."""

    @abstractmethod
    def vouched(self, outline: Record, base: Record, rules: Rules) -> _T:
        """Like `assumed` for `base`, less what an untrusted marker says that Gitea never took."""

    @abstractmethod
    def edited(self, record: Record, issue: Issue, rules: Rules) -> "Value | None":
        """The record's new value, if people have changed the issue's since it was this one."""

    def agree(self, ours: Record, theirs: Record) -> bool:
        """Whether the two records' values are the same to Gitea. Names are so in any order."""
        return {*map(login_key, ours.words(self.key))} == {*map(login_key, theirs.words(self.key))}

    def lacks(self, record: Record, issue: Issue, rules: Rules) -> bool:
        """Whether a part of the record's value was never put on the issue, and could be now."""
        return not self.value and bool(self.assumed(record, rules))

    def needs_binding(self, record: Record) -> bool:
        return bool(self.value)

    def wanted(
        self, record: Record, remote: Record | None, catalog: WritableCatalog, warn: Warn
    ) -> _T:
        """The value for the issue. `warn` is told of any part that it cannot take."""
        return self.value

    def request(self, zone: str) -> Mapping[str, object]:
        """The part of a create or an edit that sets the value. `zone` is the server's."""
        return {}
