"""The commands that set a project up."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from gitea_sync.cli import output, terminal
from gitea_sync.cli.boundary import Outcome, shown
from gitea_sync.cli.flags import Commit, Common, Upstream
from gitea_sync.cli.terminal import ask, ask_secret, say
from gitea_sync.sync.options import Options


def init(
    common: Common,
    no_git: Annotated[bool, Option("--no-git", help="Do not set the merge driver up.")] = False,
) -> Outcome:
    """Write gitea-sync.toml, save the token, and set git up.

    In a clone, it finds the server, the repository and the bug folder by itself.

    Example: gitea-sync init --url https://git.example.com --repo team/scheduler
    """
    from gitea_sync.operations.setup.init import Questions, init

    questions = Questions(ask, ask_secret) if terminal.is_interactive() else None
    report = init(common.sources(), git=not no_git, questions=questions)
    return Outcome(report, lambda: output.show_notes(report))


def schedule(
    common: Common,
    scheduler: Annotated[
        Literal["cron", "systemd", "actions"], Argument(help="What to print.")
    ] = "cron",
    every: Annotated[int, Option(metavar="MINUTES", min=1, max=60, help="How often.")] = 5,
    branch: Annotated[
        str | None,
        Option(metavar="NAME", help="The branch to sync; by default `branch`, else this one."),
    ] = None,
    commit: Commit = False,
    upstream: Upstream = False,
) -> Outcome:
    """Print a crontab line, systemd units or a workflow.

    Example: (crontab -l; gitea-sync schedule --upstream) | crontab -
    """
    from gitea_sync.operations.setup.schedule import schedule

    job = Options(branch=branch, commit=commit, upstream=upstream)
    return shown(schedule(common.sources(), scheduler, every, job), terminal.emit)


def guide(
    common: Common,
    skill: Annotated[
        Path | None, Option(metavar="DIR", help="Write it as DIR/gitea-sync/SKILL.md.")
    ] = None,
) -> Outcome:
    """Print a page on the tracker, for scripts and coding agents.

    Example: gitea-sync guide >> AGENTS.md
    """
    from gitea_sync.operations.setup.guide import guide

    result = guide(common.sources(), skill)
    if skill:
        return shown(result, lambda page: say(f"The skill is in {page['path']}", wrap=False))
    return shown(result, lambda page: terminal.page([(x, "")] for x in page["text"].splitlines()))
