"""`--commit`: commit what the run wrote, and never anyone's unfinished edit."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from gitea_sync.git import Checkout
from gitea_sync.sync.context import Run


class Committer:
    """Make it before the run writes anything."""

    def __init__(self, run: Run, checkout: Checkout) -> None:
        self._checkout, self._folder, self._repo = (
            checkout,
            run.project.folder.path,
            run.repository.name,
        )
        self._pending = run.connection.store.notes.to_commit(self._folder)
        # What an earlier run could not commit is still ours, unless someone has edited it.
        left = self._pending.get()
        self._ours = {Path(name) for name, seen in left.items() if _digest(Path(name)) == seen}
        self._theirs = checkout.uncommitted(self._folder) - self._ours

    def commit(self, written: Iterable[Path]) -> int:
        """Returns the number of files committed."""
        paths = (self._ours | set(written)) - self._theirs
        if not paths:
            return 0
        self._pending.set({str(path): _digest(path) for path in paths})
        if self._checkout.operation():
            return 0
        paths &= self._checkout.uncommitted(self._folder)  # Not what git ignores.
        if paths:
            self._checkout.commit(sorted(paths), f"Sync bugs with {self._repo}")
        self._pending.set({})
        return len(paths)


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
