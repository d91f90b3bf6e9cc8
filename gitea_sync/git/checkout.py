"""The git checkout around the bug folder. Git is optional: without it, there is no checkout."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gitea_sync.git.addresses import Remote, parse_remote
from gitea_sync.git.process import NO_FETCHES, GitError, environment

_BUSY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
# Paths go on the command line while they fit on every system, as git before 2.25 has no other way.
_COMMAND_LINE = 24_000


@dataclass(frozen=True)
class Checkout:
    root: Path

    @staticmethod
    def around(path: Path) -> "Checkout | None":
        return next((Checkout(p) for p in (path, *path.parents) if (p / ".git").exists()), None)

    def start(
        self, *arguments: str, env: Mapping[str, str] | None = None
    ) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            ["git", "--literal-pathspecs", "--no-optional-locks", *arguments],
            cwd=self.root,
            env={**environment(), **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(
        self,
        *arguments: str,
        paths: Sequence[str] = (),
        given: bytes = b"",
        env: Mapping[str, str] | None = None,
    ) -> str:
        """The output. Raises `GitError` if git is missing or fails."""
        if sum(len(path) + 3 for path in paths) > _COMMAND_LINE:
            arguments += ("--pathspec-from-file=-", "--pathspec-file-nul")
            given = nul_separated(paths)
        elif paths:
            arguments += ("--", *paths)
        try:
            with self.start(*arguments, env=env) as process:
                output, errors = process.communicate(given)
        except OSError as error:
            raise GitError.cannot_start(error) from None
        if process.returncode:
            raise GitError.of(arguments[0], os.fsdecode(errors or output), process.returncode)
        return os.fsdecode(output)

    def ask(self, *arguments: str) -> str:
        """The output, or "" where git is missing or has no answer."""
        try:
            return self.run(*arguments)
        except GitError:
            return ""

    def branch(self) -> str:
        """The branch that is checked out, or "" for none. If git fails, that is an error."""
        try:
            # The short form would be `heads/main` as soon as a tag is called `main` too.
            return self.run("symbolic-ref", "--quiet", "HEAD").strip().removeprefix("refs/heads/")
        except GitError as error:
            if error.code == 1:
                return ""
            raise

    def is_on(self, branch: str) -> bool:
        """Cheap enough to ask before each bug: git is started only if HEAD seems to have moved."""
        with suppress(OSError):
            if (self._git_dir / "HEAD").read_bytes() == os.fsencode(f"ref: refs/heads/{branch}\n"):
                return True
        return self.branch() == branch

    def position(self) -> tuple[str, bytes]:
        """A value that changes with the branch, its last commit, or a shallow clone's depth."""
        found = self.ask(
            "rev-parse", "--git-path", "shallow", "HEAD", "--symbolic-full-name", "HEAD"
        )
        with suppress(OSError):
            return found, (self.root / found.partition("\n")[0]).read_bytes()
        return found, b""

    def commit_at(self, ref: str) -> str:
        """The commit that a full ref names, or ""."""
        return self.ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}").strip()

    def commits_lacking(self, tip: str) -> int | None:
        """How many commits lead to `tip` and not to HEAD; None if `tip` was never fetched."""
        try:
            return int(self.run("rev-list", "--count", tip, "^HEAD", "--", env=NO_FETCHES))
        except GitError:
            return None

    def operation(self) -> str | None:
        """The merge or rebase that is under way."""
        # A run asks three times for each bug, and `Path.exists` takes several times as long.
        found = (name for name in _BUSY if os.access(f"{self._git_dir}/{name}", os.F_OK))
        return _BUSY.get(next(found, ""))

    @cached_property
    def _git_dir(self) -> Path:
        link = self.root / ".git"
        if link.is_dir():
            return link
        return self.root / os.fsdecode(link.read_bytes()).removeprefix("gitdir:").strip()

    def config(self) -> list[tuple[str, str]]:
        """Every setting of git that is in force here, in the order that git reads them."""
        # `git config` itself passes over a repository that it may not read, in silence.
        self.run("rev-parse", "--git-dir")
        entries = (entry.partition("\n") for entry in self.run("config", "-lz").split("\0")[:-1])
        return [(key, value if has_value else "true") for key, has_value, value in entries]

    def remotes(self) -> list[Remote]:
        """`origin` first."""
        lines = self.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        lines.sort(key=lambda line: not line.startswith("remote.origin."))
        return [remote for line in lines if (remote := parse_remote(line.partition(" ")[2]))]

    def uncommitted(self, folder: Path) -> set[Path]:
        output = self.run("status", "--porcelain", "-z", "--no-renames", "-uall", "--", str(folder))
        return {self.root / entry[3:] for entry in output.split("\0") if entry}

    def commit(self, paths: Sequence[Path], message: str) -> int:
        """Commit these files alone, whatever else is staged. Returns how many differed."""
        names = [path.relative_to(self.root).as_posix() for path in paths]
        # Unlike `git add`, this takes a deleted file again after a commit has failed.
        self.run("update-index", "--add", "--remove", "-z", "--stdin", given=nul_separated(names))
        staged = self.run("status", "--porcelain", "-z", "--no-renames", "-uno").split("\0")
        names = sorted({entry[3:] for entry in staged}.intersection(names))
        try:
            if names:
                self.run("commit", "--quiet", "--only", "--message", message, paths=names)
        except GitError:
            # Left in the index, the files would slip into the user's next commit.
            with suppress(GitError):
                self.run("reset", "--quiet", paths=names)
            raise
        return len(names)


def nul_separated(names: Sequence[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)
