"""The git checkout around the bug folder, and the one place that starts git.

Git is optional: without it, there is no checkout.
"""

import os
import signal
import subprocess
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from gitea_sync.errors import SyncError
from gitea_sync.git.routes import Remote, parse_remote

# A git hook inherits these, and they would point our commands at another index or tree.
_HOOK_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
)
# Git refuses to start with one of these beside our `--literal-pathspecs`.
_PATHSPEC_VARIABLES = ("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
# These would make git print the headers of its requests, and so the token.
_TRACE_VARIABLES = ("GIT_TRACE", "GIT_CURL_VERBOSE")
_UNOBTRUSIVE = {
    # Even `git status` would lock the index for a moment, and be in the way of the user's git.
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
NO_FETCHES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
"""Keeps a partial clone from asking its remote for what it lacks. Older versions of git do not
know the first variable, but cannot fetch with no protocol either."""

Process: TypeAlias = "subprocess.Popen[bytes]"
_BUSY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
SUBMODULE = "160000"
"""The mode that git gives one in a tree."""
AUTHOR = {"GIT_AUTHOR_NAME": "gitea-sync", "GIT_AUTHOR_EMAIL": "gitea-sync@noreply.invalid"}
"""A run's commits are not a person's work, and should not count as theirs."""


class Done(NamedTuple):
    """A git that has ended."""

    code: int
    output: bytes
    errors: str


class GitError(SyncError):
    """Git could not be started, or failed."""

    @staticmethod
    def of(command: str, output: str) -> "GitError":
        lines = [line.strip() for line in output.strip().splitlines()] or ["no message"]
        reason = next((x for x in lines if x.startswith(("fatal", "error"))), lines[0])
        if trust := next((x for x in lines if "--add safe.directory" in x), None):
            reason += f"; run the job as the folder's owner, or run `{trust}`"
        return GitError(f"git {command} failed: {reason}")


def end_with_children(process: Process) -> None:
    """End a git that has a session of its own, and any ssh, helper or fetch that it has started."""
    if process.poll() is None:
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGTERM)
            else:
                process.terminate()  # Windows has no process groups.


@dataclass
class Checkout:
    root: Path
    env: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Variables for every git that is started here."""
    _answers: dict[str, tuple[object, str]] = field(default_factory=dict, compare=False)

    @staticmethod
    def around(path: Path) -> "Checkout | None":
        return next((Checkout(p) for p in (path, *path.parents) if (p / ".git").exists()), None)

    def start(self, *arguments: str, env: Mapping[str, str] | None = None, **how: Any) -> Process:
        """`how` goes to `Popen`. In a new session, not even ssh has a terminal to ask on."""
        dropped = (*_HOOK_VARIABLES, *_PATHSPEC_VARIABLES, *_TRACE_VARIABLES)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        how = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | how
        try:
            return subprocess.Popen(
                ["git", "--literal-pathspecs", *arguments],
                cwd=self.root,
                env={**kept, **_UNOBTRUSIVE, **self.env, **(env or {})},
                **how,
            )
        except OSError as error:
            raise GitError(
                f"cannot run git: {error.strerror}; install it, or add its folder to the PATH of "
                "this job, as `gitea-sync schedule` does"
            ) from None

    def call(
        self, *arguments: str, given: bytes = b"", env: Mapping[str, str] | None = None
    ) -> Done:
        """Run git to its end, whatever its exit code. Raises `GitError` if git is missing."""
        with self.start(*arguments, env=env) as process:
            output, errors = process.communicate(given)
        return Done(process.returncode, output, os.fsdecode(errors))

    def run(self, *arguments: str, given: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """The output. Raises `GitError` if git is missing or fails."""
        code, output, errors = self.call(*arguments, given=given, env=env)
        if code:
            raise GitError.of(arguments[0], errors or os.fsdecode(output))
        return os.fsdecode(output)

    def ask(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        """The output when git is fed these lines, or "" where it is missing or has no answer."""
        try:
            return self.run(*arguments, given=os.fsencode("".join(f"{x}\n" for x in lines)))
        except GitError:
            return ""

    def branch(self) -> str:
        """The branch that is checked out, or "" for none. If git fails, that is an error."""
        return self._until_head_changes(self._branch)

    def _branch(self) -> str:
        # The short form would be `heads/main` as soon as a tag is called `main` too.
        code, output, errors = self.call("symbolic-ref", "--quiet", "HEAD")
        if code not in (0, 1):
            raise GitError.of("symbolic-ref", errors)
        return os.fsdecode(output).strip().removeprefix("refs/heads/")

    def operation(self) -> str | None:
        """The merge or rebase that is under way. Cheap enough to ask before each bug."""
        return _BUSY.get(self._until_head_changes(self._busy_with))

    def _busy_with(self) -> str:
        # Some of these are refs, which may be in a reftable. Git has no command for the others.
        in_table = (self.git_dir / "reftable").exists()
        said = self.ask("cat-file", "--batch-check", lines=_BUSY).splitlines() if in_table else []
        refs = {name for name, line in zip(_BUSY, said, strict=False) if " commit " in line}
        return next((name for name in _BUSY if name in refs or (self.git_dir / name).exists()), "")

    def _until_head_changes(self, ask: Callable[[], str]) -> str:
        """Git is asked again only if HEAD points elsewhere, or an operation has begun or ended."""
        signs: list[object] = []
        with suppress(OSError):
            signs += [os.listdir(self.git_dir), (self.git_dir / "HEAD").read_bytes()]
            signs += os.listdir(self.git_dir / "reftable")
        if (known := self._answers.get(ask.__name__)) is None or known[0] != signs:
            known = self._answers[ask.__name__] = signs, ask()
        return known[1]

    @cached_property
    def git_dir(self) -> Path:
        """This worktree's own."""
        said = "" if os.path.isfile(self.root / ".git/HEAD") else self.ask("rev-parse", "--git-dir")
        return self.root / (said.removesuffix("\n") or ".git")

    def clone(self) -> tuple[Path, bool]:
        """The folder that all worktrees share, and whether the clone is shallow."""
        found = self.run("rev-parse", "--is-shallow-repository", "--git-common-dir")
        shallow, _, shared = found.strip().partition("\n")
        return (self.root / shared).resolve(), shallow == "true"

    def commit_at(self, ref: str) -> str:
        """The commit that a full ref names, or ""."""
        return self.ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}").strip()

    def descends(self, commit: str, *, ancestor: str) -> bool:
        """Whether `commit` is `ancestor` or has it in its history. False if either is not here."""
        with suppress(GitError):
            self.run("merge-base", "--is-ancestor", ancestor, commit, env=NO_FETCHES)
            return True
        return False

    def attribute(self, name: str, path: Path) -> str:
        """What .gitattributes says of a path, which need not exist."""
        return self.run("check-attr", "-z", name, "--", str(path)).split("\0")[2]

    def config(self) -> list[tuple[str, str]]:
        """Every setting of git that is in force here, in the order that git reads them."""
        if "core.repositoryformatversion\n" not in (listed := self.run("config", "-lz")):
            # `git config` itself passes over a repository that it may not read, in silence.
            self.run("rev-parse", "--git-dir")
        entries = (entry.partition("\n") for entry in listed.split("\0")[:-1])
        return [(key, value if has_value else "true") for key, has_value, value in entries]

    def remotes(self) -> list[Remote]:
        """`origin` first."""
        lines = self.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        lines.sort(key=lambda line: not line.startswith("remote.origin."))
        return [remote for line in lines if (remote := parse_remote(line.partition(" ")[2]))]

    def unmerged(self) -> dict[Path, dict[str, str]]:
        """The files that git has left in conflict, each with its blobs by their stage in the index.

        There need be no operation under way: `git stash pop` leaves such files too.
        """
        files: dict[Path, dict[str, str]] = {}
        for entry in filter(None, self.ask("ls-files", "--unmerged", "-z").split("\0")):
            details, _, name = entry.partition("\t")
            _, blob, stage = details.split()
            files.setdefault(self.root / name, {})[stage] = blob
        return files

    def uncommitted(self, folder: Path) -> set[Path]:
        output = self.run("status", "--porcelain", "-z", "--no-renames", "-uall", "--", str(folder))
        return {self.root / entry[3:] for entry in output.split("\0") if entry}

    def commit(self, paths: Iterable[Path], message: str) -> None:
        """Commit these files alone, whatever else is staged."""
        # There may be more names than a command line holds.
        only, names = ("--pathspec-from-file=-", "--pathspec-file-nul"), self.stage(paths)
        try:
            self.run("commit", "--quiet", "--only", "-m", message, *only, given=names, env=AUTHOR)
        except GitError:
            # Left in the index, the files would slip into the user's next commit.
            self.call("reset", "--quiet", *only, given=names)
            raise

    def stage(self, paths: Iterable[Path]) -> bytes:
        """Put these files into the index as they are. Returns their names, as git reads a list."""
        names = os.fsencode("".join(f"{p.relative_to(self.root).as_posix()}\0" for p in paths))
        # Unlike `git add`, this takes a deleted file again after a commit has failed.
        self.run("update-index", "--add", "--remove", "-z", "--stdin", given=names)
        return names
