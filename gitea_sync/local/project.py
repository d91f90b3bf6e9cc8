"""A project: its settings, its bug folder, the checkout around that, and the clone's worktrees."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from gitea_sync.core.record import digest
from gitea_sync.errors import SyncError
from gitea_sync.files.folder import Folder
from gitea_sync.git.checkout import Checkout, GitError
from gitea_sync.home import state_folder
from gitea_sync.settings.declared import Settings
from gitea_sync.state.lock import RunLock

_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Project:
    settings: Settings
    folder: Folder
    checkout: Checkout | None
    branch: str | None = None
    """The branch that a run began on and must stay on, if it is bound to one."""
    original: Path | None = None
    """For the private clone of `sync --upstream`: the user's folder, whose log has its runs."""
    left_to_job: frozenset[str] = frozenset()
    """The files that a run must not write, since a job will, and `git pull` would then refuse."""

    @staticmethod
    def of(settings: Settings) -> "Project":
        folder = Folder(settings.dir, settings.root, settings.exclude)
        return Project(settings, folder, Checkout.around(settings.dir))

    @property
    def logged_as(self) -> Path:
        """The folder that the run log knows this project's runs by."""
        return self.original or self.folder.path

    def git_would_take(self, name: str | Path) -> bool:
        """Whether a file, which need not exist, is tracked or would be by `git add --all`."""
        git, path = self.checkout, self.folder.path / name
        command = ("--no-literal-pathspecs", "check-ignore", "--", str(path))
        return bool(git and path.is_relative_to(git.root) and not git.ask(*command))

    def waiting_for_git(self) -> str | None:
        """Why nothing may be written just now, if git is in the middle of something."""
        if operation := self.checkout and self.checkout.operation():
            return f"nothing is written during a git {operation}; finish or abort it"
        if self.checkout and self.branch is not None and self.checkout.branch() != self.branch:
            return "the branch was switched during the run; the next run does the rest"
        return None


def other_worktrees(project: Project) -> Iterator[tuple[Path, Folder, list[str]]]:
    """Each one's root, bug folder and files. It may be gone, or from before there were bugs."""
    checkout, path = project.checkout, project.folder.path
    if not (checkout and path.is_relative_to(checkout.root)):
        return
    for line in checkout.ask("worktree", "list", "--porcelain").split("\n"):
        if line.startswith("worktree ") and (root := Path(line.partition(" ")[2])) != checkout.root:
            folder = Folder(root / path.relative_to(checkout.root), root)
            with suppress(SyncError):
                yield root, folder, folder.names()


def taking_turns(project: Project) -> AbstractContextManager[None]:
    """Held while a command writes bugs, and from choosing an id until its file exists.

    All worktrees of a clone share the lock. Without it, a write still never replaces what it has
    not seen.
    """
    lock = RunLock(state_folder() / f"ids-{digest(str(project.folder.path))}")
    if project.checkout:
        with suppress(GitError):
            lock = RunLock(project.checkout.clone()[0] / "gitea-sync-ids", suffix="")
    return lock.held(_PATIENCE_SECONDS, if_possible=True)
