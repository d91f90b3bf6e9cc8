"""`schedule`: print a job that runs `sync`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Commit, Common, Upstream, with_flag_groups
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.sync.options import Watcher


class Scheduler(StrEnum):
    CRON = "cron"
    SYSTEMD = "systemd"
    ACTIONS = "actions"


@with_flag_groups
def schedule(
    common: Common,
    scheduler: Annotated[Scheduler, Argument(help="What to print.")] = Scheduler.CRON,
    every: Annotated[int, Option(metavar="MINUTES", min=1, max=60, help="How often.")] = 5,
    branch: Annotated[
        str | None,
        Option(metavar="NAME", help="The branch to sync; by default `branch`, else this one."),
    ] = None,
    commit: Commit = False,
    upstream: Upstream = False,
) -> None:
    """Print a crontab line, systemd units or a workflow.

    \b
    Example:
      (crontab -l; gitea-sync schedule --upstream) | crontab -
    """
    from gitea_sync.cli import terminal
    from gitea_sync.cli.setup.schedule import job_text

    def job(_: "Watcher") -> Report:
        return job_text(common, scheduler, every, branch, commit=commit, upstream=upstream)

    def show(report: Report) -> None:
        if "text" in report.extra:
            terminal.emit(report.extra["text"])

    execute("schedule", common, job, show)
