"""`check`: validate bug files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.cli.terminal import say
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.sync.options import Watcher


@with_flag_groups
def check(
    common: Common,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files or folders to check.")
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Make the safe repairs.")] = False,
) -> None:
    """Validate bug files, with no server or token.

    --fix unfolds one-line files. During a merge, rebase or cherry-pick, it instead merges the
    conflicted bug files as the merge driver would, and touches no others.

    \b
    Example:
      gitea-sync check --fix bugs
    """
    from gitea_sync.local import check as checking

    def job(_: "Watcher") -> Report:
        report = Report("check")
        checking.check(common.settings(), paths or [], report, fix=fix, links=common.verbose)
        return report

    def show(report: Report) -> None:
        for line in (*report.notes, *(entry.message for entry in report.bugs)):
            say(line, wrap=False)
        if "checked" in report.extra:
            say(f"{report.extra['checked']} checked, {len(report.bugs)} with problems.", "bold")

    execute("check", common, job, show)
