"""The commands for when something is the matter: resolve, check, log and undo."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli.boundary import execute, in_workspace
from gitea_sync.cli.flags import Bugs, Common, DryRun, with_flag_groups
from gitea_sync.errors import UsageError

if TYPE_CHECKING:
    from gitea_sync.report import Report
    from gitea_sync.sync.options import Watcher
    from gitea_sync.sync.workspace import Workspace

RunNumber = Annotated[int | None, Argument(metavar="[RUN]", min=1, help="A number from the log.")]
_RUNS_SHOWN = 20


@with_flag_groups
def resolve(
    common: Common,
    bugs: Bugs = None,
    local: Annotated[bool, Option("--local", help="The file wins what clashes.")] = False,
    remote: Annotated[bool, Option("--remote", help="The issue wins what clashes.")] = False,
    edit: Annotated[bool, Option("--edit", help="Settle the clash in $EDITOR.")] = False,
    recreate: Annotated[bool, Option("--recreate", help="Give the bug a new issue.")] = False,
    link: Annotated[int | None, Option(metavar="N", min=1, help="Give the bug issue N.")] = None,
    everything: Annotated[bool, Option("--all", help="Take every conflict.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Settle held bugs, and finish them on both sides.

    Whatever merges is kept. What a choice replaces stays in the log.

    \b
    Example:
      gitea-sync resolve bug-12 --local
    """
    from gitea_sync.cli import output
    from gitea_sync.cli.editor import edit_text
    from gitea_sync.core.merge import Side
    from gitea_sync.sync.options import Options
    from gitea_sync.sync.plan.steps import Choice
    from gitea_sync.sync.resolve import choose
    from gitea_sync.sync.workspace import apply, plan

    def job(watcher: "Watcher") -> "Report":
        ways = local + remote + edit + recreate
        if ways > 1 or not (ways or link) or (link and recreate):
            raise UsageError("choose one of --local, --remote, --edit, --recreate and --link N")
        if bool(bugs) == everything:
            raise UsageError("name the bugs to resolve, or pass --all")
        if everything and (recreate or link):
            raise UsageError("--all takes conflicts only; name the bugs to recreate or link")
        side = Side.LOCAL if local else Side.REMOTE if remote else None
        options = Options(bugs=bugs or (), yes=True, dry_run=dry_run)

        def settle(workspace: "Workspace", report: "Report") -> None:
            found = plan(workspace, options, report)
            choose(found, Choice(side, link, recreate), edit_text if edit else None)
            apply(workspace, found, watcher)

        return in_workspace("resolve", common, settle, dry_run=dry_run)

    execute("resolve", common, job, lambda report: output.show(report, long=common.verbose))


@with_flag_groups
def check(
    common: Common,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files or folders to check.")
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Make the safe repairs.")] = False,
) -> None:
    """Validate bug files, with no server or token.

    --fix unfolds one-line files, and settles git conflicts that are confined to the sync keys.

    \b
    Example:
      gitea-sync check --fix bugs
    """
    from gitea_sync.cli.terminal import say
    from gitea_sync.local import check as checking
    from gitea_sync.report import Report

    def job(_: "Watcher") -> Report:
        checking.check(common.settings(), paths or [], report := Report("check"), fix=fix)
        return report

    def show(report: Report) -> None:
        for line in (*report.notes, *(entry.message for entry in report.bugs)):
            say(line, wrap=False)
        if "checked" in report.extra:
            say(f"{report.extra['checked']} checked, {len(report.bugs)} with problems.", "bold")

    execute("check", common, job, show)


@with_flag_groups
def log(
    common: Common,
    run: RunNumber = None,
    patch: Annotated[bool, Option("-p", "--patch", help="Show what was overwritten.")] = False,
) -> None:
    """List the past runs that changed something or failed.

    \b
    Example:
      gitea-sync log --patch 12
    """
    from gitea_sync.cli import patches

    def read(workspace: "Workspace", report: "Report") -> None:
        runs = workspace.log()
        chosen = [runs.run(run)] if run else runs.runs(-1 if common.verbose else _RUNS_SHOWN)
        report.extra["runs"] = [patches.described(runs, one, patch=patch) for one in chosen]

    execute(
        "log",
        common,
        lambda _: in_workspace("log", common, read),
        lambda report: patches.show_runs(report, long=patch or bool(run)),
    )


@with_flag_groups
def undo(common: Common, run: RunNumber = None) -> None:
    """Snapshot what a run replaced back into the bug files.

    It is an ordinary edit, which the next push carries. Bugs that changed since are skipped.
    Without RUN, it takes the last run that overwrote anything.

    \b
    Example:
      gitea-sync undo 12
    """
    from gitea_sync.cli import output
    from gitea_sync.sync import undo as undoing

    def job(_: "Watcher") -> "Report":
        return in_workspace("undo", common, lambda space, report: undoing.undo(space, report, run))

    execute("undo", common, job, lambda report: output.show(report, long=common.verbose))


COMMANDS = (resolve, check, log, undo)
