"""Fetch from and push to a checkout's remote, with no prompt and no endless wait."""

import os
import re
import tempfile
import threading
from enum import Enum

from gitea_sync.errors import SyncError, UsageError
from gitea_sync.git.checkout import Checkout, end_with_children
from gitea_sync.git.routes import Config, Route, Server, names_repository, routes_to

PATIENCE_SECONDS = 60.0
"""How long git may stay silent. A large transfer takes longer, but reports its progress."""
ALLOW_PUSHES = "allow this user to push to it in the repository's branch settings"


class Failure(Enum):
    """Why a fetch or a push failed: a pattern for what git prints, and what to tell the user.

    The first pattern that matches counts, so `OTHER` takes all the rest. The order also says how
    far git got: a branch that has moved was at least reached.
    """

    MOVED = "stale info", "the branch has moved; run it again"
    NO_BRANCH = "find remote ref", "there is no such branch; push it, or correct `branch`"
    PROTECTED = "protected|hook declined", "it is protected ({reason}); " + ALLOW_PUSHES
    HOST_KEY = "host key verif", "ssh does not know the host's key; run `git fetch` once by hand"
    CREDENTIALS = (
        r"authentication failed|could not read (username|password)|permission denied|"
        r"error: 40[13]|unable to get password|repository .*not found|access denied|unauthorized",
        "no credentials were accepted; give git an ssh key or a credential helper that needs no "
        "prompt. On Gitea, a token with the scope write:repository and write access will do",
    )
    OTHER = "", "{reason}; check the network and the remote's address"
    SILENT = "", "no answer; check the network"


class RemoteError(SyncError):
    def __init__(self, message: str, failure: Failure) -> None:
        super().__init__(message)
        self.failure = failure


class GitRemote:
    """Commands name the address, not the remote, so that none of the user's refs ever moves."""

    def __init__(
        self, checkout: Checkout, name: str, branch: str, config: Config, server: Server | None
    ) -> None:
        self.name, self.branch, self.ref = name, branch, f"refs/heads/{branch}"
        self.tracking_ref = f"refs/remotes/{name}/{branch}"
        self.checkout, self.config, self.server = checkout, config, server
        self.patience = PATIENCE_SECONDS
        self.used_token = False
        """Whether the last command that worked did so with the token."""

    @staticmethod
    def find(checkout: Checkout, branch: str, server: Server | None) -> "GitRemote | None":
        """Gitea's repository before a fork of it; then the branch's own remote, then `origin`."""
        config = checkout.config()
        urls = {k[7:-4]: v for k, v in config if k.startswith("remote.") and k.endswith(".url")}
        tracked = dict(config).get(f"branch.{branch}.remote")

        def rank(name: str) -> tuple[bool, ...]:
            return not names_repository(urls[name], server), name != tracked, name != "origin"

        name = min(urls, key=rank, default=None)
        return GitRemote(checkout, name, branch, config, server) if name else None

    @staticmethod
    def require(checkout: Checkout, branch: str, server: Server | None) -> "GitRemote":
        if remote := GitRemote.find(checkout, branch, server):
            return remote
        raise UsageError(
            "--upstream needs a git remote; add one with `git remote add`, or use --commit"
        )

    def address(self, *, push: bool) -> str:
        arguments = ("remote", "get-url", *(["--push"] if push else []), "--", self.name)
        address = self.checkout.run(*arguments).rstrip("\n")
        is_path = ":" not in address.partition("/")[0]
        return str(self.checkout.root / os.path.expanduser(address)) if is_path else address

    def refs(self, *patterns: str) -> dict[str, str]:
        """The remote's refs that match, each with its commit."""
        listed = self._run(self.checkout, ["ls-remote"], patterns)
        return {name: commit for commit, name in re.findall(r"(?m)^(\w+)\t(\S+)$", listed)}

    def fetch(self, into: Checkout, *refspecs: str) -> None:
        self._run(into, ["fetch", "--progress", "--no-tags", "--prune"], refspecs)

    def push(self, source: Checkout, *refspecs: str, flag: str = "--no-force") -> None:
        self._run(source, ["push", "--progress", flag], refspecs)

    def _run(self, where: Checkout, command: list[str], refspecs: tuple[str, ...]) -> str:
        """Try each route in turn. If none works, raise the error of the one that got furthest."""
        is_push, failed = command[0] == "push", dict[Failure, str]()
        for route in routes_to(self.address(push=is_push), self.config, self.server):
            code, said = self._until_silent(where, route, *command, "--", route.address, *refspecs)
            if code == 0:
                self.used_token = route.has_token
                return said
            failed.setdefault(failure := Failure.SILENT if code is None else _failure(said), said)
            # Other credentials cannot help if the branch has moved, or if Gitea is out of reach.
            is_refusal = failure in (Failure.CREDENTIALS, Failure.PROTECTED)
            if failure is Failure.MOVED or (route.has_token and not is_refusal):
                break
        failure = min(failed, key=list(Failure).index)
        cause = str(failure.value[1]).format(reason=_reason(failed[failure]))
        verb = "push to" if is_push else "fetch"
        raise RemoteError(f"cannot {verb} {self.branch} on {self.name}: {cause}", failure)

    def _until_silent(self, where: Checkout, route: Route, *command: str) -> tuple[int | None, str]:
        """The exit code and all that git said. There is no code if it made no more progress."""
        env, code, heard = route.environment(self.config), None, 0
        with (
            tempfile.TemporaryFile() as said,  # An ssh that stays on would hold a pipe open.
            where.start(*command, env=env, start_new_session=True, stdout=said, stderr=said) as git,
        ):
            try:
                # With a timeout of its own, `Popen` polls, and sees the end up to 50 ms late.
                (waiting := threading.Thread(target=git.communicate, daemon=True)).start()
                while code is None:
                    waiting.join(self.patience)
                    code = git.returncode
                    if heard == (heard := os.fstat(said.fileno()).st_size):
                        break
            finally:
                end_with_children(git)
            said.seek(0)
            return code, os.fsdecode(said.read()).replace("\r", "\n")


def _failure(said: str) -> Failure:
    # The names of the branch and the repository may hold any of the words that we look for.
    words = re.sub(r"(?m)^(To|From) .*|\S+ +-> \S+|'[^' ]*'", "", said)
    return next(failure for failure in Failure if re.search(failure.value[0], words, re.I))


def _reason(said: str) -> str:
    """The line that names the cause, less what differs from run to run, so `--remind` knows it."""
    causes = re.findall(r"(?m)^(?:ssh|fatal|error|remote): *+(?:error:|Gitea:)?+ *(\w.*)", said)
    line = next((x for x in causes if not re.search(r"%|objects:|^Total", x)), "git failed")
    return re.sub(r"unable to access '[^']*': | after \d+ ms| [0-9a-f]{7,64}\b|[ .]+$", "", line)
