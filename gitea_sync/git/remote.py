"""Fetch from and push to a checkout's remote, with no prompt and no endless wait."""

import base64
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitea_sync.errors import SyncError, UsageError
from gitea_sync.git.addresses import parse_remote
from gitea_sync.git.checkout import Checkout
from gitea_sync.git.process import environment
from gitea_sync.git.watchdog import run_until_silent
from gitea_sync.redaction import hide

PATIENCE_SECONDS = 60.0
"""How long git may stay silent. A large transfer takes longer, but reports its progress."""

Config = list[tuple[str, str]]

# The user's settings that say how a remote is reached. The private clone has none of its own.
_CARRIED = re.compile(r"(credential|http|ssh|protocol)\.|core\.(sshcommand|gitproxy)$")
_FIXED = {
    "core.hooksPath": os.devnull,
    "credential.interactive": "false",
    "fetch.recurseSubmodules": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    # These end a stalled transfer even if we have been killed in the meantime.
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
    # The first protocol tells the tip in one request, where the second needs two.
    "protocol.version": "0",
    "push.followTags": "false",
    "push.gpgSign": "false",
    "push.negotiate": "false",
    "push.recurseSubmodules": "no",
}
_SSH = "ssh -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=15"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Failure(Enum):
    """Each is known by what git prints, and they are tried in this order."""

    MOVED = r"stale info|fetch first|non-fast-forward|cannot lock ref|failed to update ref"
    NO_BRANCH = r"couldn't find remote ref"
    PROTECTED = r"protected|hook declined|\[remote rejected\]"
    HOST_KEY = r"host key verification failed"
    CREDENTIALS = (
        r"authentication failed|could not read (username|password)|permission denied|"
        r"error: 40[13]|unable to get password|repository .*not found|access denied|unauthorized"
    )
    OTHER = r""
    SILENT = r"(?#git was ended before it said why)"


class RemoteError(SyncError):
    def __init__(self, message: str, failure: Failure) -> None:
        super().__init__(message)
        self.failure = failure


@dataclass(frozen=True)
class Server:
    """Gitea, and the token that it may be sent."""

    url: str
    repo: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class _Route:
    """One way to the remote: an address without credentials, and the settings that go with it."""

    address: str
    config: Config = field(repr=False)
    has_token: bool = False


class GitRemote:
    """Commands name the address, not the remote, so that none of the user's refs ever moves."""

    def __init__(
        self, checkout: Checkout, name: str, branch: str, config: Config, server: Server | None
    ) -> None:
        self.name, self.branch, self.ref = name, branch, f"refs/heads/{branch}"
        self.tracking_ref = f"refs/remotes/{name}/{branch}"
        self.checkout, self.config, self._server = checkout, config, server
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
            return not _names_repository(urls[name], server), name != tracked, name != "origin"

        name = min(urls, key=rank, default=None)
        return GitRemote(checkout, name, branch, config, server) if name else None

    @staticmethod
    def require(checkout: Checkout, branch: str, server: Server | None) -> "GitRemote":
        if remote := GitRemote.find(checkout, branch, server):
            return remote
        raise UsageError(
            "--upstream needs a git remote; add one with `git remote add`, or use --commit"
        )

    def is_giteas(self) -> bool:
        """Whether this is the very repository whose issues are synced."""
        return _names_repository(self._address(push=True), self._server)

    def tip(self) -> str:
        """The branch's commit on the remote, or "" if there is no such branch."""
        lines = self._run(self.checkout.root, ["ls-remote"], self.ref).splitlines()
        return next((line.split()[0] for line in lines if line.endswith(f"\t{self.ref}")), "")

    def fetch(self, into: Path, ref: str) -> None:
        """Make `ref` the branch's tip, in the repository whose work tree is `into`."""
        self._run(into, ["fetch", "--progress", "--no-tags"], f"+{self.ref}:{ref}")

    def push(self, source: Path, commit: str, parent: str) -> None:
        """Add a commit to the branch, provided that the branch still ends in its parent.

        This never replaces a commit. The lease makes it stricter than a plain push, which would
        bring back the commits that someone has just removed from the end of the branch.
        """
        lease = f"--force-with-lease={self.ref}:{parent}"
        self._run(source, ["push", "--progress", lease], f"{commit}:{self.ref}")

    def rehearse_push(self) -> None:
        """Raises unless the remote takes our credentials for a push. Nothing is sent."""
        self._run(self.checkout.root, ["push", "--dry-run"], "HEAD:refs/heads/gitea-sync-trial")

    def protected_error(self, cause: str = "it is protected") -> RemoteError:
        remedy = "allow this user to push to it in the repository's branch settings"
        return self._error("push", cause, remedy, Failure.PROTECTED)

    def _run(self, root: Path, command: list[str], refspec: str) -> str:
        """Try each route. The error is that of the one that got furthest."""
        errors = []
        for route in self._routes(push=command[0] == "push"):
            arguments = [*command, "--", route.address, refspec]
            code, output, said = run_until_silent(
                root, arguments, self._env(root, route), self.patience
            )
            if code == 0:
                self.used_token = route.has_token
                return output
            errors.append(self._explained(command[0], code, said))
            is_refusal = errors[-1].failure in (Failure.CREDENTIALS, Failure.PROTECTED)
            if errors[-1].failure is Failure.MOVED or (route.has_token and not is_refusal):
                break
        raise min(errors, key=lambda error: list(Failure).index(error.failure))

    def _address(self, *, push: bool) -> str:
        arguments = ("remote", "get-url", *(["--push"] if push else []), "--", self.name)
        address = self.checkout.run(*arguments).rstrip("\n")
        is_path = ":" not in address.partition("/")[0]
        return str(self.checkout.root / os.path.expanduser(address)) if is_path else address

    def _routes(self, *, push: bool) -> list[_Route]:
        """The token goes to Gitea's own address alone, whatever the remote is."""
        address, server = self._address(push=push), self._server
        config = [(key, value) for key, value in self.config if _CARRIED.match(key)]
        own = _own_route(address, config)
        if server and own.address.startswith(("http://", "https://")):
            if _is_below(own.address, server.url):
                return [_token_route(own.address, config, server.token), own]
        elif server and _names_repository(address, server):
            # Cron has no ssh agent, but Gitea serves the same repository over HTTP.
            return [own, _token_route(f"{server.url}/{server.repo}.git", config, server.token)]
        return [own]

    def _env(self, root: Path, route: _Route) -> dict[str, str]:
        """Settings travel in the environment: no file holds them, and `ps` does not show them."""
        # Git reads the user's global headers by itself too, and an empty value clears those.
        cleared = [(key, "") for key, _ in self.config if key.endswith(".extraheader")]
        config = [*cleared, *route.config, *_FIXED.items()]
        if route.has_token and urlsplit(route.address).hostname in _LOOPBACK:
            config.append((f"http.{route.address}.proxy", ""))
        quoted = ("'" + f"{key}={value}".replace("'", r"'\''") + "'" for key, value in config)
        env = {
            name: value
            for name, value in environment().items()
            if not name.startswith(("GIT_TRACE", "GIT_CURL_VERBOSE", "SSH_ASKPASS"))
        }
        env |= {"GIT_CONFIG_PARAMETERS": " ".join(quoted), "LC_ALL": "C"}
        env |= {"SSH_ASKPASS_REQUIRE": "never", "SSH_ASKPASS": "false"}
        if root != self.checkout.root:
            env |= {"GIT_DIR": str(root / ".git")}
        keys = {key.rpartition(".")[2] for key, _ in route.config}
        if "sshcommand" not in keys and "GIT_SSH" not in env:
            env.setdefault("GIT_SSH_COMMAND", _SSH)
        # Git does not read the variables that name the certificates for our own requests.
        for ours, gits in (("SSL_CERT_FILE", "CAINFO"), ("SSL_CERT_DIR", "CAPATH")):
            if env.get(ours) and f"ssl{gits.lower()}" not in keys:
                env.setdefault(f"GIT_SSL_{gits}", env[ours])
        return env

    def _explained(self, command: str, code: int | None, said: str) -> RemoteError:
        """One line that stays the same from run to run, so that `--remind` knows it again."""
        if code is None:
            cause = f"no answer for {self.patience:.0f} seconds"
            return self._error(command, cause, "check the network", Failure.SILENT)
        # The names of the branch and the repository may hold any of the words that we look for.
        words = re.sub(r"(?m)^(To|From) .*|\S+ +-> \S+|'[^' ]*'", "", said)
        failure = next(f for f in Failure if re.search(f.value, words, re.IGNORECASE))
        if failure is Failure.PROTECTED:
            lines = re.findall(r"(?m)^remote: *(?:error:|Gitea:)? *(\w.*?)[\s.]*$", said)
            reason = next((line for line in lines if "%" not in line), "a hook declined it")
            reason = re.sub(r"\b[0-9a-f]{7,64}\b", "the commit", reason)
            return self.protected_error(f"it is protected ({reason})")
        cause, remedy = {
            Failure.MOVED: ("the branch has moved", "run it again"),
            Failure.NO_BRANCH: ("there is no such branch", "push it, or correct `branch`"),
            Failure.HOST_KEY: ("ssh does not know the host's key", "run `git fetch` once by hand"),
            Failure.CREDENTIALS: ("no credentials were accepted", self._credentials(command)),
            Failure.OTHER: (_reason(said), "check the network and the remote's address"),
        }[failure]
        return self._error(command, cause, remedy, failure)

    def _credentials(self, command: str) -> str:
        own = "give git an ssh key or a credential helper that needs no prompt"
        if any(route.has_token for route in self._routes(push=command == "push")):
            return f"give the token the scope write:repository and its user write access, or {own}"
        return own

    def _error(self, command: str, cause: str, remedy: str, failure: Failure) -> RemoteError:
        verb = "push to" if command == "push" else "fetch"
        message = f"cannot {verb} {self.branch} on {self.name}: {cause}; {remedy}"
        return RemoteError(message, failure)


def _names_repository(address: str, server: Server | None) -> bool:
    remote = parse_remote(address)
    return bool(
        server
        and remote
        and remote.repo.lower() == server.repo.lower()
        and urlsplit(remote.url).hostname == urlsplit(server.url).hostname
    )


def _is_below(address: str, url: str) -> bool:
    """Whether `address` is a repository of this server: same scheme, host, port and sub-path."""

    def root(text: str) -> tuple[object, ...]:
        parts = urlsplit(text)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        return parts.scheme, parts.hostname, port, parts.path

    with suppress(ValueError):
        remote = parse_remote(address)
        return (
            remote is not None
            and ".." not in remote.repo.split("/")
            and root(remote.url) == root(url)
        )
    return False


def _own_route(address: str, config: Config) -> _Route:
    """A password in the address may be the token, so it is kept off the command line too."""
    found = re.fullmatch(r"(https?://)([^/]*)@(.*)", address)
    if not found:
        return _Route(address, config)
    address, (user, colon, password) = found[1] + found[3], found[2].partition(":")
    if not colon:
        return _Route(address, [*config, ("credential.username", unquote(user))])
    return _Route(address, _authorised(address, config, unquote(user), unquote(password)))


def _token_route(address: str, config: Config, token: str) -> _Route:
    # A redirect could take the header to another host, and a helper could bring other credentials.
    more = [(f"http.{address}.followRedirects", "false"), ("credential.helper", "")]
    return _Route(address, _authorised(address, config, "gitea-sync", token) + more, True)


def _authorised(address: str, config: Config, user: str, password: str) -> Config:
    """A header for this address alone. It spares the first request, which a helper would need."""
    secret = base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
    hide(secret)
    others = [
        (key, value)
        for key, value in config
        if not (key.endswith(".extraheader") and value.lower().startswith("authorization:"))
    ]
    return [*others, (f"http.{address}.extraHeader", f"Authorization: Basic {secret}")]


def _reason(said: str) -> str:
    lines = [line.strip() for line in said.splitlines() if line.strip()] or ["no message"]
    line = next((x for x in lines if x.startswith(("ssh:", "fatal:", "error:"))), lines[-1])
    return re.sub(r"^(fatal|error): |unable to access '[^']*': | after \d+ ms", "", line).rstrip(
        "."
    )
