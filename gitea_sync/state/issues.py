"""The stored copy of the repository's issues, their one-line summaries and their comments."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from typing import TYPE_CHECKING

from gitea_sync.core.issue import Attachment, Comment, Issue, Label, Milestone
from gitea_sync.core.record import digest
from gitea_sync.files.comments import wording
from gitea_sync.redaction import masked
from gitea_sync.state.database import Database
from gitea_sync.state.lock import RunLock
from gitea_sync.state.notes import Note, Notes

if TYPE_CHECKING:
    from gitea_sync.core.decide.summary import IssueSummary


class IssueCache:
    """One run at a time may write here, so that an older listing never replaces a newer one.

    A run that holds the lock always gets the turn. One without it, such as `status`, gets it only
    while no such run is going, and loses it to whichever run starts next.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._writer = Note[str](database, "writer", "")
        self.sighting = Note[tuple[str, str, str] | None](database, "sighting", None)
        """What `sync.mirror.cursor` remembers of the latest edit."""
        self.read_with = Note[str](database, "read with", "")
        """The version and the settings that the summaries were made with."""
        self._turn: str | None = None

    def take_turn(self, *, has_lock: bool) -> None:
        """Become the one run that may write the cache, unless another holds the lock."""
        with self._database.transaction():
            if has_lock or RunLock(self._database.path).is_free():
                self._turn = os.urandom(6).hex()
                self._writer.set(self._turn)

    @contextmanager
    def writing(self) -> Iterator[bool]:
        """A transaction, and whether this run may write in it."""
        with self._database.transaction():
            yield self._writer.get() == self._turn

    def distrust(self, read_with: str) -> None:
        """Change what the summaries are made with, and have a full listing make them again."""
        with self.writing() as allowed:
            if allowed:
                self._database.query("UPDATE summaries SET hash = NULL")
                Notes(self._database).listed_in_full.set(None)
                self.read_with.set(read_with)

    def summaries(self) -> dict[int, "IssueSummary"]:
        from gitea_sync.core.decide.summary import IssueSummary  # `show` does without its imports.

        rows = self._database.query("SELECT * FROM summaries")
        return {row[0]: IssueSummary._make(row) for row in rows}

    def issue(self, number: int) -> Issue | None:
        rows = self._database.query("SELECT issue FROM issues WHERE number = ?", number)
        if not rows:
            return None
        with self._database.decoding():
            values = self._database.decoded(rows[0][0])
            values["labels"] = tuple(Label(**label) for label in values["labels"])
            values["assignees"] = tuple(values["assignees"])
            values["milestone"] = values["milestone"] and Milestone(**values["milestone"])
            values["attachments"] = tuple(Attachment(**a) for a in values.get("attachments", ()))
            if values.get("blockers") is not None:
                values["blockers"] = tuple(values["blockers"])
            return Issue(**values)

    def closing_commit(self, issue: Issue) -> Note[str | None]:
        """Its id and subject, if a run here has pulled a close that a commit caused."""
        return Note(self._database, f"closing commit {issue.number} {issue.closed_at}", None)

    def withheld(self) -> set[str]:
        """The fields that a member's issue withholds, or did when it last had a marker."""
        rows = self._database.query("SELECT DISTINCT value FROM meta WHERE key GLOB 'withheld *'")
        return {name for (names,) in rows for name in self._database.decoded(names)}

    def put(self, issues: Iterable[Issue], summaries: Iterable["IssueSummary"]) -> None:
        self._database.insert("issues", [(i.number, json.dumps(i, default=vars)) for i in issues])
        self._database.insert("summaries", summaries)

    def put_withheld(self, names: Mapping[int, Sequence[str]]) -> None:
        self._database.insert("meta", [(f"withheld by {n}", json.dumps(names[n])) for n in names])

    def remove(self, number: int) -> None:
        self.put_withheld({number: []})
        for table in ("issues", "summaries"):
            self._database.query(f"DELETE FROM {table} WHERE number = ?", number)


class CommentCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.version = Note[int](database, "comments version", 0)
        """Rises whenever a comment changes."""
        self.wordings = Note[dict[str, list[str]]](database, "comment wordings", {})
        """By a comment's id, a digest of each line that it had before it changed."""

    def attempt(self, number: int, text: str) -> Note[int | None]:
        """While this text may have been posted: the id of the last comment before it."""
        return Note(self._database, f"posting on {number} {digest(text)}", None)

    def counts(self) -> dict[int, int]:
        return dict(self._database.query("SELECT issue, count(*) FROM comments GROUP BY issue"))

    def by_issue(self) -> dict[int, list[Comment]]:
        found: dict[int, list[Comment]] = {}
        for number, text in self._database.query("SELECT issue, comment FROM comments ORDER BY id"):
            found.setdefault(number, []).append(self._decoded(text))
        return found

    def last_on(self, number: int) -> Comment | None:
        sql = "SELECT comment FROM comments WHERE issue = ? ORDER BY id DESC LIMIT 1"
        return next((self._decoded(text) for (text,) in self._database.query(sql, number)), None)

    def update(self, comments: Sequence[Comment], *, all_on: int | None = None) -> None:
        """If these are `all_on` an issue, its other comments go."""
        database, ids = self._database, ", ".join(f"{c.id:d}" for c in comments)
        condition = f"issue = {all_on:d}" if all_on else f"id IN ({ids})"
        rows = {(c.id, c.issue, masked(json.dumps(astuple(c)))) for c in comments if c.issue}
        stored = set(database.query(f"SELECT * FROM comments WHERE {condition}"))
        if rows != stored:
            wordings = self.wordings.get()
            for former in (self._decoded(text) for _, _, text in stored - rows):
                wordings[str(former.id)] = [
                    *wording(former).union(wordings.get(str(former.id), ()))
                ]
            with database.transaction():
                database.query(f"DELETE FROM comments WHERE {condition}")
                database.insert("comments", rows)
                self.wordings.set(wordings)
                self.version.set(self.version.get() + 1)

    def _decoded(self, text: str) -> Comment:
        with self._database.decoding():
            values = self._database.decoded(text)
            # A row of the first release ends before the attachments.
            values[7:] = [tuple(Attachment(*one) for one in listed) for listed in values[7:]]
            return Comment(*values)
