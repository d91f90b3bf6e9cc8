"""A run: what planning and applying both go by, fixed once both sides have been read."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.record import digest
from gitea_sync.core.state import Mode
from gitea_sync.git.checkout import GitError
from gitea_sync.local.index import FileIndex, file_at, files_named
from gitea_sync.local.not_bugs import ignored
from gitea_sync.local.project import Project
from gitea_sync.report import Report
from gitea_sync.sync.connection import Connection
from gitea_sync.sync.mirror.issues import Mirror
from gitea_sync.sync.options import Options, Watcher
from gitea_sync.sync.standing import Standing
from gitea_sync.sync.visibility import against_commits

if TYPE_CHECKING:
    from gitea_sync.files.history import History
    from gitea_sync.local.lost_opt_outs import LostOptOuts


@dataclass
class Run:
    project: Project
    connection: Connection
    options: Options
    report: Report
    standing: Standing
    rules: Rules
    mirror: Mirror
    index: FileIndex

    def __post_init__(self) -> None:
        self.repository, self.now = self.mirror.repository, self.mirror.now
        self.notes = self.connection.store.notes.of(self.project.folder.path)

    @cached_property
    def history(self) -> "History":
        from gitea_sync.files.history import History  # An idle run loads no YAML parser.

        return History(self.project.checkout, self.project.folder.path)

    @cached_property
    def lost_opt_outs(self) -> "LostOptOuts":
        from gitea_sync.local.lost_opt_outs import LostOptOuts

        return LostOptOuts(self.project, self.history, self.private)

    @cached_property
    def private(self) -> frozenset[str]:
        """What one clone withholds, all do."""
        others = () if self.options.reveals else self.connection.store.issues.withheld()
        return self.project.settings.private.union(others)

    @cached_property
    def named(self) -> set[str]:
        """The files that the user has named to be pushed. A folder's name decides for none.

        Whoever runs `resolve` was told of a conflict or the like, and not of what is private.
        """
        settings, pushes = self.project.settings, self.report.command in (Mode.PUSH, Mode.SYNC)
        return {
            file.name
            for argument in (self.options.bugs if pushes else ())
            for file in files_named(argument, self.index, settings)
            if file_at(argument, settings) in (None, file.name)
        }

    @cached_property
    def branch(self) -> str:
        """The full name of the branch that is checked out, or the commit of a detached HEAD."""
        with suppress(GitError):
            if git := self.project.checkout:
                return f"refs/heads/{name}" if (name := git.branch()) else git.commit_at("HEAD")
        return ""

    @cached_property
    def branch_has_moved(self) -> bool:
        """Whether files may have come or gone since the issues' links were last looked at.

        It costs no request. A run that is about some bugs only leaves the others' links alone.
        """
        if self.repository.empty or self.options.bugs:
            return False
        return self.notes.links_follow.get() != self.branch_stamp or self.mirror.listed_in_full

    @cached_property
    def branch_stamp(self) -> str:
        """The private clone has just fetched the branch, so there the paths themselves tell."""
        checkout = self.project.checkout if self.project.original else None
        paths = checkout.ask("ls-tree", "-r", "--name-only", "HEAD") if checkout else ""
        return digest(paths) if paths else self.repository.pushed

    def unwanted(self, names: Iterable[str]) -> dict[str, str]:
        """The new files that the job must not add. Its commit lacks the checkout's ignore rules."""
        return ignored(self.project, [*names] if self.project.original else [], self.index.by_name)

    def exposes(self, name: str | Path) -> str | None:
        """Why Gitea's words must not enter this file, which the user's next commit would take."""
        return self.exposure if self.exposure and self.project.git_would_take(name) else None

    @cached_property
    def exposure(self) -> str | None:
        if self.options.offline or self.options.commit or self.project.original:
            return None  # A run that commits was judged as a whole.
        return against_commits(self.project, self.connection.api, self.repository)

    def must_stop(self, watcher: Watcher) -> bool:
        """Whether no further bug may be started."""
        return watcher.stop.is_set() or self.project.waiting_for_git() is not None

    def file_keeps(self, bug_id: str, problem: str) -> None:
        """Warn of a part of a bug that Gitea does not get."""
        self.report.warn(f"{bug_id}: {problem}; the file keeps it")

    def nonce(self) -> int:
        return int.from_bytes(os.urandom(6))

    def close(self) -> None:
        """Stop git, if the history has started it. It is started again if need be."""
        if history := vars(self).get("history"):
            history.close()
