"""The sync keys: what a bug file remembers of its issue."""

from collections.abc import Sequence
from dataclasses import dataclass

from gitea_sync.core.fields.status import Vocabulary

ISSUE = "gitea_issue"
STATUS = "gitea_synced_status"
HASH = "gitea_synced_hash"
REV = "gitea_synced_rev"
NAMES = (ISSUE, STATUS, HASH, REV)
OPT_OUT = "gitea_sync"
MARKED = "\0"
"""The `mark` of a file whose frontmatter calls it private. No text on Gitea has these words."""

Pair = tuple[str | None, int | None]
"""A file's synced hash and revision, which together say what it last took in from Gitea."""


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

    def are_current(
        self,
        number: int,
        record_hash: str | None,
        closed: bool,
        revs: Sequence[int],
        vocabulary: Vocabulary,
    ) -> bool:
        """Whether these are the keys of a file in sync with that issue, so that none must change.

        `revs` is the lineage's `current_revs`: the two ends of a range, and then single revisions.
        It is empty if the issue has no marker.
        """
        is_in_range = bool(revs) and self.rev is not None and revs[0] <= self.rev <= revs[1]
        return (
            self.issue == number
            and self.hash is not None
            and self.hash == record_hash
            and vocabulary.is_closed(self.status or "") == closed
            and (not revs or is_in_range or self.rev in revs[2:])
        )
