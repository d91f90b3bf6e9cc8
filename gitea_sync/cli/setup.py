"""The commands for getting started: init, doctor and schedule."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Commit, Common, with_flag_groups

if TYPE_CHECKING:
    from gitea_sync.report import Report
    from gitea_sync.sync.options import Watcher


class Scheduler(StrEnum):
    CRON = "cron"
    SYSTEMD = "systemd"
    ACTIONS = "actions"


@with_flag_groups
def init(common: Common) -> None:
    """Write gitea-sync.toml, and save the token.

    In a clone, it finds the server, the repository and the bug folder by itself.

    \b
    Example:
      gitea-sync init --url https://git.example.com --repo team/scheduler
    """
    from gitea_sync.cli import initialise

    execute("init", common, lambda _: initialise.initialise(common), initialise.show)


@with_flag_groups
def doctor(common: Common) -> None:
    """Test each link from the config to write access.

    \b
    Example:
      gitea-sync doctor
    """
    from gitea_sync.cli import checkup

    execute("doctor", common, lambda _: checkup.examine(common), checkup.show)


@with_flag_groups
def schedule(
    common: Common,
    scheduler: Annotated[Scheduler, Argument(help="What to print.")] = Scheduler.CRON,
    every: Annotated[int, Option(metavar="MINUTES", min=1, max=60, help="How often.")] = 5,
    branch: Annotated[
        str | None, Option(metavar="NAME", help="The branch to sync; by default, this one.")
    ] = None,
    commit: Commit = False,
) -> None:
    """Print a crontab line, systemd units or a workflow.

    \b
    Example:
      (crontab -l; gitea-sync schedule) | crontab -
    """
    from gitea_sync.cli import scheduling, terminal

    def job(_: "Watcher") -> "Report":
        return scheduling.schedule(common, scheduler, every, branch, commit=commit)

    def show(report: "Report") -> None:
        if "text" in report.extra:
            terminal.emit(report.extra["text"])

    execute("schedule", common, job, show)


COMMANDS = (init, doctor, schedule)
