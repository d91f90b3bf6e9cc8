"""Small values that one run leaves for the next."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from gitea_sync.core.issue import Repository
from gitea_sync.state.database import Database

_T = TypeVar("_T")


def storable(text: str) -> str:
    """SQLite takes only UTF-8, and the name of a folder may be any bytes."""
    return text.encode(errors="backslashreplace").decode()


@dataclass(frozen=True)
class Note(Generic[_T]):
    """One JSON value in a database's `meta` table."""

    database: Database
    key: str
    default: _T

    def get(self) -> _T:
        rows = self.database.query("SELECT value FROM meta WHERE key = ?", storable(self.key))
        return cast(_T, self.database.decoded(rows[0][0])) if rows else self.default

    def set(self, value: _T) -> None:
        self.database.insert("meta", [(storable(self.key), json.dumps(value))])


class Notes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.stored_repository = Note[dict[str, Any] | None](database, "repository", None)
        self.cursor = Note[str | None](database, "cursor", None)
        """The `since` of the next listing of issues."""
        self.listed_in_full = Note[str | None](database, "listed_in_full", None)
        self.comments_cursor = Note[tuple[str | None, int]](database, "comments", (None, 0))
        """The `since` of the next listing of comments, and how many the last whole one had."""
        self.login = Note[str | None](database, "login", None)
        """Whose token the last `inbox` had."""
        self.heard = Note[str | None](database, "heard", None)
        """When both the issues and the comments were last listed."""
        self.listings = Note[dict[str, tuple[str, dict[str, str]]] | None](
            database, "listings", None
        )
        """Folders of the branch that Gitea shows, and their ids, when links were last right."""

    def repository(self) -> Repository | None:
        with self._database.decoding():
            values = dict(self.stored_repository.get() or {})
            values.pop("private", None)  # It is from before `visibility`.
            return Repository(**values) if values else None

    def answer(self, question: str) -> Note[Any]:
        """An answer from Gitea that is kept, so that idle runs do not ask again."""
        return Note(self._database, f"answer {question}", None)

    def forget_answers(self, starting: str = "") -> None:
        self._database.query("DELETE FROM meta WHERE key LIKE ?", f"answer {starting}%")

    def of(self, folder: Path) -> "FolderNotes":
        return FolderNotes(self._database, folder)

    def held(self, folder: Path | None) -> Note[dict[str, str]]:
        """Why each bug was last found held in this folder, or with None on the job's branch."""
        return Note(self._database, f"held in {folder}" if folder else "held by the job", {})


class FolderNotes:
    def __init__(self, database: Database, folder: Path) -> None:
        self.imported = Note[list[int]](database, f"imported into {folder}", [])
        """The issues that version 0.1 wrote into this folder as new files. It kept no keys."""
        self.nothing_to_adopt = Note[str](database, f"nothing to adopt in {folder}", "")
        """A digest of the unlinked files and issues among which a run last found no match."""
        self.said_to_be_skipped = Note[list[str]](database, f"skipped in {folder}", [])
        """The files that a run has reported to be no bugs."""
        self.to_commit = Note[dict[str, str]](database, f"to commit in {folder}", {})
        """Files that a run wrote and did not commit, each with a digest of what it wrote."""
        self.links_follow = Note[str | None](database, f"links follow in {folder}", None)
        """The `branch_stamp` of the last run in this folder that looked at the issues' links."""
        self.head = Note[str](database, f"head of {folder}", "")
        """The commit up to which this folder's merges were searched for swallowed reverts."""
        self.copies = Note[tuple[str, list[str]]](database, f"copies of {folder}", ("", []))
        """A digest of all that the copies of comments were last made from, and the bugs whose
        copies hold words that a person typed."""
        self.exposure = Note[str | None](database, f"exposure of {folder}", None)
        """Why, at the last `resolve`, Gitea's words had to stay out of this folder's git."""
