"""`log`: past runs, and what they overwrote."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gitea_sync.cli.boundary import execute, in_workspace
from gitea_sync.cli.flags import (
    Common,
    RunNumber,
    with_flag_groups,
)
from gitea_sync.cli.output import show_sections
from gitea_sync.cli.terminal import say
from gitea_sync.core.times import moment
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.core.differences import Section
    from gitea_sync.state.runlog import LoggedChange, LoggedRun, RunLog
    from gitea_sync.sync.workspace import Workspace

_RUNS_SHOWN = 20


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

    def read(workspace: "Workspace", report: Report) -> None:
        runs = workspace.log()
        chosen = [runs.run(run)] if run else runs.runs(-1 if common.verbose else _RUNS_SHOWN)
        report.extra["runs"] = [_described(runs, one, patch=patch) for one in chosen]

    execute(
        "log",
        common,
        lambda _: in_workspace("log", common, read),
        lambda report: _show(report, long=patch or bool(run)),
    )


def _described(log: "RunLog", run: "LoggedRun", *, patch: bool) -> dict[str, Any]:
    changes = [
        {"id": change.bug, "issue": change.issue, "action": change.action}
        | ({"sections": [asdict(s) for s in _overwritten(change)]} if patch else {})
        for change in log.changes(run)
    ]
    return {**asdict(run), "changes": changes}


def _show(report: Report, *, long: bool) -> None:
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
        say("No run has changed anything yet.")


def _overwritten(change: "LoggedChange") -> "Iterator[Section]":
    from gitea_sync.core.differences import Section, between

    for heading, before in (("in the file", change.file_before), ("on Gitea", change.issue_before)):
        if before and change.after:
            yield Section(heading, between(before, change.after))
