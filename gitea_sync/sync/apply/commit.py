"""`--commit`: commit what the run wrote, and never anyone's unfinished edit."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from gitea_sync.git import Checkout
from gitea_sync.sync.workspace import Workspace


class Committer:
    """Make it before the run writes anything."""

    def __init__(self, workspace: Workspace, checkout: Checkout) -> None:
        self._workspace, self._checkout = workspace, checkout
        self._key = f"to commit in {workspace.folder.path}"
        # What an earlier run could not commit is still ours, unless someone has edited it.
        left = workspace.store.get(self._key, {})
        self._ours = {Path(name) for name, seen in left.items() if _digest(Path(name)) == seen}
        self._theirs = checkout.uncommitted(workspace.folder.path) - self._ours

    def commit(self, written: Iterable[Path]) -> int:
        """Returns the number of files committed."""
        workspace, paths = self._workspace, (self._ours | set(written)) - self._theirs
        if not paths:
            return 0
        workspace.store.set(self._key, {str(path): _digest(path) for path in paths})
        if self._checkout.operation():
            return 0
        paths &= self._checkout.uncommitted(workspace.folder.path)  # Not what git ignores.
        if paths:
            self._checkout.commit(sorted(paths), f"Sync bugs with {workspace.repository.name}")
        workspace.store.set(self._key, {})
        return len(paths)


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
