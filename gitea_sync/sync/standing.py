"""How a checkout stands to its remote: whether it is behind, and whether a job writes the branch.

A job that has had nothing to commit leaves no trace on the branch. So it keeps one ref on the
remote, its *sign*, whose name ends in how and when its last run went. Every clone can ask for that.
"""

import os
import re
import shlex
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from gitea_sync.errors import SyncError
from gitea_sync.git.checkout import NO_FETCHES
from gitea_sync.git.remote import GitRemote, RemoteError
from gitea_sync.git.routes import Server
from gitea_sync.local.last_run import asked
from gitea_sync.local.project import Project
from gitea_sync.report import counted
from gitea_sync.settings.credentials import find_token
from gitea_sync.settings.declared import Settings
from gitea_sync.state.notes import Notes

SUBJECT_START = "Sync bugs with Gitea: "
_PATIENCE_SECONDS = 5.0
_RECENT_COMMITS = 50
_OVERDUE_SECONDS = 65 * 60
"""A job that runs at least once an hour never has so old a sign."""


class Job(StrEnum):
    OK = "ok"
    WAITING = "waiting"
    FAILING = "failing"
    UNKNOWN = "unknown"
    """The remote was not reached, but the branch has a job's commits."""


@dataclass(frozen=True)
class Standing:
    branch: str = ""
    """The one that Gitea shows, or else the one that is checked out."""
    job: Job | None = None
    silent_since: int | None = None
    """When the job was last heard of, if that is too long ago."""
    pull: str = "`git pull`"
    """What to run so that git brings the job's commits, and does not refuse."""
    behind: str = ""
    """A sentence with the remedy, if the remote has commits that the checkout lacks."""
    retire: str = ""
    """The command that takes the job's sign away."""


def server_of(settings: Settings) -> Server | None:
    token = find_token(settings)
    return Server(settings.url, settings.repo, token.secret) if token else None


def signs(settings: Settings, branch: str) -> str:
    """What the sign's name starts with. Git allows no dot in some places of a name."""
    return f"refs/gitea-sync/{settings.repo.lower().replace('.', '_')}/{branch}/"


def newest_sign(refs: Iterable[str]) -> tuple[int, Job | None]:
    """When it was left, and what it says. Two jobs may each have left one."""
    found = (re.search(r"/(ok|waiting|failing)-(\d{1,11})$", ref) for ref in refs)
    return max(((int(x[2]), Job(x[1])) for x in found if x), default=(0, None))


def standing_of(project: Project, branch: str | None = None, *, offline: bool = False) -> Standing:
    """This costs one request. If the remote does not answer at once, git's last fetch has to do."""
    checkout, settings = project.checkout, project.settings
    with suppress(SyncError):
        if checkout is None or not checkout.ask("for-each-ref", "--count=1", "refs/remotes"):
            return Standing()
        current = checkout.branch()
        branch = (settings.branch if branch is None else branch) or current
        remote = GitRemote.find(checkout, branch, None if offline else server_of(settings))
        if not (branch and remote):
            return Standing()
        head, remote.patience = f"refs/heads/{current}", _PATIENCE_SECONDS
        with suppress(RemoteError):
            if not offline:
                refs = remote.refs(head, f"{signs(settings, branch)}*")
                tip, (heard, job) = refs.pop(head, ""), newest_sign(refs)
                if job in (None, Job.OK):  # Then no job holds any bug.
                    asked(settings, lambda state: Notes(state).held(None).set({}))
                silent = heard if job and heard < time.time() - _OVERDUE_SECONDS else None
                retire = shlex.join(["git", "push", remote.name, *(f":{ref}" for ref in refs)])
                standing = Standing(branch, job, silent, retire=retire if job else "")
                return _with_advice(standing, project, remote, current, tip)
        recent = ("rev-list", f"--max-count={_RECENT_COMMITS}", "--format=%s", remote.tracking_ref)
        has_job = f"\n{SUBJECT_START}" in checkout.ask(*recent, "--", str(project.folder.path))
        tip = checkout.commit_at(f"refs/remotes/{remote.name}/{current}")
        standing = Standing(branch, Job.UNKNOWN if has_job else None)
        return _with_advice(standing, project, remote, current, tip)
    return Standing()


def has_own_edits(project: Project, branch: str) -> bool:
    """Whether the bug folder has anything that the remote's branch has never had."""
    checkout, folder = project.checkout, project.folder.path
    assert checkout is not None
    unpushed = ("rev-list", "-1", "HEAD", "--not", f"--remotes=*/{branch}", "--", str(folder))
    return bool(checkout.uncommitted(folder) or checkout.ask(*unpushed))


def _with_advice(
    standing: Standing, project: Project, remote: GitRemote, branch: str, tip: str
) -> Standing:
    """`tip` is the remote's, of the `branch` that is checked out."""
    checkout, config = remote.checkout, dict(remote.config)
    # There is no count if the tip has not been fetched.
    count = checkout.call("rev-list", "--count", f"HEAD..{tip}", env=NO_FETCHES).output.strip()
    if not tip or (count == b"0" and not standing.job):
        return standing
    inner = os.path.relpath(checkout.root, project.settings.root)  # It may be a submodule.
    pull = ["git", "pull"] if inner == "." else ["git", "-C", inner, "pull"]
    name = f"{remote.name}/{branch}"
    # The remote may have files of the same names, and git would not overwrite these.
    untracked = checkout.ask("ls-files", "-o", "--exclude-standard", str(project.folder.path))
    # Git refuses a plain pull into a branch with commits of its own, unless it was told how.
    if untracked or not checkout.descends(f"refs/remotes/{name}", ancestor="HEAD"):
        is_told = {"pull.rebase", f"branch.{branch}.rebase"} & config.keys()
        pull += [] if is_told else ["--no-rebase"]
        pull += ["--ff"] if config.get("pull.ff") == "only" else []
    if checkout.ask("status", "--porcelain", "-uno"):
        pull.append("--autostash")
    if config.get(f"branch.{branch}.remote") != remote.name:
        pull += [remote.name, branch]
    standing = replace(standing, pull=f"`{shlex.join(pull)}`")
    if count == b"0":
        return standing
    remedy = f"run {standing.pull} first"
    if operation := checkout.operation():
        remedy = f"finish the git {operation} first"
    elif untracked:
        remedy = f"commit the new files in {project.folder.shown()}, and then run {standing.pull}"
    by = f" by {counted(int(count), 'commit')}" if count else ""
    return replace(standing, behind=f"this checkout is behind {name}{by}; {remedy}")
