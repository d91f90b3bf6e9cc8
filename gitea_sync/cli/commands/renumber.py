"""`renumber`: give a bug another id."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from gitea_sync.cli import completion
from gitea_sync.cli.flags import Common, DryRun, with_flag_groups
from gitea_sync.cli.terminal import say
from gitea_sync.cli.tracker.frame import on_the_files
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Roster


@with_flag_groups
def renumber(
    old: Annotated[
        str,
        Argument(
            metavar="OLD",
            help="The bug; its path, if two share the id.",
            autocompletion=completion.bug_ids,
        ),
    ],
    common: Common,
    new: Annotated[
        str | None, Argument(metavar="[NEW]", help="The new id; else the next free one.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Give a bug another id, wherever the folder mentions it.

    Its issue stays linked. All the files change, or none does.

    \b
    Example:
      gitea-sync renumber bug-1885 --dry-run
    """

    def job(roster: "Roster", report: Report) -> None:
        from gitea_sync.local.tracker import renumber as renumbering
        from gitea_sync.local.tracker.roster import Bug

        report.dry_run = dry_run
        plan = renumbering.renumber(roster.project, old, new, dry_run=dry_run)
        shown = roster.folder.shown
        report.warnings += plan.warnings
        report.extra["bugs"] = [{**roster.described(Bug.of(plan.new)), "was": plan.old.id}]
        report.extra["files"] = [
            {"path": shown(rewrite.new_name), "was": shown(rewrite.name)}
            for rewrite in [plan.rewrites[-1], *plan.rewrites[:-1]]
        ]

    on_the_files("renumber", common, job, _show)


def _show(report: Report) -> None:
    (bug,) = report.extra["bugs"]
    say(f"{bug['was']} {'would become' if report.dry_run else 'is now'} {bug['id']}:", "bold")
    for file in report.extra["files"]:
        moved = f"{file['was']} -> " if file["was"] != file["path"] else ""
        say(moved + file["path"], indent=2, wrap=False)
    if report.dry_run:
        say("Dry run: nothing was written.")
