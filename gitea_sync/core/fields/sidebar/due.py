"""The due date: a day in the file, and the end of that day in the server's zone on the issue."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone

from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar.field import Field, Warn
from gitea_sync.core.issue import Issue, WritableCatalog
from gitea_sync.core.record import Record, Value, as_word

_YEARS = range(1971, 9999)
"""Gitea stores a Unix time, and takes 0 for no date."""


def day(value: "Value | None") -> str:
    """The day of a date or a time, or "" if the value is neither."""
    with suppress(ValueError):
        match = re.match(r"\d{4}-\d\d-\d\d(?=$|[Tt ]\d)", as_word(value), re.ASCII)
        if match and date.fromisoformat(match[0]).year in _YEARS:
            return match[0]
    return ""


class Due(Field[str]):
    NAME = "due"
    EMPTY = ""
    SHAPE = str

    def on_issue(self, record: Record, issue: Issue, rules: Rules) -> str:
        return issue.due[:10]

    def assumed(self, record: Record, rules: Rules) -> str:
        return day(record.fields.get(self.key))

    def vouched(self, outline: Record, base: Record, rules: Rules) -> str:
        is_same = outline.fields.get(self.key) == base.fields.get(self.key)
        return self.assumed(base, rules) or (self.value if is_same else "")

    def edited(self, record: Record, issue: Issue, rules: Rules) -> "Value | None":
        """A time of day in the file stays for as long as the day does."""
        now = issue.due[:10]
        return None if now in (self.value, self.assumed(record, rules)) else now

    def agree(self, ours: Record, theirs: Record) -> bool:
        one, other = (day(r.fields.get(self.key)) or r.word(self.key) for r in (ours, theirs))
        return one == other

    def wanted(
        self, record: Record, remote: Record | None, catalog: WritableCatalog, warn: Warn
    ) -> str:
        """A value that is no date leaves the issue's as it is."""
        value = record.fields.get(self.key)
        if day(value) or not (as_word(value) if isinstance(value, str) else value):
            return day(value)
        warn(f"the due date `{str(value)[:40]}` is not a date like 2026-03-14")
        return self.value

    def request(self, zone: str) -> Mapping[str, object]:
        """Gitea takes the end of the day in the zone that is sent, and shows it in its own.

        Summer time may have begun by then, so the zone that is sent is an hour east of today's.
        """
        if not self.value:
            return {"unset_due_date": True}
        end = datetime.fromisoformat(f"{self.value}T23:59:59{zone}")
        east = timezone((end.utcoffset() or timedelta()) + timedelta(hours=1))
        return {"due_date": end.replace(tzinfo=east).isoformat()}
