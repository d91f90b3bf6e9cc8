"""The commands that set a project up, and those that git and its hooks then run."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from gitea_sync.cli import output, terminal
from gitea_sync.cli.boundary import Command, value_of
from gitea_sync.cli.flags import Commit, Common, Upstream
from gitea_sync.cli.terminal import ask, ask_secret, complain, say
from gitea_sync.sync.options import Options


def init(
    common: Common,
    no_git: Annotated[bool, Option("--no-git", help="Do not set the merge driver up.")] = False,
) -> Command:
    """Write gitea-sync.toml, save the token, and set git up.

    In a clone, it finds the server, the repository and the bug folder by itself.

    Example: gitea-sync init --url https://git.example.com --repo team/scheduler
    """
    from gitea_sync.operations.setup.init import Questions, init

    questions = Questions(ask, ask_secret) if terminal.is_interactive() else None
    report = init(common.sources(), git=not no_git, questions=questions)
    yield report
    output.show_notes(report)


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
) -> Command:
    """Print a crontab line, systemd units or a workflow.

    Example: (crontab -l; gitea-sync schedule --upstream) | crontab -
    """
    from gitea_sync.operations.setup.schedule import schedule

    job = Options(branch=branch, commit=commit, upstream=upstream)
    terminal.emit((yield from value_of(schedule(common.sources(), scheduler, every, job))))


def guide(
    common: Common,
    skill: Annotated[
        Path | None, Option(metavar="DIR", help="Write it as DIR/gitea-sync/SKILL.md.")
    ] = None,
) -> Command:
    """Print a page on the tracker, for scripts and coding agents.

    Example: gitea-sync guide >> AGENTS.md
    """
    from gitea_sync.operations.setup.guide import guide

    page = yield from value_of(guide(common.sources(), skill))
    if skill:
        say(f"The skill is in {page['path']}", wrap=False)
    else:
        terminal.page([(line, "")] for line in page["text"].splitlines())


def check(
    common: Common,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files or folders to check.")
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Make the safe repairs.")] = False,
) -> Command:
    """Validate bug files, with no server or token.

    --fix unfolds one-line files. During a merge, rebase or cherry-pick, it instead merges the
    conflicted bug files as the merge driver would, and touches no others.

    Example: gitea-sync check --fix bugs
    """
    from gitea_sync.operations.check import check

    result = check(common.settings(), paths or (), fix=fix, links=common.verbose)
    checked = yield from value_of(result)
    for line in (*result.notes, *(entry.message for entry in result.bugs)):
        say(line, wrap=False)
    say(f"{checked} checked, {len(result.bugs)} with problems.", "bold")


def merge_file(
    common: Common,
    base: Annotated[Path, Argument(metavar="BASE", help="The version that both started from.")],
    ours: Annotated[Path, Argument(metavar="OURS", help="Our version. It gets the result.")],
    theirs: Annotated[Path, Argument(metavar="THEIRS", help="Their version.")],
    path: Annotated[
        Path | None, Argument(metavar="[PATH]", help="Where the file is in the checkout.")
    ] = None,
    marker_size: Annotated[
        int, Option(metavar="N", min=1, max=1000, help="The length of conflict markers.")
    ] = 7,
) -> Command:
    """Merge three versions of a bug file. Git runs this, once `init` has set it up.

    It needs no server or token. It exits 0 if the merge is clean, and 3 if OURS has a conflict.

    Example: gitea-sync merge-file base.md ours.md theirs.md bugs/bug-1.md
    """
    from gitea_sync.operations.merge_file import merge_file

    report = merge_file(common.sources(), base, ours, theirs, path, marker_size)
    yield report
    for entry in report.bugs:
        complain(f"gitea-sync: {entry.message}")
