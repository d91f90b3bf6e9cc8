"""A git remote's address, the ways to reach it, and the credentials and settings of each way."""

import base64
import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from gitea_sync.redaction import hide

_NOT_IN_A_BRANCH = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|^-|(^|/)[./]|[./]$|\.lock(/|$)")
Config = list[tuple[str, str]]

# The user's settings that say how a remote is reached. The private clone has none of its own.
_CARRIED = re.compile(r"(credential|http|ssh|protocol)\.|core\.(sshcommand|gitproxy)$")
# These outrank the user's settings, so that a scheduled job runs no hook and asks nobody.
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


@dataclass(frozen=True)
class Remote:
    """The server and repository that a git remote implies."""

    url: str
    repo: str


def is_branch_name(name: str) -> bool:
    """By git's rules, so that a name is never taken for a flag or a pattern."""
    return name not in ("", "HEAD", "@") and not _NOT_IN_A_BRANCH.search(name)


def parse_remote(address: str) -> Remote | None:
    """HTTP(S), `ssh://` and `git@host:` addresses. Credentials and SSH ports are dropped."""
    address = address.strip()
    if "://" not in address:
        host, colon, path = address.partition(":")
        if not colon or "/" in host or len(host) < 2:
            return None
        address = f"ssh://{host}/{path}"
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    *sub_path, owner, name = ["", "", *filter(None, parts.path.split("/"))]
    if not parts.hostname or not owner:
        return None
    if parts.scheme in ("http", "https"):
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        url = "/".join([origin, *filter(None, sub_path)])
    else:
        url = (
            f"https://[{parts.hostname}]" if ":" in parts.hostname else f"https://{parts.hostname}"
        )
    return Remote(url, f"{owner}/{name.removesuffix('.git')}")


@dataclass(frozen=True)
class Server(Remote):
    """Gitea, and the token that it may be sent."""

    token: str = field(repr=False)


@dataclass(frozen=True)
class Route:
    """One way to the remote: an address without credentials, and the settings that go with it."""

    address: str
    config: Config = field(repr=False)
    has_token: bool = False

    def environment(self, user_config: Config) -> dict[str, str]:
        """The variables with which git takes this route.

        The route's settings may hold the token, so they travel in the environment: no file holds
        them, and `ps` does not show them.
        """
        # Git reads the user's global headers by itself too, and an empty value clears those.
        cleared = [(key, "") for key, _ in user_config if key.endswith(".extraheader")]
        config = [*cleared, *self.config, *_FIXED.items()]
        if self.has_token and urlsplit(self.address).hostname in _LOOPBACK:
            config.append((f"http.{self.address}.proxy", ""))  # As for our own requests.
        quoted = ("'" + f"{key}={value}".replace("'", r"'\''") + "'" for key, value in config)
        env = {"GIT_CONFIG_PARAMETERS": " ".join(quoted), "LC_ALL": "C"}
        keys = {key.rpartition(".")[2] for key, _ in self.config}
        if "sshcommand" not in keys and not {"GIT_SSH", "GIT_SSH_COMMAND"} & os.environ.keys():
            env["GIT_SSH_COMMAND"] = _SSH
        # Git does not read the variables that name the certificates for our own requests.
        for ours, gits in (("SSL_CERT_FILE", "CAINFO"), ("SSL_CERT_DIR", "CAPATH")):
            if (path := os.getenv(ours)) and f"ssl{gits.lower()}" not in keys:
                env[f"GIT_SSL_{gits}"] = os.getenv(f"GIT_SSL_{gits}", path)
        return env


def routes_to(address: str, user_config: Config, server: Server | None) -> list[Route]:
    """The routes to try for a remote's address, in order.

    The user's own credentials are always one of them. The token is another only where the remote
    is on Gitea, and it is sent to Gitea's configured address alone.
    """
    config = [(key, value) for key, value in user_config if _CARRIED.match(key)]
    own = _own_route(address, config)
    if server and own.address.startswith(("http://", "https://")):
        # The same scheme, host, port and sub-path, and no `..` that could lead elsewhere.
        if re.fullmatch(rf"{re.escape(server.url)}(/(?!\.\./)[\w.-]+){{2}}/?", own.address, re.I):
            return [_token_route(own.address, config, server.token), own]
    elif server and names_repository(address, server):
        # Cron has no ssh agent, but Gitea serves the same repository over HTTP.
        return [own, _token_route(f"{server.url}/{server.repo}.git", config, server.token)]
    return [own]


def names_repository(address: str, server: Server | None) -> bool:
    """Whether a remote's address has Gitea's host and the synced repository, by any protocol."""
    remote = parse_remote(address)
    return bool(
        server
        and remote
        and remote.repo.lower() == server.repo.lower()
        and urlsplit(remote.url).hostname == urlsplit(server.url).hostname
    )


def _own_route(address: str, config: Config) -> Route:
    """The route with the user's own credentials.

    A password in the address may be the token, so it is moved off the command line too.
    """
    found = re.fullmatch(r"(https?://)([^/]*)@(.*)", address)
    if not found:
        return Route(address, config)
    address, (user, colon, password) = found[1] + found[3], found[2].partition(":")
    if not colon:
        return Route(address, [*config, ("credential.username", unquote(user))])
    return Route(address, _authorised(address, config, unquote(user), unquote(password)))


def _token_route(address: str, config: Config, token: str) -> Route:
    # A redirect could take the header to another host, and a helper could bring other credentials.
    more = [(f"http.{address}.followRedirects", "false"), ("credential.helper", "")]
    return Route(address, _authorised(address, config, "gitea-sync", token) + more, True)


def _authorised(address: str, config: Config, user: str, password: str) -> Config:
    """`config` with an Authorization header for this address alone, in place of any other.

    With a credential helper, git would first send a request without it, and be refused.
    """
    secret = base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
    hide(secret)
    others = [
        (key, value)
        for key, value in config
        if not (key.endswith(".extraheader") and value.lower().startswith("authorization:"))
    ]
    return [*others, (f"http.{address}.extraHeader", f"Authorization: Basic {secret}")]
