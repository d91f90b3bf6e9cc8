"""An issue's timeline: who did what to it, and when."""

import html
import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from gitea_sync.core.issue import Issue
from gitea_sync.core.times import timestamp
from gitea_sync.errors import RequestError
from gitea_sync.gitea import shapes
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.failures import expecting_the_api
from gitea_sync.gitea.paging import pages

_CLOSING_SECONDS = 5
_PLAIN = {
    "comment": "commented",
    "close": "closed",
    "reopen": "reopened",
    "added_deadline": "set the due date",
    "modified_deadline": "set the due date",
    "removed_deadline": "removed the due date",
    "lock": "locked",
    "unlock": "unlocked",
    "pin": "pinned",
    "unpin": "unpinned",
}


@dataclass(frozen=True)
class Event:
    issue: int
    at: str
    who: str
    what: str
    detail: str = ""
    aspect: str = ""
    """What it changed: `state`, `title`, `label`, `mention`, or a sidebar field."""
    subject: int | str | None = None
    """Which one: the id of a label, milestone or comment, a login, or a text with a mention."""
    commit: str | None = None
    other: str = ""
    """The body of the issue at the other end of a dependency."""


def timeline(api: Api, number: int, since: str) -> list[Event]:
    """Oldest first. This route's total counts only its own page, so it cannot tell the end."""
    path = f"{api.path}/issues/{number}/timeline"
    try:
        with expecting_the_api(api.client.url):
            walk = pages(api.client, path, {"since": since}, counted=False)
            found = {item["id"]: item for page in walk for item in page}
            events = [_event(number, found[key]) for key in sorted(found)]
    except RequestError:
        # For an issue that was deleted a moment ago, some versions answer 500.
        if api.issue(number) is None:
            return []
        raise
    # `since` also finds an old comment that was edited.
    return [event for event in _with_closing_commits(events) if event.at >= since]


def last_close(api: Api, issue: Issue) -> Event | None:
    since = datetime.fromisoformat(issue.closed_at) - timedelta(seconds=2 * _CLOSING_SECONDS)
    events = timeline(api, issue.number, timestamp(since))
    return next((event for event in reversed(events) if event.what == "closed"), None)


def _event(number: int, data: Any) -> Event:
    kind, body = str(data["type"]), data.get("body") or ""
    at = timestamp(datetime.fromisoformat(data["created_at"]))
    event = Event(number, at, shapes.login(data.get("user")), kind.replace("_", " "))
    if kind in _PLAIN:
        aspect = "state" if kind in ("close", "reopen") else ""
        detail = body.partition("|")[0] if kind.endswith("deadline") else body
        subject = data["id"] if kind == "comment" else None
        aspect = "due" if kind.endswith("deadline") else aspect
        return replace(event, what=_PLAIN[kind], detail=detail, aspect=aspect, subject=subject)
    if kind == "change_title":
        return replace(event, what="renamed", detail=data["new_title"], aspect="title")
    if kind == "label":
        label, what = data.get("label") or {}, "labelled" if body == "1" else "unlabelled"
        return Event(number, at, event.who, what, label.get("name", ""), "label", label.get("id"))
    if kind == "assignees":
        login = shapes.login(data.get("assignee"))
        what = "unassigned" if data.get("removed_assignee") else "assigned"
        return Event(number, at, event.who, what, login, "assignees", login)
    if kind == "milestone":
        new = data.get("milestone") or {}
        what = "set the milestone" if new else "removed the milestone"
        title = (new or data.get("old_milestone") or {}).get("title", "")
        return Event(number, at, event.who, what, title, "milestone", new.get("id"))
    if kind == "commit_ref":
        sha, subject = data["ref_commit_sha"], html.unescape(re.sub(r"<[^>]*>", "", body))
        return replace(event, what="committed", detail=f"{sha[:10]} {subject}", commit=sha)
    if kind in ("issue_ref", "comment_ref", "pull_ref") and (source := data.get("ref_issue")):
        text = (source.get("body") or "") if kind == "issue_ref" else ""
        return Event(number, at, event.who, "mentioned", f"in {_named(source)}", "mention", text)
    if kind.endswith("_dependency") and (other := data.get("dependent_issue")):
        what = "added a dependency" if kind.startswith("add") else "removed a dependency"
        # The event is entered at both ends alike, so the other end's marker may be the one to ask.
        changes = {
            "aspect": "blocked_by",
            "subject": other["number"],
            "other": other.get("body") or "",
        }
        return replace(event, what=what, detail=_named(other), **changes)
    return event


def _named(issue: Any) -> str:
    return f"#{issue['number']} {issue['title']}"


def _with_closing_commits(events: list[Event]) -> list[Event]:
    """Gitea enters a commit that says `fixes #7`, and then a close that does not name it."""
    joined: list[Event] = []
    for event in events:
        last = joined[-1] if joined else event
        gap = datetime.fromisoformat(event.at) - datetime.fromisoformat(last.at)
        is_cause = last.what == "committed" and last.who == event.who
        if event.aspect == "state" and is_cause and gap.total_seconds() <= _CLOSING_SECONDS:
            joined[-1] = replace(event, detail=last.detail, commit=last.commit)
        else:
            joined.append(event)
    return joined
