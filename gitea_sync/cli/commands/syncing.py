"""The commands that compare the files with Gitea, and bring them into step."""

from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gitea_sync.cli import output
from gitea_sync.cli.boundary import Command, value_of
from gitea_sync.cli.flags import Bugs, Common, Full, Offline, Upstream, WriteFlags
from gitea_sync.cli.terminal import say
from gitea_sync.core import remedies
from gitea_sync.core.state import Mode, State
from gitea_sync.core.times import moment
from gitea_sync.report import Report
from gitea_sync.sync.options import Options

if TYPE_CHECKING:
    from gitea_sync.operations.inbox import Inbox

_HEADINGS = {
    "held": "Held",
    "waiting": "Waiting",
    "reply": "Comments to answer",
    "assigned": "Assigned to you",
    "new": "New, from outside the team",
}


def inbox(
    common: Common,
    since: Annotated[
        str, Option(metavar="WHEN", help="How far back replies and new issues count.")
    ] = "14d",
    offline: Offline = False,
) -> Command:
    """List what needs you, each with the command for it.

    That is held bugs, a stuck job, unanswered comments, your bugs and outsiders' new issues.

    Example: gitea-sync inbox --since 3d
    """
    from gitea_sync.operations.inbox import inbox

    result = inbox(common.settings(), since, offline=offline)
    if common.quiet and not common.json and result.value and result.value["items"]:
        _show_inbox(result, result.value)  # These are the problems that a quiet command prints.
    _show_inbox(result, (yield from value_of(result)))


def _show_inbox(report: Report, value: "Inbox") -> None:
    output.show_notes(report)
    for kind, group in groupby(value["items"], itemgetter("kind")):
        say(f"{_HEADINGS[kind]} ({len(items := list(group))}):", "bold")
        for item in items:
            name = item["id"] or (item["issue"] and f"#{item['issue']}")
            if name:
                said = [item["who"], item["at"] and moment(item["at"])] if item["who"] else []
                say("  ".join(filter(None, [name, item["url"], *said])), indent=2, wrap=False)
            say(item["detail"], indent=6 if name else 2)
        say()
    if not value["items"]:
        say("Nothing needs you.")


def status(
    common: Common,
    bugs: Bugs = None,
    offline: Offline = False,
    full: Full = False,
    everything: Annotated[bool, Option("--all", help="List the bugs in sync too.")] = False,
    exit_code: Annotated[
        bool, Option("--exit-code", help="Exit with 3 if a bug file is not in sync.")
    ] = False,
) -> Command:
    """Show what differs, and in which direction.

    It changes no bug file and nothing on Gitea.

    Example: gitea-sync status --all
    """
    from gitea_sync.operations.looking import status

    options = Options(bugs=bugs or (), offline=offline, full=full)
    result = status(common.settings(), options, everything=everything, strict=exit_code)
    found = yield from value_of(result)
    say(f"Folder {found['dir']}, repository {found['repository']}")
    success, waiting, error = found["last_success"], found["last_waiting"], found["last_error"]
    if waiting:
        when = f", {moment(waiting['time'])}," if "time" in waiting else ""
        say(
            f"The last {waiting['command']}{when} left work waiting: {waiting['message']}", "yellow"
        )
    elif found["job"] == "failing":
        say("The job's last run failed; `gitea-sync doctor` on its machine says why.", "red")
    elif success:
        say(f"Last successful run: {success['command']}, {moment(success['time'])}")
    if error:
        is_past = "ended" in error or (success and success["time"] > error["time"])
        say(f"Last error: {moment(error['time'])}: {error['message']}", "dim" if is_past else "red")
    say()
    output.show(result, long=everything or common.verbose or bool(bugs))


def diff(
    common: Common, bugs: Bugs = None, offline: Offline = False, full: Full = False
) -> Command:
    """Show which side changed what, line by line.

    Example: gitea-sync diff bug-12
    """
    from gitea_sync.operations.looking import diff

    result = diff(common.settings(), Options(bugs=bugs or (), offline=offline, full=full))
    diffs = yield from value_of(result)
    sections = {diff["id"]: diff["sections"] for diff in diffs}
    differing = [e for e in result.bugs if e.state not in (State.IN_SYNC, State.SKIPPED)]
    for entry in differing:
        number = f" #{entry.issue}" if entry.issue else ""
        say(f"{entry.path or entry.id}{number}: {entry.state.replace('_', ' ')}", "bold")
        output.show_sections(sections.get(entry.id, []))
        if entry.state is State.CONFLICT:
            say(f"Run {remedies.settle_conflict(entry.id)}.", indent=2)
        elif entry.message:
            say(entry.message, indent=2)
        say()
    if not differing:
        say("No differences.")


def sync(
    writing: WriteFlags, common: Common, bugs: Bugs = None, upstream: Upstream = False
) -> Command:
    """Push and pull, from one plan. This is the cron command.

    Example: gitea-sync sync --upstream --quiet --remind 24
    """
    yield from _run(writing.options(Mode.SYNC, bugs, upstream=upstream), common)


def push(
    writing: WriteFlags,
    common: Common,
    bugs: Bugs = None,
    refresh: Annotated[
        bool, Option("--refresh", help="Redraw issues after a change of settings.")
    ] = False,
) -> Command:
    """Create and update issues from the files.

    Where both sides changed, the merge goes into the file too. With both --refresh and --yes, it
    publishes the withheld fields that private_fields does not name.

    Example: gitea-sync push --dry-run
    """
    yield from _run(writing.options(Mode.PUSH, bugs, refresh=refresh), common)


def pull(
    writing: WriteFlags,
    common: Common,
    bugs: Bugs = None,
    restore: Annotated[bool, Option("--restore", help="Rebuild the files of orphans.")] = False,
) -> Command:
    """Update the files from Gitea, and import new issues.

    It never writes to Gitea.

    Example: gitea-sync pull '#42'
    """
    yield from _run(writing.options(Mode.PULL, bugs, restore=restore), common)


def _run(options: Options, common: Common) -> Command:
    from gitea_sync.operations.workspace import run

    report = run(common.settings(), options, common.watcher)
    yield report
    output.show(report, long=common.verbose or bool(options.bugs))
