"""A project: its settings, its bug folder and the git checkout around that. It needs no server."""

from dataclasses import dataclass

from gitea_sync.files.folder import Folder
from gitea_sync.git import Checkout
from gitea_sync.settings import Settings


@dataclass(frozen=True)
class Project:
    settings: Settings
    folder: Folder
    checkout: Checkout | None

    @staticmethod
    def of(settings: Settings) -> "Project":
        folder = Folder(settings.dir, settings.root, settings.exclude)
        return Project(settings, folder, Checkout.around(settings.dir))

    def waiting_for_git(self) -> str | None:
        """Why nothing may be written just now, if git is in the middle of something."""
        operation = self.checkout.operation() if self.checkout else None
        return operation and f"nothing is written during a git {operation}; finish or abort it"
