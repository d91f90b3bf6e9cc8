"""What became of one step. A worker returns it, and the main thread puts it in the report."""

from dataclasses import dataclass
from pathlib import Path

from gitea_sync.errors import SyncError
from gitea_sync.report import Entry


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    written: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()
    error: SyncError | None = None
    """An error that ends the whole run. One that concerns only this bug is in the entry."""
    was_blocked: bool = False
    """Its close was refused, because an open issue blocks it."""
