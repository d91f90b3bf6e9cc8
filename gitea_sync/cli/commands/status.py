"""`status`: a plan, with the two sides' names and the last run."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from gitea_sync.cli import output
from gitea_sync.cli.boundary import execute, in_workspace
from gitea_sync.cli.flags import Bugs, Common, Full, Offline, with_flag_groups
from gitea_sync.cli.runs import exit_code_of_a_look
from gitea_sync.cli.terminal import say
from gitea_sync.core.state import State
from gitea_sync.core.times import moment
from gitea_sync.errors import Exit, SyncError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.project import Project
    from gitea_sync.sync.plan.plan import Plan
    from gitea_sync.sync.workspace import Workspace


@with_flag_groups
def status(
    common: Common,
    bugs: Bugs = None,
    offline: Offline = False,
    full: Full = False,
    everything: Annotated[bool, Option("--all", help="List the bugs in sync too.")] = False,
    exit_code: Annotated[
        bool, Option("--exit-code", help="Exit with 3 if a bug file is not in sync.")
    ] = False,
) -> None:
    """Show what differs, and in which direction.

    It changes no bug file and nothing on Gitea.

    \b
    Example:
      gitea-sync status --all
    """

    def code(report: Report) -> Exit:
        unsettled = any(e.path and e.state not in ("in_sync", "skipped") for e in report.bugs)
        found = exit_code_of_a_look(report)
        return Exit.PERSON_NEEDED if exit_code and unsettled and not found else found

    def job(workspace: "Workspace", report: Report) -> None:
        from gitea_sync.sync.options import Options
        from gitea_sync.sync.shortcut import Shortcut
        from gitea_sync.sync.workspace import plan

        options = Options(bugs=bugs or (), dry_run=True, offline=offline, full=full)
        shortcut = Shortcut(workspace.project, workspace.connection, options, report)
        if everything or not shortcut.take():
            shortcut.keep(found := plan(workspace, options, report))
            _complete_bugs(found, everything=everything)
        report.extra |= {"dir": workspace.folder.shown(), "repository": workspace.repository.url}
        report.extra |= workspace.log().last()
        if offline:
            report.notes.append("Offline: Gitea's side is as it was last seen.")
        _add_git(workspace.project, report, offline=offline)

    execute(
        "status",
        common,
        lambda _: in_workspace("status", common, job, dry_run=True),
        lambda report: _show(report, long=everything or common.verbose or bool(bugs)),
        code,
    )


def _complete_bugs(plan: "Plan", *, everything: bool) -> None:
    from gitea_sync.core.identity import natural_order
    from gitea_sync.sync.plan.steps import Hold, Import

    for step, entry in plan.work:
        if isinstance(step, Import):
            entry.path = None  # It has no file yet.
    if everything:
        plan.report.unlisted = 0
        for file in sorted(plan.settled, key=lambda file: natural_order(file.id)):
            plan.add(Hold(file.id, file.name, file.issue, State.IN_SYNC))


def _add_git(project: "Project", report: Report, *, offline: bool) -> None:
    from gitea_sync.sync.upstream.remote import behind_its_remote

    if behind := behind_its_remote(project, offline=offline):
        report.notes.append(f"{behind[0].upper()}{behind[1:]}.")
    report.extra["behind"] = behind is not None
    shown = project.settings.branch
    try:
        if shown and project.checkout and not project.checkout.is_on(shown):
            report.notes.append(
                f"Gitea shows the branch {shown}. On this one, only the bugs that you name sync."
            )
    except SyncError as error:
        report.warn(str(error))


def _show(report: Report, *, long: bool) -> None:
    if "dir" in report.extra:
        say(f"Folder {report.extra['dir']}, repository {report.extra['repository']}")
        success, error = report.extra["last_success"], report.extra["last_error"]
        if success:
            say(f"Last successful run: {success['command']}, {moment(success['time'])}")
        if error:
            is_past = success and success["time"] >= error["time"]
            say(
                f"Last error: {moment(error['time'])}: {error['message']}",
                "dim" if is_past else "red",
            )
        say()
    output.show(report, long=long)
