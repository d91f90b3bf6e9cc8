"""Run a command on the folder's bugs, with no server."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Option

from gitea_sync.cli import completion
from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Common
from gitea_sync.cli.terminal import complain, is_interactive
from gitea_sync.errors import SyncError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Roster

_INVALID_SHOWN = 10


@dataclass(frozen=True)
class Filters:
    closed: Annotated[bool, Option("--closed", help="Only closed bugs.")] = False
    open: Annotated[bool, Option("--open", help="Only open bugs.")] = False
    all: Annotated[bool, Option("-a", "--all", help="Open and closed bugs.")] = False
    where: Annotated[
        list[str] | None,
        Option(
            "-w",
            "--where",
            metavar="FIELD=VALUE",
            help="Only bugs with this value, or with != without it. It may be repeated.",
            autocompletion=completion.assignments,
        ),
    ] = None
    limit: Annotated[int | None, Option(metavar="N", min=0, help="At most N bugs.")] = None

    def wants_closed(self, default: bool | None) -> bool | None:
        """True for closed bugs, False for open ones, and None for both."""
        if self.all or (self.closed and self.open):
            return None
        return self.closed if self.closed or self.open else default


def on_the_files(
    command: str,
    common: Common,
    job: "Callable[[Roster, Report], None]",
    show: Callable[[Report], None],
) -> NoReturn:
    """Run a tracker command. `show` is called only if the job got as far as giving its `bugs`."""

    def run(_: object) -> Report:
        from gitea_sync.local.project import Project
        from gitea_sync.local.tracker.roster import Roster

        report = Report(command)
        try:
            is_watched = is_interactive() and not (common.quiet or common.json)
            with Roster(Project.of(common.settings()), complain if is_watched else None) as roster:
                job(roster, report)
        except SyncError as error:
            report.error = error
        for warning in report.warnings if common.quiet else ():
            complain(f"warning: {warning}", "yellow")
        return report

    execute(command, common, run, lambda report: show(report) if "bugs" in report.extra else None)


def name_the_invalid(roster: "Roster", report: Report, common: Common) -> None:
    """Warn of the files that are left out because they cannot be parsed."""
    problems = [roster.problem(bug) for bug in roster.files if bug.error]
    if len(problems) > _INVALID_SHOWN + 1 and not (common.verbose or common.json):
        more = len(problems) - _INVALID_SHOWN
        problems[_INVALID_SHOWN:] = [
            f"{more} more files are invalid; `gitea-sync check` lists them"
        ]
    report.warnings += problems
