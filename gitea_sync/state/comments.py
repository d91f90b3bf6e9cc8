"""The stored copy of the repository's comments."""

import json
from collections.abc import Sequence

from gitea_sync.core.issue import Comment
from gitea_sync.state.database import Database
from gitea_sync.state.notes import Note


class CommentCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.version = Note[int](database, "comments version", 0)
        """Rises whenever a comment changes."""

    def counts(self) -> dict[int, int]:
        return dict(self._database.query("SELECT issue, count(*) FROM comments GROUP BY issue"))

    def by_issue(self) -> dict[int, list[Comment]]:
        found: dict[int, list[Comment]] = {}
        for number, text in self._database.query("SELECT issue, comment FROM comments ORDER BY id"):
            with self._database.decoding():
                found.setdefault(number, []).append(Comment(*json.loads(text)))
        return found

    def replace_all(self, comments: Sequence[Comment]) -> None:
        self._replace(comments, "1")

    def replace_on(self, number: int, comments: Sequence[Comment]) -> None:
        self._replace(comments, f"issue = {number:d}")

    def update(self, comments: Sequence[Comment]) -> None:
        self._replace(comments, f"id IN ({', '.join(f'{c.id:d}' for c in comments)})")

    def _replace(self, comments: Sequence[Comment], condition: str) -> None:
        database = self._database
        rows = {(c.id, c.issue, json.dumps(list(vars(c).values()))) for c in comments if c.issue}
        if rows != set(database.query(f"SELECT * FROM comments WHERE {condition}")):
            with database.transaction():
                database.query(f"DELETE FROM comments WHERE {condition}")
                database.insert("comments", rows)
                self.version.set(self.version.get() + 1)
