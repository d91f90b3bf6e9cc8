"""The git checkout around the bug folder. Git is optional: without it, there is no checkout."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gitea_sync.errors import SyncError
from gitea_sync.git.addresses import Remote, parse_remote

_BUSY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
# A git hook inherits these, and they would point our commands at another index or tree.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


@dataclass(frozen=True)
class Checkout:
    root: Path

    @staticmethod
    def around(path: Path) -> "Checkout | None":
        return next((Checkout(p) for p in (path, *path.parents) if (p / ".git").exists()), None)

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
        return subprocess.Popen(
            ["git", "--literal-pathspecs", "--no-optional-locks", *arguments],
            cwd=self.root,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *arguments: str, paths: Sequence[str] = ()) -> str:
        if paths:
            arguments += ("--pathspec-from-file=-", "--pathspec-file-nul")
        try:
            with self.start(*arguments) as process:
                output, errors = process.communicate(b"\0".join(map(os.fsencode, paths)))
        except OSError as error:
            raise SyncError(f"cannot run git: {error.strerror}; install it") from None
        if process.returncode:
            lines = os.fsdecode(errors or output).strip().splitlines() or ["no message"]
            reason = next((x for x in lines if x.startswith(("fatal", "error"))), lines[0])
            raise SyncError(f"git {arguments[0]} failed: {reason}")
        return os.fsdecode(output)

    def ask(self, *arguments: str) -> str:
        """The output, or "" where git is missing or has no answer."""
        try:
            return self.run(*arguments)
        except SyncError:
            return ""

    def branch(self) -> str:
        return self.ask("symbolic-ref", "--quiet", "--short", "HEAD").strip()

    def operation(self) -> str | None:
        """The merge or rebase that is under way."""
        return next((what for name, what in _BUSY.items() if (self._git_dir / name).exists()), None)

    @cached_property
    def _git_dir(self) -> Path:
        link = self.root / ".git"
        if link.is_dir():
            return link
        return self.root / link.read_text(errors="replace").removeprefix("gitdir:").strip()

    def remotes(self) -> list[Remote]:
        """`origin` first."""
        lines = self.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        lines.sort(key=lambda line: not line.startswith("remote.origin."))
        return [remote for line in lines if (remote := parse_remote(line.partition(" ")[2]))]

    def uncommitted(self, folder: Path) -> set[Path]:
        output = self.run("status", "--porcelain", "-z", "--no-renames", "-uall", "--", str(folder))
        return {self.root / entry[3:] for entry in output.split("\0") if entry}

    def commit(self, paths: Sequence[Path], message: str) -> None:
        """Commit these files alone, whatever else is staged."""
        names = [str(path) for path in paths]
        self.run("add", paths=names)
        self.run("commit", "--quiet", "--only", "--message", message, paths=names)
