"""An issue in one line: all that a run needs of it unless its bug has changed."""

from enum import IntEnum
from typing import NamedTuple

from gitea_sync.core.body import parts
from gitea_sync.core.body.reading import read
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.identity.evidence import claimed_ids
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker.marker import NewerMarkerError
from gitea_sync.core.record import digest


class Kind(IntEnum):
    PLAIN = 0
    MARKED = 1
    STRIPPED = 2
    """It has our footer, but its marker is gone."""
    TWIN = 3
    NEWER = 4
    PASTED = 5
    """Its marker was pasted from another issue."""


class IssueSummary(NamedTuple):
    number: int
    claims: str
    """The ids that it names, one on each line, its own first."""
    kind: int
    author: str
    closed: bool
    hash: str | None
    """Its record's hash, where that holds under any status words and it needs no renewal."""
    revs: str
    """The lineage's `current_revs`, with spaces between them. Empty with no marker."""
    created_at: str
    comments: int
    updated_at: str
    mentions_linked: bool
    """Whether the issues that mention it have been given their links."""
    attached: str = ""
    """A digest of its attachments, if it has any."""

    @property
    def is_plain(self) -> bool:
        """Whether a person opened it, and no push has touched it."""
        return self.kind in (Kind.PLAIN, Kind.PASTED)

    @property
    def ids(self) -> list[str]:
        return self.claims.split("\n") if self.claims else []

    @property
    def claim(self) -> str:
        return self.claims.partition("\n")[0]


def summarise(issue: Issue, rules: Rules, old: IssueSummary | None) -> IssueSummary:
    record_hash, revs = None, ""
    try:
        body = parts.split(issue.body)
    except NewerMarkerError:
        body, kind = parts.Body(None, "", ()), Kind.NEWER
    else:
        kind = Kind.MARKED if body.marker else Kind.STRIPPED if body.generated else Kind.PLAIN
    if parts.twin_of(issue.body):
        kind = Kind.TWIN
    if marker := body.marker:
        reading = read(issue, body, marker, rules)
        revs = " ".join(map(str, marker.lineage.current_revs))
        if not (reading.stale or reading.status_touched or reading.unrecorded):
            record_hash = reading.record.hash
    claims = "" if kind is Kind.TWIN else "\n".join(claimed_ids(issue, body))
    return IssueSummary(
        number=issue.number,
        claims=claims,
        kind=kind,
        author=issue.author,
        closed=issue.closed,
        hash=record_hash,
        revs=revs,
        created_at=issue.created_at,
        comments=issue.comments,
        updated_at=issue.updated_at,
        mentions_linked=old is not None and old.mentions_linked and old.claims == claims,
        attached=digest(repr(issue.attachments)) if issue.attachments else "",
    )


def as_pasted(summary: IssueSummary, issue: Issue) -> IssueSummary:
    claims = "\n".join(claimed_ids(issue, parts.Body(None, "", ())))
    return summary._replace(kind=Kind.PASTED, claims=claims, hash=None, revs="")
