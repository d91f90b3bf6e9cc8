"""The search index of one folder. SQLite's full-text search finds the candidates for a query."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

from gitea_sync.state.database import Database
from gitea_sync.state.disposable import Disposable

_T = TypeVar("_T")
# The terms arrive ready made, so the tokenizer only has to split them at spaces.
# `terms` keeps no text of its own: `counts` has each document's terms, as JSON.
_TABLES = """
CREATE TABLE documents (id INTEGER PRIMARY KEY, name TEXT UNIQUE, digest);
CREATE TABLE counts (id INTEGER PRIMARY KEY, counts);
CREATE VIRTUAL TABLE terms USING fts5(body, content = '', tokenize = "ascii tokenchars '._-'");
CREATE TABLE frequencies (term TEXT PRIMARY KEY, documents INTEGER) WITHOUT ROWID
"""
_AT_ONCE = 500

Counts = Mapping[str, int]
"""How often a document has each of its terms."""


def with_index(folder: Path, job: "Callable[[SearchIndex], _T]") -> _T:
    """The job is done again if the index turns out to be damaged."""

    def whole(database: Database) -> _T:
        with database.decoding():
            return job(SearchIndex(database))

    with closing(Disposable(folder, "search", _TABLES)) as cache:
        return cache.attempt(whole)


class SearchIndex:
    def __init__(self, database: Database) -> None:
        self._database = database

    def follow(self, digests: Mapping[str, str], terms_of: Callable[[str], Counts]) -> None:
        """Make the index hold just these documents. Only those with a new digest are read."""
        stored = dict(self._database.query("SELECT name, digest FROM documents"))
        if stored == digests:
            return
        changed = [name for name in {**digests, **stored} if digests.get(name) != stored.get(name)]
        # In batches, so that a first search that is interrupted keeps what it has done.
        for start in range(0, len(changed), _AT_ONCE):
            names = changed[start : start + _AT_ONCE]
            new = {name: terms_of(name) for name in names if name in digests}
            change: Counter[str] = Counter()
            with self._database.transaction():
                for name in names:
                    change.subtract(self._remove(name))
                for name, terms in new.items():
                    self._add(name, digests[name], terms)
                    change.update(set(terms))
                before = self.frequencies(change)
                after = [(term, before.get(term, 0) + n) for term, n in change.items() if n]
                self._database.insert("frequencies", after)

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """In how many documents each of these terms occurs, if it is in any."""
        sql = (
            "SELECT term, documents FROM frequencies "
            "WHERE term IN (SELECT value FROM json_each(?)) AND documents > 0"
        )
        return dict(self._database.query(sql, json.dumps(list(terms), ensure_ascii=False)))

    def candidates(
        self, terms: Collection[str], excluded: Collection[str], most: int
    ) -> dict[str, Counts]:
        """The documents that have most to do with any of the terms, each with all of its own."""
        sql = (
            "SELECT id, name FROM terms JOIN documents ON id = terms.rowid "
            "WHERE terms MATCH ? ORDER BY bm25(terms), name LIMIT ?"
        )
        any_term = " OR ".join(f'"{term}"' for term in terms)
        rows = self._database.query(sql, any_term, most + len(excluded))
        wanted = (row for row in rows if row[1] not in excluded)
        return {name: self._counts(rowid) for rowid, name in islice(wanted, most)}

    def _counts(self, rowid: int) -> Counts:
        rows = self._database.query("SELECT counts FROM counts WHERE id = ?", rowid)
        return dict(json.loads(rows[0][0]))

    def _add(self, name: str, digest: str, counts: Counts) -> None:
        query = self._database.query
        query("INSERT INTO documents (name, digest) VALUES (?, ?)", name, digest)
        ((rowid,),) = query("SELECT last_insert_rowid()")
        query("INSERT INTO counts VALUES (?, ?)", rowid, json.dumps(counts, separators=(",", ":")))
        query("INSERT INTO terms (rowid, body) VALUES (?, ?)", rowid, _body(counts))

    def _remove(self, name: str) -> set[str]:
        """Returns the terms that it had."""
        query = self._database.query
        for (rowid,) in query("SELECT id FROM documents WHERE name = ?", name):
            counts = self._counts(rowid)
            # With no text of its own, the index must be told the words that it is to forget.
            sql = "INSERT INTO terms (terms, rowid, body) VALUES ('delete', ?, ?)"
            query(sql, rowid, _body(counts))
            for table in ("documents", "counts"):
                query(f"DELETE FROM {table} WHERE id = ?", rowid)
            return set(counts)
        return set()


def _body(counts: Counts) -> str:
    return "".join([f"{term} " * times for term, times in counts.items()])
