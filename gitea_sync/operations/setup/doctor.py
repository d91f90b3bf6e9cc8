"""`doctor`: test each link in turn, and name the remedy for what fails."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NotRequired, TypedDict
from urllib.parse import quote

from gitea_sync.core.issue import Repository
from gitea_sync.core.times import moment
from gitea_sync.errors import SyncError
from gitea_sync.files import atomic
from gitea_sync.git.checkout import Checkout
from gitea_sync.git.remote import ALLOW_PUSHES, GitRemote
from gitea_sync.git.routes import names_repository
from gitea_sync.local.merging import driver_setup
from gitea_sync.local.project import Project
from gitea_sync.local.tracker.bugs import Tracker
from gitea_sync.operations.inputs import Sources
from gitea_sync.operations.looking import troubles
from gitea_sync.operations.workspace import Workspace
from gitea_sync.report import Report, Result
from gitea_sync.settings.credentials import SCOPES, require_token
from gitea_sync.settings.declared import Settings
from gitea_sync.sync.options import Options
from gitea_sync.sync.standing import Standing, server_of, standing_of
from gitea_sync.sync.upstream.branch import clone_path
from gitea_sync.sync.visibility import objection

_PATIENCE_SECONDS = 20.0


class _AdviceError(SyncError):
    """Something is amiss, but syncing works. It does not change the exit code."""


class Check(TypedDict):
    name: str
    ok: bool
    message: str
    warning: NotRequired[bool]


def doctor(sources: Sources, *, upstream: bool = False) -> Result[list[Check]]:
    """The error is that of the first check that fails."""
    result = Result("doctor", value=(checks := list[Check]()), key="checks")

    def passes(name: str, test: Callable[[], object], found: str = "", vital: bool = True) -> bool:
        """A test raises, or else says what it `found`. One that is not `vital` can only warn."""
        try:
            answer = test()
            checks.append(Check(name=name, ok=True, message=found or str(answer)))
        except SyncError as error:
            checks.append(Check(name=name, ok=False, message=str(error)))
            if isinstance(error, _AdviceError) or not vital:
                checks[-1].update({"ok": True, "warning": True})
            elif not result.error:
                result.error = SyncError(f"{name}: {error}")
                result.error.exit_code = error.exit_code
        return checks[-1]["ok"]

    if not passes("config", lambda: _config(sources.settings())):
        return result
    with Workspace(settings := sources.settings()) as gitea:
        project, standing = gitea.project, Standing()
        repository = cache(lambda: gitea.look_up()[0])
        tls = "with a trusted certificate" if settings.url.startswith("https") else "without TLS"
        reached, may_write = f"{settings.url}, {tls}", "the token's user can write issues"
        is_connected = (
            passes("token", lambda: f"from {require_token(settings).source}")
            and passes("connection", lambda: gitea.api.client.send("GET", "/version"), reached)
            and passes("version", lambda: _version(gitea.api.version()))
            and passes("repository", lambda: repository().name)
            and passes("scopes", gitea.api.require_write_scope, SCOPES)
            and passes("access", lambda: gitea.require_write_access(repository()), may_write)
        )
        passes("folder", lambda: _folder(project))
        checkout = project.checkout
        if passes("git", lambda: _git(checkout, upstream=upstream)) and checkout:
            standing = standing_of(project)
            passes("branch", lambda: _branch(checkout, settings.branch))
            passes("driver", lambda: driver_setup.diagnose(project), vital=False)
            passes("checkout", lambda: _checkout(standing))
            if is_connected:
                branch = settings.branch or checkout.branch()
                # A push that would fail is a fault only where `sync --upstream` is in use.
                in_use = upstream or clone_path(project, branch).exists()
                passes("push", lambda: _push(gitea, repository(), branch, in_use), vital=in_use)
        if passes("state", lambda: gitea.store.verify(), str(gitea.state_path)):
            passes("last run", lambda: _last_run(gitea, standing, is_connected=is_connected))
    return result


def _config(settings: Settings) -> str:
    settings.require_server()
    return str(settings.file or "no file; from flags, the environment or the git remote")


def _version(version: str) -> str:
    return version if version.startswith("1.25") else f"{version}; only Gitea 1.25 is tested"


def _folder(project: Project) -> str:
    folder, files = project.folder, Tracker(project).files
    atomic.probe(folder.path / "bugs", 1)
    if invalid := sum(bool(file.error) and not file.opted_out for file in files):
        raise SyncError(f"{invalid} of the files cannot be read; run `gitea-sync check`")
    return f"{folder.shown()}, writable, with {len(files)} bugs"


def _git(checkout: Checkout | None, *, upstream: bool) -> str:
    if checkout:
        checkout.branch()  # This fails if git may not read the repository.
        return checkout.run("version").strip()
    if upstream:
        raise SyncError("--upstream needs the bug folder to be in a git checkout")
    return "not in a checkout, so fewer edits can be merged"


def _branch(checkout: Checkout, shown: str) -> str:
    if not shown:
        return "not set, so every branch syncs; set `branch` to keep unmerged work off Gitea"
    if checkout.branch() == shown:
        return f"Gitea shows {shown}, which is checked out"
    if not checkout.run("for-each-ref", f"refs/heads/{shown}", f"refs/remotes/*/{shown}"):
        raise SyncError(f"there is no branch {shown} here; fetch it, or correct `branch`")
    return f"Gitea shows {shown}; on this branch, only the bugs that you name sync"


def _checkout(standing: Standing) -> str:
    if standing.behind:
        raise _AdviceError(standing.behind)
    return "not known to be behind a remote"


def _push(workspace: Workspace, repository: Repository, branch: str, in_use: bool) -> str:
    project, api = workspace.project, workspace.api
    assert project.checkout is not None
    if not (in_use or GitRemote.find(project.checkout, branch, None)):
        return "there is no remote, which only `sync --upstream` needs"
    remote = GitRemote.require(project.checkout, branch, server_of(project.settings))
    remote.patience = _PATIENCE_SECONDS
    if not remote.refs(remote.ref):
        raise SyncError(f"{remote.name} has no branch {branch}; push it, or set `branch`")
    remote.push(remote.checkout, "HEAD:refs/heads/gitea-sync-trial", flag="--dry-run")
    if names_repository(remote.address(push=True), remote.server):
        # Gitea applies a branch's rules only to a real push, but it can be asked for them.
        rules = api.client.get(f"/repos/{repository.name}/branches/{quote(branch)}").data
        if isinstance(rules, dict) and rules.get("protected") and not rules.get("user_can_push"):
            raise SyncError(f"{branch} on {remote.name} is protected; {ALLOW_PUSHES}")
    as_a_job = replace(project, original=project.folder.path)
    if exposure := objection(as_a_job, api, repository, Options()):
        raise SyncError(exposure)
    how = "the token" if remote.used_token else "git's own credentials"
    return f"`sync --upstream` can push to {branch} on {remote.name}, with {how}"


def _last_run(workspace: Workspace, standing: Standing, *, is_connected: bool) -> str:
    """Work that waits fails the check. A held bug is only a warning, as the others sync."""
    log = workspace.log()
    if error := log.standing_error():
        raise SyncError(f"failed at {moment(error['time'])}: {error['message']}")
    if is_connected and (standing.job or log.last("waiting")):
        _, items = troubles(workspace, standing, report := Report("doctor"))
        if waiting := [item["detail"] for item in items if item["kind"] == "waiting"]:
            raise SyncError(". ".join(waiting))
        if items or report.warnings:
            held = f"{len(items)} held; see `gitea-sync inbox`"
            raise _AdviceError(held if items else report.warnings[0])
    if standing.silent_since:
        raise _AdviceError(
            f"the job has not run for over an hour; if it is gone for good, run `{standing.retire}`"
        )
    if standing.job:
        return "the job has left nothing waiting"
    success = log.last("success")
    return f"{success['command']}, {moment(success['time'])}" if success else "none yet"
