"""A local copy of the repository's issues, kept fresh with one `since` request."""

import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from enum import IntEnum
from heapq import nlargest
from typing import Any, NamedTuple

from gitea_sync.core import body as bodies
from gitea_sync.core.identity import claimed_ids
from gitea_sync.core.issue import Issue, Label, Milestone
from gitea_sync.core.marker import NewerMarkerError
from gitea_sync.core.reading import Rules, read
from gitea_sync.core.times import timestamp
from gitea_sync.errors import DamagedStateError, RequestError, ServerError
from gitea_sync.gitea.api import Api
from gitea_sync.state.store import Store, decoded

OVERLAP = timedelta(minutes=15)
_SHORTEST_OVERLAP = timedelta(seconds=3)
_RELISTED = 10


class Kind(IntEnum):
    PLAIN = 0
    MARKED = 1
    STRIPPED = 2
    """It has our footer, but its marker is gone."""
    TWIN = 3
    NEWER = 4


class IssueSummary(NamedTuple):
    number: int
    claims: str
    """The ids that it names, one on each line, its own first."""
    kind: int
    author: str
    closed: bool
    hash: str | None
    """Its record's hash, where that holds under any settings and it needs no renewal."""
    oldest_current_rev: int
    rev: int
    comments: int
    updated_at: str
    mentions_linked: bool
    """Whether the issues that mention it have been given their links."""

    @property
    def claim(self) -> str:
        return self.claims.partition("\n")[0]


class Mirror:
    def __init__(self, store: Store, rules: Callable[[], Rules]) -> None:
        self._store, self._rules = store, rules
        rows = store.query("SELECT * FROM summaries")
        self.summaries = {row[0]: IssueSummary._make(row) for row in rows}
        self.changed = False
        self.listed_in_full = False

    def refresh(self, api: Api, now: datetime, *, full: bool = False) -> None:
        """A failed listing ends the run, and leaves the cursor where it was."""
        self.changed = self.listed_in_full = False
        try:
            last_full, cursor = self._store.get("listed_in_full"), self._store.get("cursor")
            fresh = last_full and timestamp(now - timedelta(days=1)) < last_full
            if full or not (cursor and fresh and self._catch_up(api, cursor)):
                self._list_all(api)
                self._store.set("listed_in_full", timestamp(now))
        except RequestError as error:
            raise ServerError(f"{error}; nothing is decided on a partial listing") from None
        self._store.set("cursor", self._cursor(now))

    def look_for_new(self, api: Api, above: int) -> None:
        """New issues are listed first, so read on only until the number `above` is passed."""
        for page in api.issues(self._store.get("cursor")):
            self.put(page)
            if any(issue.number <= above for issue in page):
                return

    def reread(self, api: Api, number: int) -> Issue | None:
        """The issue as it is now. It is a pull request, or None, where there is no such issue."""
        issue = api.issue(number)
        if issue and not issue.is_pull_request:
            return self.put([issue])[0]
        self._drop([number])
        return issue

    def put(self, issues: Iterable[Issue]) -> list[Issue]:
        kept, rows, summaries = [], [], []
        for issue in issues:
            old = self.issue(issue.number)
            kept.append(issue := _with_first_label_names(issue, old))
            if issue != old or (self.listed_in_full and not self.summaries[issue.number].hash):
                rows.append((issue.number, _dump(issue)))
                summaries.append(self._summary(issue))
        if rows:
            with self._store.transaction():
                self._store.insert("issues", rows)
                self.update(summaries)
            self.changed = True
        return kept

    def update(self, summaries: list[IssueSummary]) -> None:
        self._store.insert("summaries", summaries)
        self.summaries |= {summary.number: summary for summary in summaries}

    def issue(self, number: int) -> Issue | None:
        if number not in self.summaries:
            return None
        rows = self._store.query("SELECT issue FROM issues WHERE number = ?", number)
        return _load(rows[0][0]) if rows else None

    def issues(self) -> Iterator[Issue]:
        return filter(None, map(self.issue, sorted(self.summaries)))

    def newly_named(self) -> list[IssueSummary]:
        return [summary for summary in self.summaries.values() if not summary.mentions_linked]

    def labels(self) -> set[Label]:
        return {label for issue in self.issues() for label in issue.labels}

    def reset(self) -> None:
        """For a repository that was created anew: its numbers mean other issues now."""
        with self._store.transaction():
            for table in ("issues", "summaries", "comments", "bases"):
                self._store.query(f"DELETE FROM {table}")
            self._store.query("DELETE FROM meta WHERE key != 'reader'")
        self.summaries = {}

    def _catch_up(self, api: Api, cursor: str) -> bool:
        """Whether the mirror is now complete. Only the count shows a deletion."""
        with ThreadPoolExecutor(1) as pool:
            counting = pool.submit(api.newest)
            for page in api.issues(cursor):
                self.put(page)
            newest, total = counting.result()
        self.put(issue for issue in newest if issue.number not in self.summaries)
        # An issue that was opened between the two requests calls for a recount, not a full listing.
        return len(self.summaries) == total or len(self.summaries) == api.newest()[1]

    def _list_all(self, api: Api) -> None:
        self.listed_in_full = True
        unseen = set(self.summaries)
        for page in api.issues():
            unseen -= {issue.number for issue in self.put(page)}
        for number in unseen:
            self.reread(api, number)

    def _drop(self, numbers: list[int]) -> None:
        with self._store.transaction():
            for number in numbers:
                if self.summaries.pop(number, None):
                    self._store.query("DELETE FROM issues WHERE number = ?", number)
                    self._store.query("DELETE FROM summaries WHERE number = ?", number)

    def _cursor(self, now: datetime) -> str:
        """Well before `now`, since a proxy may stamp its own clock on replies.

        After a burst of edits, that would list the whole burst again on each run, so the
        overlap is cut to the last few issues, whose times are by Gitea's own clock.
        """
        earliest = now - OVERLAP
        times = nlargest(_RELISTED + 1, (summary.updated_at for summary in self.summaries.values()))
        if len(times) > _RELISTED:
            earliest = max(earliest, datetime.fromisoformat(times[-1]) + timedelta(seconds=1))
        return timestamp(min(earliest, now - _SHORTEST_OVERLAP))

    def _summary(self, issue: Issue) -> IssueSummary:
        record_hash, oldest_current_rev, rev = None, 0, 0
        try:
            body = bodies.split(issue.body)
        except NewerMarkerError:
            body, kind = bodies.Body(None, "", ()), Kind.NEWER
        else:
            kind = Kind.MARKED if body.marker else Kind.STRIPPED if body.generated else Kind.PLAIN
        if bodies.twin_of(issue.body):
            kind = Kind.TWIN
        if marker := body.marker:
            reading = read(issue, body, marker, self._rules())
            oldest_current_rev, rev = marker.lineage.oldest_current_rev, marker.lineage.rev
            if not (reading.stale or reading.status_touched):
                record_hash = reading.record.hash
        claims = "" if kind is Kind.TWIN else "\n".join(claimed_ids(issue, body))
        old = self.summaries.get(issue.number)
        return IssueSummary(
            number=issue.number,
            claims=claims,
            kind=kind,
            author=issue.author,
            closed=issue.closed,
            hash=record_hash,
            oldest_current_rev=oldest_current_rev,
            rev=rev,
            comments=issue.comments,
            updated_at=issue.updated_at,
            mentions_linked=old is not None and old.mentions_linked and old.claims == claims,
        )


def _with_first_label_names(issue: Issue, old: Issue | None) -> Issue:
    """Until a marker records a label, its name is its meaning, so a rename must not show."""
    if old is None or old.labels == issue.labels:
        return issue
    if old.body.partition("-->")[0] != issue.body.partition("-->")[0]:
        return issue
    first = {label.id: label for label in old.labels}
    return replace(issue, labels=tuple(first.get(label.id, label) for label in issue.labels))


def _dump(issue: Issue) -> str:
    return json.dumps(issue, default=vars)


def _load(text: str) -> Issue:
    values: dict[str, Any] = decoded(text)
    try:
        values["labels"] = tuple(Label(**label) for label in values["labels"])
        values["assignees"] = tuple(values["assignees"])
        values["milestone"] = values["milestone"] and Milestone(**values["milestone"])
        return Issue(**values)
    except (TypeError, KeyError):
        raise DamagedStateError from None
