"""Keep bugs from flowing to a repository that more people can read, unless `allow_public`."""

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
_REMEDY = "correct `repo`, or set allow_public = true in the config"
_WIDER = {"private": ("limited", "public"), "limited": ("public",)}
"""Whoever has signed in can read a `limited` repository."""


class PublicError(SyncError):
    exit_code = Exit.PERSON_NEEDED


def objection(project: Project, api: Api, tracker: Repository, options: Options) -> str | None:
    """Why this run would publish what is private. Only Gitea's repositories can be told."""
    if (project.original or options.commit) and (leak := against_commits(project, api, tracker)):
        return leak
    own = tracker.visibility
    if options.mode.pushes and own != "private" and not project.settings.allow_public:
        for repo, its in home_of(project, api, tracker, push=False).items():
            if own in _WIDER.get(its, ()):
                issues = f"the {own} {tracker.name}"
                return f"the bug files of the {its} {repo} would go to {issues}; {_REMEDY}"
    return None


def against_commits(project: Project, api: Api, tracker: Repository) -> str | None:
    """Why what comes from the tracker must stay out of the checkout's git."""
    if (own := tracker.visibility) != "public" and not project.settings.allow_public:
        for repo, its in home_of(project, api, tracker, push=True).items():
            if its in _WIDER.get(own, ()):
                issues = f"the {own} {tracker.name}"
                return f"the issues of {issues} would be committed to the {its} {repo}; {_REMEDY}"
    return None


def home_of(project: Project, api: Api, tracker: Repository, *, push: bool) -> dict[str, str]:
    """The visibility of each repository on Gitea that the branch comes from, or is pushed to."""
    # The job takes the tracker's own repository wherever that is among the remotes.
    server = Server(api.client.url, tracker.name, "") if project.original else None
    if not (checkout := Checkout.around(project.logged_as) if server else project.checkout):
        return {}
    addresses = []
    with suppress(GitError):  # Git is optional.
        if remote := GitRemote.find(checkout, project.branch or checkout.branch(), server):
            addresses.append(remote.address(push=push))
            # A private copy's branch may go on tracking the public repository that it came from.
            if not (server or push):
                addresses += (url for key, url in remote.config if re.fullmatch(_PUSHED_TO, key))
            elif not server:  # The user's `git push` may go to another remote, and to many URLs.
                config, key = dict(remote.config), f"branch.{remote.branch}.pushremote"
                name = config.get(key, config.get("remote.pushdefault", remote.name))
                urls = checkout.ask("remote", "get-url", "--push", "--all", "--", name)
                addresses += urls.splitlines() or [name]
    return dict(filter(None, (_home(a, checkout, api, tracker) for a in dict.fromkeys(addresses))))


def _home(url: str, checkout: Checkout, api: Api, tracker: Repository) -> tuple[str, str] | None:
    if not (found := parse_remote(url)) or not re.fullmatch(r"[\w.-]+/[\w.-]+", found.repo):
        return None
    if (repo := found.repo).lower() == tracker.name.lower():
        return repo, tracker.visibility
    visibility = api.visibility(repo)
    if is_served_by_gitea(url, api, tracker):
        return repo, visibility or "private"  # Only a repository that is not public is ever hidden.
    if visibility is None:
        return None
    # A server may have any number of names. The first commit tells ours from a mere namesake.
    firsts = checkout.ask("rev-list", "--max-parents=0", "HEAD").split()
    return (repo, visibility) if any(api.has_commit(repo, first) for first in firsts) else None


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
