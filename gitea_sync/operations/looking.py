"""Plans that are shown and not carried out: `status`, `diff`, and the troubles for `inbox`."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypedDict

from gitea_sync.core.decide.differences import Section, between, of_verdict
from gitea_sync.core.identity.ids import natural_order
from gitea_sync.core.state import State
from gitea_sync.core.times import moment, timestamp_at
from gitea_sync.errors import Exit, LockedError, SyncError, UsageError
from gitea_sync.git.checkout import GitError
from gitea_sync.git.remote import RemoteError
from gitea_sync.gitea.background import started
from gitea_sync.local.project import Project
from gitea_sync.operations.workspace import Workspace, plan, rebuilding
from gitea_sync.report import Report, Result, Value, sentence
from gitea_sync.settings.declared import Settings
from gitea_sync.sync import guard
from gitea_sync.sync.branch import same_command
from gitea_sync.sync.options import Options, Watcher
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import Hold, Import, Step, Update
from gitea_sync.sync.run import begin
from gitea_sync.sync.standing import Job, Standing, has_own_edits, standing_of
from gitea_sync.sync.upstream.branch import RemoteBranch


class Status(TypedDict):
    dir: str
    repository: str
    last_success: dict[str, str] | None
    last_waiting: dict[str, str] | None
    """The last run, if it has left work waiting."""
    last_error: dict[str, str] | None
    behind: bool
    job: str | None


class Diff(TypedDict):
    id: str
    sections: list[Section]


@dataclass
class Look(Result[Value]):
    """Looking succeeds even if it finds bugs that need a person, unless it is `strict`."""

    strict: bool = False

    @property
    def exit_code(self) -> Exit:
        if super().exit_code not in (Exit.DONE, Exit.PERSON_NEEDED):
            return super().exit_code
        unsettled = any(e.path and e.state not in (State.IN_SYNC, State.SKIPPED) for e in self.bugs)
        return Exit.PERSON_NEEDED if self.strict and unsettled else Exit.DONE


@rebuilding
def status(
    settings: Settings, options: Options, *, everything: bool = False, strict: bool = False
) -> Look[Status]:
    """With `everything`, the bugs in sync are listed too."""
    result = Look[Status]("status", dry_run=True, strict=strict)
    with result, Workspace(settings) as workspace:
        asked = started(lambda: standing_of(workspace.project, offline=options.offline))
        found, standing = plan(workspace, replace(options, dry_run=True), result), asked.result()
        for step, entry in found.work:
            if isinstance(step, Import):
                entry.path = None  # It has no file yet.
        if everything:
            result.unlisted = 0
            for file in sorted(found.settled, key=lambda file: natural_order(file.id)):
                found.add(Hold(file.id, file.name, file.issue, State.IN_SYNC))
        if options.offline:
            result.notes.append("Offline: Gitea's side is as it was last seen.")
        waiting = _last_waiting(workspace, standing, result)
        is_stuck = bool(waiting) or standing.job is Job.FAILING
        _advise_git(workspace.project, standing, result, is_stuck=is_stuck)
        log = workspace.log()
        result.value = Status(
            dir=workspace.project.folder.shown(),
            repository=found.run.repository.url,
            last_success=log.last("success"),
            last_waiting=waiting,
            last_error=log.last("error"),
            behind=bool(standing.behind),
            job=standing.job,
        )
    return result


@rebuilding
def diff(settings: Settings, options: Options) -> Look[list[Diff]]:
    with Look[list[Diff]]("diff", True, key="diffs") as result, Workspace(settings) as workspace:
        work = plan(workspace, replace(options, dry_run=True), result).work
        result.value = [found for step, _ in work if (found := _diff(step))]
    return result


def _diff(step: Step) -> Diff | None:
    if not (isinstance(step, Hold | Update) and step.verdict) or step.state is State.IN_SYNC:
        return None
    sections = list(of_verdict(verdict := step.verdict))
    if isinstance(step, Update) and step.note:  # A commit is about to close the bug.
        sections.append(Section(heading=step.note, lines=between(verdict.local, verdict.target)))
    return Diff(id=step.id, sections=sections)


def _last_waiting(
    workspace: Workspace, standing: Standing, report: Report
) -> dict[str, str] | None:
    """The job's sign outranks this machine's log, which may be of an old run by hand."""
    logged = workspace.log().last("waiting")
    if standing.silent_since or (standing.job is Job.WAITING and not logged):
        found, items = troubles(workspace, standing, report)
        overdue = (item["detail"] for item in items if item["at"] and standing.silent_since)
        message = next(overdue, found.report.left_waiting)
        return {"command": "sync", "message": message} if message else None
    return None if standing.job is Job.OK else logged


def _advise_git(project: Project, standing: Standing, report: Report, *, is_stuck: bool) -> None:
    """Where git will bring the files, our own `pull` would only get in its way."""
    report.leaves_to_git = bool(standing.job or standing.behind)
    if standing.behind:
        report.notes.append(sentence(standing.behind))
        for entry in report.bugs:
            if entry.state is State.ORPHAN:
                entry.message = ""  # Its file may be on its way, and must not be rebuilt.
    elif standing.job and not is_stuck and any(entry.planned for entry in report.bugs):
        report.notes.append(f"The job syncs this, and {standing.pull} then gets its commit.")
    shown = project.settings.branch
    try:
        if shown and project.checkout and project.checkout.branch() != shown:
            report.notes.append(
                f"Gitea shows the branch {shown}. On this one, only the bugs that you name sync."
            )
        elif standing.job and has_own_edits(project, standing.branch):
            report.notes.append("The job sees your changes once you commit them and `git push`.")
    except SyncError as error:
        report.warn(str(error))


class Item(TypedDict):
    kind: str
    id: str | None
    issue: int | None
    url: str | None
    who: str | None
    at: str | None
    detail: str
    """It has the command that deals with the item."""


def troubles(
    workspace: Workspace, standing: Standing, report: Report, *, offline: bool = False
) -> tuple[Plan, list[Item]]:
    """The items, and the plan that they came from: the job's, if there is one.

    Nothing is taken from the job's machine. The job's next run is planned here, from the remote's
    branch and from Gitea, so every machine finds the same.
    """
    project = workspace.project
    options = Options(dry_run=True, offline=offline, branch=standing.branch or None)
    plans, waiting = list[Plan](), _failures(workspace, standing)

    def look(at: Project, options: Options, *, is_guarded: bool) -> bool:
        """Returns whether a run would have work to do."""
        plans.append(plan := begin(at, workspace, options, Report("inbox")))
        with closing(plan.run):
            work = guard.admitted(plan, Watcher())
        waiting.extend(map(_waiting, plan.report.waiting if is_guarded else ()))
        return bool(work)

    if standing.job:
        try:
            branch = RemoteBranch(project, options)
            with branch.in_use():
                has_work = look(branch.checked_out(), branch.options, is_guarded=True)
            if has_work and standing.silent_since:
                waiting.append(_overdue(plans[0], standing.silent_since))
        except (GitError, RemoteError, LockedError, UsageError) as error:
            report.warn(f"the job's branch cannot be looked at: {error}")
    if plans and not has_own_edits(project, standing.branch):
        workspace.store.notes.held(project.folder.path).set({})
    else:
        look(project, Options(dry_run=True, offline=offline), is_guarded=not standing.job)
    held = {e.id: e for plan in plans for e in plan.report.bugs if e.is_problem}
    items = [
        Item(kind="held", id=e.id, issue=e.issue, url=e.url, who=None, at=None, detail=e.message)
        for e in held.values()
    ]
    return plans[0], items + waiting


def _overdue(plan: Plan, heard: int) -> Item:
    since = timestamp_at(heard)
    detail = (
        f"there are changes to sync, and the job was last heard of at {moment(since)}. See "
        "that its machine is on, and that it is still scheduled there; meanwhile, "
        f"{same_command(plan.run.project, plan.options)} does its work"
    )
    return _waiting(detail, since)


def _failures(workspace: Workspace, standing: Standing) -> list[Item]:
    """The cause is known only where the job runs, since the remote may be read by anyone."""
    error = workspace.log().standing_error()
    if error and error.get("command", "sync") == "sync":
        detail = f"the last sync here failed: {error['message']}. Run `gitea-sync doctor`"
        return [_waiting(detail, error["time"])]
    detail = "the job's last run failed; run `gitea-sync doctor` on its machine"
    return [_waiting(detail)] if standing.job is Job.FAILING else []


def _waiting(detail: str, at: str | None = None) -> Item:
    return Item(kind="waiting", id=None, issue=None, url=None, who=None, at=at, detail=detail)
