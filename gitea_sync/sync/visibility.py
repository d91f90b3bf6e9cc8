"""Keep bugs from flowing out of a private repository into a public one, unless `allow_public`."""

import os
import re
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

from gitea_sync.core.issue import Repository
from gitea_sync.errors import Exit, SyncError
from gitea_sync.git.checkout import Checkout, GitError
from gitea_sync.git.remote import GitRemote
from gitea_sync.git.routes import Server, parse_remote
from gitea_sync.gitea.api import Api
from gitea_sync.local.project import Project
from gitea_sync.sync.options import Options

_PUSHED_TO = r"remote\.origin\.(push)?url"


class PublicError(SyncError):
    exit_code = Exit.PERSON_NEEDED


def objection(project: Project, api: Api, tracker: Repository, options: Options) -> str | None:
    """Why this run would publish what is private. Only Gitea's repositories can be told."""
    is_at_risk = (project.original or options.commit) if tracker.private else options.mode.pushes
    if project.settings.allow_public or not is_at_risk:
        return None
    homes = home_of(project, api, tracker)
    if not (repo := next((name for name in homes if homes[name] != tracker.private), None)):
        return None
    what = (
        f"the issues of the private {tracker.name} would be committed to the public {repo}"
        if tracker.private
        else f"the bug files of the private {repo} would go to the public {tracker.name}"
    )
    return f"{what}; correct `repo`, or set allow_public = true in the config"


def home_of(project: Project, api: Api, tracker: Repository) -> dict[str, bool]:
    """The repositories on Gitea that the branch goes to, each with whether it is private."""
    # The job takes the tracker's own repository wherever that is among the remotes.
    server = Server(api.client.url, tracker.name, "") if project.original else None
    if not (checkout := Checkout.around(project.logged_as) if server else project.checkout):
        return {}
    addresses = []
    with suppress(GitError):  # Git is optional.
        if remote := GitRemote.find(checkout, project.branch or checkout.branch(), server):
            addresses.append(remote.address(push=bool(tracker.private)))
            # A private copy's branch may go on tracking the public repository that it came from.
            if not (server or tracker.private):
                addresses += (url for key, url in remote.config if re.fullmatch(_PUSHED_TO, key))
    return dict(filter(None, (_home(a, checkout, api, tracker) for a in dict.fromkeys(addresses))))


def _home(url: str, checkout: Checkout, api: Api, tracker: Repository) -> tuple[str, bool] | None:
    if not (found := parse_remote(url)) or not re.fullmatch(r"[\w.-]+/[\w.-]+", found.repo):
        return None
    if (repo := found.repo).lower() == tracker.name.lower():
        return repo, bool(tracker.private)
    is_private = api.is_private(repo)
    if is_served_by_gitea(url, api, tracker):
        return repo, is_private is not False  # Only a repository that is not public is ever hidden.
    if is_private is None:
        return None
    # A server may have any number of names. The first commit tells ours from a mere namesake.
    firsts = checkout.ask("rev-list", "--max-parents=0", "HEAD").split()
    return (repo, is_private) if any(api.has_commit(repo, first) for first in firsts) else None


def is_served_by_gitea(address: str, api: Api, tracker: Repository) -> bool:
    """Its machine may also serve other repositories, on another port or to another ssh account."""
    if address.startswith(("http://", "https://")):
        remote = parse_remote(address)
        return remote is not None and remote.url in (api.client.url, tracker.url.rsplit("/", 2)[0])
    if not re.fullmatch(r"([\w+]+://[^/]+/|[^/]+:/?)[^/]+/[^/]+/?", address):
        return False  # A path on the disk, and not just an owner and a name.
    account, host = _login(tracker.ssh_url)
    hosts = {host, *(urlsplit(url).hostname for url in (api.client.url, tracker.url))}
    logins = {(account, host) for host in hosts}
    return _login(address) in logins or _resolved(*_login(address)) in logins


def _login(address: str) -> tuple[str, str]:
    """The account and the host of an ssh address."""
    remote, account = parse_remote(address), re.match(r"(?:[\w+]+://)?([^@/:]+)@", address)
    return account[1] if account else "", (remote and urlsplit(remote.url).hostname) or ""


def _resolved(account: str, alias: str) -> tuple[str, str]:
    """What the user's ssh makes of them. With `-G`, it connects to nothing."""
    command, said = ["ssh", "-G", "--", f"{account}@{alias}".removeprefix("@")], ""
    with suppress(OSError, subprocess.TimeoutExpired):
        said = os.fsdecode(
            subprocess.run(command, input=b"", capture_output=True, timeout=10).stdout
        )
    settings = dict(re.findall(r"(?m)^(user|hostname) (\S+)", said))
    return settings.get("user", account), settings.get("hostname", alias)
