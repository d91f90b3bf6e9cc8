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
_TABLES = """
CREATE TABLE documents (id INTEGER PRIMARY KEY, name TEXT UNIQUE, digest);
CREATE VIRTUAL TABLE terms USING fts5(body, tokenize = "ascii tokenchars '._-'");
CREATE TABLE frequencies (term TEXT PRIMARY KEY, documents INTEGER) WITHOUT ROWID
"""
_AT_ONCE = 500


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

    def follow(self, digests: Mapping[str, str], terms_of: Callable[[str], Iterable[str]]) -> None:
        """Make the index hold just these documents. Only those with a new digest are read."""
        stored = dict(self._database.query("SELECT name, digest FROM documents"))
        if stored == digests:
            return
        changed = [name for name in {**digests, **stored} if digests.get(name) != stored.get(name)]
        # In batches, so that a first search that is interrupted keeps what it has done.
        for start in range(0, len(changed), _AT_ONCE):
            names = changed[start : start + _AT_ONCE]
            new = {name: list(terms_of(name)) for name in names if name in digests}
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
    ) -> dict[str, list[str]]:
        """The documents that have most to do with any of the terms, each with all of its own."""
        sql = (
            "SELECT id, name FROM terms JOIN documents ON id = terms.rowid "
            "WHERE terms MATCH ? ORDER BY bm25(terms), name LIMIT ?"
        )
        any_term = " OR ".join(f'"{term}"' for term in terms)
        rows = self._database.query(sql, any_term, most + len(excluded))
        wanted = (row for row in rows if row[1] not in excluded)
        return {name: self._terms(rowid) for rowid, name in islice(wanted, most)}

    def _terms(self, rowid: int) -> list[str]:
        return str(self._database.query("SELECT * FROM terms WHERE rowid = ?", rowid)[0][0]).split()

    def _add(self, name: str, digest: str, terms: list[str]) -> None:
        query = self._database.query
        query("INSERT INTO documents (name, digest) VALUES (?, ?)", name, digest)
        query("INSERT INTO terms (rowid, body) VALUES (last_insert_rowid(), ?)", " ".join(terms))

    def _remove(self, name: str) -> set[str]:
        """Returns the terms that it had."""
        for (rowid,) in self._database.query("SELECT id FROM documents WHERE name = ?", name):
            terms = set(self._terms(rowid))
            self._database.query("DELETE FROM terms WHERE rowid = ?", rowid)
            self._database.query("DELETE FROM documents WHERE id = ?", rowid)
            return terms
        return set()
