"""The output of `diff` and `log`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from gitea_sync.cli.terminal import say
from gitea_sync.core import differences
from gitea_sync.core.differences import Section
from gitea_sync.core.state import State
from gitea_sync.core.times import moment
from gitea_sync.report import Report
from gitea_sync.state.runlog import LoggedChange, LoggedRun, RunLog
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import Hold, Update

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def add_diffs(plan: Plan) -> None:
    plan.report.extra["diffs"] = [
        {"id": step.id, "sections": [asdict(s) for s in differences.of_verdict(step.verdict)]}
        for step, _ in plan.work
        if isinstance(step, Hold | Update) and step.verdict and step.state is not State.IN_SYNC
    ]


def show_diffs(report: Report) -> None:
    sections = {diff["id"]: diff["sections"] for diff in report.extra.get("diffs", [])}
    differing = [e for e in report.bugs if e.state not in (State.IN_SYNC, State.SKIPPED)]
    for entry in differing:
        names = filter(None, [entry.path or entry.id, entry.issue and f"#{entry.issue}"])
        say(f"{' '.join(map(str, names))}: {entry.state.replace('_', ' ')}", "bold")
        _show_sections(sections.get(entry.id, []))
        if entry.state is State.CONFLICT:
            say(f"Run `gitea-sync resolve {entry.id}` with --local, --remote or --edit.", indent=2)
        elif entry.message:
            say(entry.message, indent=2)
        say()
    if not differing and not report.error:
        say("No differences.")


def described(log: RunLog, run: LoggedRun, *, patch: bool) -> dict[str, Any]:
    changes = [
        {"id": change.bug, "issue": change.issue, "action": change.action}
        | ({"sections": [asdict(s) for s in _overwritten(change)]} if patch else {})
        for change in log.changes(run)
    ]
    return {**asdict(run), "changes": changes}


def show_runs(report: Report, *, long: bool) -> None:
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
                _show_sections(change.get("sections", []), indent=4)
            say()
    if not runs and not report.error:
        say("No run has changed anything yet.")


def _overwritten(change: LoggedChange) -> Iterator[Section]:
    for heading, before in (("in the file", change.file_before), ("on Gitea", change.issue_before)):
        if before and change.after:
            yield Section(heading, differences.between(before, change.after))


def _show_sections(sections: Iterable[dict[str, Any]], indent: int = 2) -> None:
    for section in sections:
        say(f"{section['heading']}:", indent=indent)
        for line in section["lines"]:
            say(line, _COLOURS.get(line[:1], ""), indent=indent + 2, wrap=False)
