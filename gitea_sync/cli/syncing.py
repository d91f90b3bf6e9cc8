"""The everyday commands: status, diff, push, pull and sync."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gitea_sync.cli.boundary import execute, in_workspace
from gitea_sync.cli.flags import Bugs, Common, Full, Offline, Writing, with_flag_groups
from gitea_sync.errors import Exit

if TYPE_CHECKING:
    from gitea_sync.report import Report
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
    from gitea_sync.cli import overview

    def code(report: "Report") -> Exit:
        unsettled = any(e.path and e.state not in ("in_sync", "skipped") for e in report.bugs)
        found = _whatever_is_found(report)
        return Exit.PERSON_NEEDED if exit_code and unsettled and not found else found

    execute(
        "status",
        common,
        lambda _: _look(
            "status",
            common,
            lambda plan: overview.complete(plan, everything=everything),
            bugs=bugs or (),
            offline=offline,
            full=full,
        ),
        lambda report: overview.show(report, long=everything or common.verbose or bool(bugs)),
        code,
    )


@with_flag_groups
def diff(common: Common, bugs: Bugs = None, offline: Offline = False, full: Full = False) -> None:
    """Show which side changed what, line by line.

    \b
    Example:
      gitea-sync diff bug-12
    """
    from gitea_sync.cli import patches

    options = {"bugs": bugs or (), "offline": offline, "full": full}
    execute(
        "diff",
        common,
        lambda _: _look("diff", common, patches.add_diffs, **options),
        patches.show_diffs,
        _whatever_is_found,
    )


@with_flag_groups
def push(
    writing: Writing,
    common: Common,
    bugs: Bugs = None,
    refresh: Annotated[
        bool, Option("--refresh", help="Redraw issues after a change of settings.")
    ] = False,
) -> None:
    """Create and update issues from the files.

    Where both sides changed, the merge goes into the file too.

    \b
    Example:
      gitea-sync push --dry-run
    """
    _run("push", writing, common, bugs=bugs or (), refresh=refresh)


@with_flag_groups
def pull(
    writing: Writing,
    common: Common,
    bugs: Bugs = None,
    restore: Annotated[bool, Option("--restore", help="Rebuild the files of orphans.")] = False,
) -> None:
    """Update the files from Gitea, and import new issues.

    It never writes to Gitea.

    \b
    Example:
      gitea-sync pull '#42'
    """
    _run("pull", writing, common, bugs=bugs or (), restore=restore)


@with_flag_groups
def sync(writing: Writing, common: Common, bugs: Bugs = None) -> None:
    """Push and pull, from one plan. This is the cron command.

    \b
    Example:
      gitea-sync sync --quiet --branch main --commit
    """
    _run("sync", writing, common, bugs=bugs or ())


def _run(mode: str, writing: Writing, common: Common, **more: Any) -> None:
    from gitea_sync.cli import output
    from gitea_sync.core.mode import Mode
    from gitea_sync.sync.options import Options
    from gitea_sync.sync.workspace import run

    options = Options(Mode(mode), **vars(writing), **more)
    execute(
        mode,
        common,
        lambda watcher: run(common.settings(), options, watcher),
        lambda report: output.show(report, long=common.verbose or bool(options.bugs)),
    )


def _look(
    command: str, common: Common, complete: "Callable[[Plan], None]", **more: Any
) -> "Report":
    from gitea_sync.sync.options import Options
    from gitea_sync.sync.workspace import plan

    def job(workspace: "Workspace", report: "Report") -> None:
        complete(plan(workspace, Options(dry_run=True, **more), report))

    return in_workspace(command, common, job, dry_run=True)


def _whatever_is_found(report: "Report") -> Exit:
    return Exit.DONE if report.exit_code is Exit.PERSON_NEEDED else report.exit_code


COMMANDS = (status, diff, push, pull, sync)
