"""`activity`: who did what on Gitea."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gitea_sync.cli import terminal
from gitea_sync.cli.boundary import execute, in_workspace
from gitea_sync.cli.flags import Bugs, Common, with_flag_groups
from gitea_sync.core.times import moment, timestamp
from gitea_sync.errors import UsageError
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Roster
    from gitea_sync.sync.workspace import Workspace

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)


@with_flag_groups
def activity(
    common: Common,
    bugs: Bugs = None,
    since: Annotated[
        str, Option(metavar="WHEN", help="30m, 3h, 2w, today, yesterday, or a date.")
    ] = "1d",
    everything: Annotated[
        bool, Option("-a", "--all", help="Also show what syncing itself wrote.")
    ] = False,
) -> None:
    """Show who did what on Gitea, newest first.

    It does not matter how many syncs have run since.

    \b
    Example:
      gitea-sync activity --since yesterday
    """

    def job(workspace: "Workspace", report: Report) -> None:
        from gitea_sync.local.tracker.roster import Roster
        from gitea_sync.sync.activity import happenings

        start = timestamp(_start(since))
        with Roster(workspace.project) as roster:
            numbers = _issues(roster, bugs, report) if bugs else None
            ids = {bug.issue: bug.id for bug in roster.files}
        found = happenings(workspace, start, numbers)
        report.extra["since"] = start
        report.extra["events"] = [
            {
                "id": ids.get(one.issue.number, one.marked_id),
                **{name: getattr(one.event, name) for name in ("issue", "at", "who", "what")},
                "detail": one.event.detail,
                "commit": one.event.commit,
                "title": one.issue.title,
                "synced": one.by_sync,
            }
            for one in found
            if everything or not one.by_sync
        ]

    execute("activity", common, lambda _: in_workspace("activity", common, job), _show)


def _start(since: str) -> datetime:
    """Days and dates are the user's own, unless a zone is given."""
    word, now = since.strip().lower(), datetime.now(UTC)
    try:
        if match := re.fullmatch(r"([0-9]+) ?([mhdw])", word):
            start = now - timedelta(**{_UNITS[match[2]]: int(match[1])})
        elif word in ("today", "yesterday"):
            day = now.astimezone().date() - timedelta(days=word == "yesterday")
            start = datetime.combine(day, time())
        else:
            start = datetime.fromisoformat(word.upper())
        return max(start.astimezone(UTC), _EARLIEST)
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"--since takes a span like 3h, yesterday, or a date like 2026-03-14; not `{since}`"
        ) from None


def _issues(roster: "Roster", arguments: list[str], report: Report) -> set[int]:
    """The issues that the BUG arguments stand for. A `#NUMBER` needs no file."""
    from gitea_sync.local.selection import issue_number
    from gitea_sync.local.tracker.naming import files_called, unknown

    numbers = set()
    for argument in arguments:
        if number := issue_number(argument):
            numbers.add(number)
        elif not (found := files_called(roster, argument)):
            raise unknown(roster, argument)
        elif linked := {bug.issue for bug in found if bug.issue}:
            numbers |= linked
        else:
            report.warn(f"{argument} has no issue yet")
    return numbers


def _show(report: Report) -> None:
    from gitea_sync.cli.tracker.table import plain

    events, room = report.extra.get("events", []), terminal.columns()
    if room is None:
        terminal.page(
            plain([e["at"], e["id"] or "", f"#{e['issue']}", e["who"], e["what"], _detail(e)])
            for e in events
        )
    elif events:
        terminal.page(_story(events, room))
    elif "since" in report.extra:
        terminal.say(f"Nobody has done anything on Gitea since {moment(report.extra['since'])}.")


def _story(events: list[dict[str, Any]], room: int) -> list[terminal.Line]:
    """Events that follow one another on an issue stand under one heading."""
    from gitea_sync.cli.tracker.table import fitted

    lines: list[terminal.Line] = []
    for index, event in enumerate(events):
        if not index or events[index - 1]["issue"] != event["issue"]:
            bug_id, title = event["id"], event["title"]
            named = title if not bug_id or title.startswith(bug_id) else f"{bug_id}: {title}"
            lines.append([(fitted(f"#{event['issue']} {named}", room), "bold")])
        when = f"  {datetime.fromisoformat(event['at']).astimezone():%Y-%m-%d %H:%M}  "
        detail = "" if event["what"] == "opened" else _detail(event)
        colon = ":" if event["what"] == "commented" else ""
        by = " by commit" if event["commit"] and event["what"] != "committed" else ""
        words = f"{event['who']} {event['what']}{colon}{by} {detail}"
        colour = "dim" if event["synced"] else ""
        lines.append([(when, "dim"), (fitted(words, room - len(when)), colour)])
    return lines


def _detail(event: dict[str, Any]) -> str:
    return " ".join(event["detail"].split())
