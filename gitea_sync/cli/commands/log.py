"""`log`: past runs, and what they overwrote."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gitea_sync.cli import completion
from gitea_sync.cli.boundary import execute, in_workspace
from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.cli.output import show_sections
from gitea_sync.cli.terminal import say
from gitea_sync.core.times import moment
from gitea_sync.errors import SyncError, UsageError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.core.differences import Section
    from gitea_sync.state.runlog import LoggedChange, LoggedRun, RunLog
    from gitea_sync.sync.workspace import Workspace

_RUNS_SHOWN = 20
_ALL_RUNS = -1
_RUN_NUMBER = re.compile(r"\s*\+?([0-9]{1,30})\s*")


@with_flag_groups
def log(
    common: Common,
    which: Annotated[
        str | None,
        Argument(
            metavar="[RUN | BUG]",
            help="A number from the log; or an id, a path or '#NUMBER'.",
            autocompletion=completion.bug_ids,
        ),
    ] = None,
    patch: Annotated[bool, Option("-p", "--patch", help="Show what was overwritten.")] = False,
) -> None:
    """List the past runs that changed something or failed.

    Given a bug, it lists the runs that changed that bug.

    \b
    Example:
      gitea-sync log --patch 12
    """

    def read(workspace: "Workspace", report: Report) -> None:
        runs = workspace.log()
        if which is None:
            latest = runs.runs(_ALL_RUNS if common.verbose else _RUNS_SHOWN)
            chosen = [(run, runs.changes(run)) for run in latest]
        elif number := _RUN_NUMBER.fullmatch(which):
            chosen = [(run := _numbered(workspace, runs, number[1]), runs.changes(run))]
        else:
            chosen = [(run, [change]) for run, change in reversed(_about(workspace, runs, which))]
        report.extra["runs"] = [_described(*entry, patch=patch) for entry in chosen]

    execute(
        "log",
        common,
        lambda _: in_workspace("log", common, read),
        lambda report: _show(report, which or "anything", long=patch or bool(which)),
    )


def _numbered(workspace: "Workspace", runs: "RunLog", digits: str) -> "LoggedRun":
    """Other commands take a number for a bug, so a person may have meant one here too."""
    try:
        return runs.run(int(digits))
    except UsageError:
        if command := _command_for_bug(workspace, digits):
            raise UsageError(
                f"there is no run {int(digits)}; for the bug with that number, run {command}"
            ) from None
        raise


def _command_for_bug(workspace: "Workspace", digits: str) -> str | None:
    """The `log` command for the bug that has this number, if just one has."""
    from gitea_sync.core import remedies
    from gitea_sync.local.tracker.naming import files_called
    from gitea_sync.local.tracker.roster import Roster

    with suppress(SyncError), Roster(workspace.project) as roster:
        if len(found := files_called(roster, digits)) == 1:
            bug = found[0]
            # An id that is a bare number would be taken for a run again.
            name = roster.folder.shown(bug.name) if _RUN_NUMBER.fullmatch(bug.id) else bug.id
            return remedies.command("log", name)
    return None


def _about(
    workspace: "Workspace", runs: "RunLog", argument: str
) -> "list[tuple[LoggedRun, LoggedChange]]":
    """A bug is followed by its issue, so its earlier ids count, and so does a file that is gone."""
    from gitea_sync.local.selection import issue_number
    from gitea_sync.local.tracker.naming import files_called, unknown
    from gitea_sync.local.tracker.roster import Roster

    if (number := issue_number(argument)) is not None:
        return runs.about(issue=number)
    with Roster(workspace.project) as roster:
        found = files_called(roster, argument)
        if found[1:]:
            raise UsageError(f"{argument} stands for {len(found)} files; give the path of one")
        entries = runs.about(found[0].id, found[0].issue) if found else runs.about(argument)
        if not (found or entries):
            raise unknown(roster, argument)
        return entries


def _described(run: "LoggedRun", made: "list[LoggedChange]", *, patch: bool) -> dict[str, Any]:
    changes = [
        {"id": change.bug, "issue": change.issue, "action": change.action}
        | ({"sections": [asdict(s) for s in _overwritten(change)]} if patch else {})
        for change in made
    ]
    return {**asdict(run), "changes": changes}


def _show(report: Report, what: str, *, long: bool) -> None:
    runs = report.extra.get("runs", [])
    for run in runs:
        counts = Counter(change["action"] for change in run["changes"])
        outcome = [f"{count} {action}" for action, count in counts.items()]
        if run["exit_code"] != 0:
            outcome.append("unfinished" if run["exit_code"] is None else f"exit {run['exit_code']}")
        say(
            f"Run {run['id']}  {moment(run['started'])}  {run['command']}: {', '.join(outcome)}",
            "bold",
        )
        if run["error"]:
            say(run["error"], "red", indent=2)
        if long:
            say(f"in {run['folder']}", "dim", indent=2)
            for change in run["changes"]:
                number = f" #{change['issue']}" if change["issue"] else ""
                say(f"{change['id']}{number} {change['action']}", indent=2)
                show_sections(change.get("sections", []), indent=4)
            say()
    if not runs and not report.error:
        say(f"No run has changed {what} yet.")


def _overwritten(change: "LoggedChange") -> "Iterator[Section]":
    from gitea_sync.core.differences import Section, between

    for heading, before in (("in the file", change.file_before), ("on Gitea", change.issue_before)):
        if before and change.after:
            yield Section(heading, between(before, change.after))
