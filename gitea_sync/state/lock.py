"""The lock that keeps two runs, or two edits of the files, on one machine apart."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gitea_sync.errors import LockedError, SyncError
from gitea_sync.home import make_room_for
from gitea_sync.state.database import explained

if TYPE_CHECKING:
    from filelock import BaseFileLock

_GLANCE_SECONDS = 0.1
"""`is_free` holds the lock for an instant, and no run should give up because of that."""


class RunLock:
    """It is the operating system's, and so dies with its holder."""

    def __init__(self, state: Path, suffix: str = ".lock") -> None:
        self._path = state.with_suffix(suffix)
        self._held: BaseFileLock | None = None

    def acquire(self, patience: float = _GLANCE_SECONDS) -> None:
        if self._held:
            return
        from filelock import FileLock, Timeout

        lock = FileLock(self._path, timeout=patience, mode=0o600, thread_local=False)
        with explained(self._path):
            make_room_for(self._path)
            try:
                lock.acquire()
            except Timeout:
                message = "another run is in progress; try again when it has ended"
                raise LockedError(message) from None
        self._held = lock

    @contextmanager
    def held(
        self, patience: float = _GLANCE_SECONDS, *, if_possible: bool = False
    ) -> Iterator[None]:
        """With `if_possible`, the block also runs where no lock can be made."""
        try:
            self.acquire(patience)
        except (SyncError, NotImplementedError) as error:
            if isinstance(error, LockedError) or not if_possible:
                raise
        try:
            yield
        finally:
            self.release()

    def is_free(self) -> bool:
        with suppress(LockedError), RunLock(self._path).held(patience=0):
            return True
        return False

    def release(self) -> None:
        if self._held:
            self._held.release()
            self._held = None
