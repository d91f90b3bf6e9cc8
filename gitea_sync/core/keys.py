"""The sync keys: what a bug file remembers of its issue."""

from dataclasses import dataclass

ISSUE = "gitea_issue"
STATUS = "gitea_synced_status"
HASH = "gitea_synced_hash"
REV = "gitea_synced_rev"
NAMES = (ISSUE, STATUS, HASH, REV)
OPT_OUT = "gitea_sync"

Pair = tuple[str | None, int | None]


@dataclass(frozen=True)
class SyncKeys:
    issue: int | None = None
    status: str | None = None
    hash: str | None = None
    rev: int | None = None
    """None in a file linked by another tool; 0 in one imported from an issue with no marker."""

    @property
    def pair(self) -> Pair:
        return self.hash, self.rev
