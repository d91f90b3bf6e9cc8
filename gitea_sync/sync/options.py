"""What a run is asked to do, and how it talks to whoever is watching."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gitea_sync.core.state import Mode


@dataclass(frozen=True)
class Options:
    """The flags of the same names. `bugs` holds ids, paths and `#NUMBER`s; none means all."""

    mode: Mode = Mode.SYNC
    bugs: Sequence[str] = ()
    dry_run: bool = False
    yes: bool = False
    full: bool = False
    limit: int | None = None
    branch: str | None = None
    commit: bool = False
    restore: bool = False
    refresh: bool = False
    offline: bool = False
    upstream: bool = False
    allow_secrets: bool = False

    @property
    def reveals(self) -> bool:
        """Whether the settings alone say what is private. A refresh has many other uses."""
        return self.refresh and self.yes


@dataclass
class Watcher:
    """By default it answers no to the guard's question, and shows no progress."""

    confirm: Callable[[str], bool] = lambda question: False
    progress: Callable[[str, int, int], None] = lambda what, done, total: None
    stop: threading.Event = field(default_factory=threading.Event)
    """Once set, the run finishes the bug in hand, unless a read hangs, and ends."""
    applying: bool = False
    """Whether the run has begun to write. Until it has, it may be cut off anywhere."""
