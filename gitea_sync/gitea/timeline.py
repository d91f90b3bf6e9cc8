"""An issue's timeline: who did what to it, and when."""

import html
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from gitea_sync.core.code.hashes import short
from gitea_sync.core.code.messages import closing_words, subject
from gitea_sync.core.issue import Issue
from gitea_sync.core.times import timestamp
from gitea_sync.gitea import code, shapes
from gitea_sync.gitea.api import Api

_PLAIN = {"lock": "locked", "unlock": "unlocked", "pin": "pinned", "unpin": "unpinned"}


class Aspect(Enum):
    """What a push can change or cause. A field of the sidebar has its own name as its value."""

    OPENING = "opening"
    STATE = "state"
    TITLE = "title"
    LABEL = "label"
    ASSIGNEE = "assignees"
    MILESTONE = "milestone"
    DUE = "due"
    BLOCKER = "blocked_by"
    MENTION = "mention"


class Event(NamedTuple):
    at: str
    who: str
    what: str
    """The verb that people read, such as `labelled`."""
    detail: str = ""
    """What follows that verb, such as the label's name."""
    aspect: Aspect | None = None
    sets: bool = True
    """Whether it closed the issue or gave it something, and did not take that away."""
    subject: int = 0
    """The number of the issue that mentions this one, or is at the other end of a dependency."""
    other_body: str = ""
    merged_at: str = ""
    """If that is a pull request which closes this issue."""
    commit: str | None = None

    @property
    def topic(self) -> str:
        """What it changed, if anything. A later event on the same topic replaces it."""
        if self.aspect in (Aspect.LABEL, Aspect.ASSIGNEE, Aspect.BLOCKER):
            return f"{self.aspect} {self.detail}"
        return "" if self.aspect in (None, Aspect.MENTION) else str(self.aspect)


def timeline(api: Api, number: int, since: str = "") -> list[Event]:
    """Oldest first."""
    found = dict(api.timeline(lambda item: (item["id"], _event(item)), number, since))
    # `since` also finds an old comment that was edited.
    return [found[key] for key in sorted(found) if found[key].at >= since]


def last_close(api: Api, issue: Issue) -> Event | None:
    events = timeline(api, issue.number)
    closes = [at for at, event in enumerate(events, 1) if event.what == "closed"]
    return with_its_commit(api, issue.number, events[: closes[-1]]) if closes else None


def with_its_commit(api: Api, number: int, events: list[Event], fixes: Sequence[str] = ()) -> Event:
    """The close that ends these events. `fixes` are those that the bug records.

    Gitea's own entry names no commit, and the one before it may be of any branch.
    """
    close, *earlier = reversed(events)
    previous = next((event for event in earlier if event.what == "closed"), None)
    after = previous.at if previous else ""

    def causes() -> Iterator[code.Commit | None]:
        for event in earlier[: earlier.index(previous) if previous else None]:
            commit = code.commit(api, event.commit) if event.commit else None
            if commit and f"#{number}" in closing_words(commit.message):
                yield None if code.commit(api, commit.hash, unless_on="HEAD") else commit
        for event in earlier:
            yield code.merge_of(api, event.subject) if after < event.merged_at <= close.at else None
        for commit in (code.commit(api, word) for word in reversed(fixes)):
            yield commit if commit and after < timestamp(commit.committed) <= close.at else None

    if not (cause := next(filter(None, causes()), None)):
        return close
    return close._replace(detail=f"{short(cause.hash)} {subject(cause.message)}", commit=cause.hash)


def _event(data: Any) -> Event:
    kind, body = str(data["type"]), data.get("body") or ""
    event = partial(Event, shapes.utc(data["created_at"]), shapes.login(data.get("user")))
    match kind:
        case "comment":
            return event("commented", body)
        case "close":
            return event("closed", body, Aspect.STATE)
        case "reopen":
            return event("reopened", body, Aspect.STATE, False)
        case "added_deadline" | "modified_deadline":
            return event("set the due date", body.partition("|")[0], Aspect.DUE)  # `new|old`
        case "removed_deadline":
            return event("removed the due date", body, Aspect.DUE, False)
        case "change_title":
            return event("renamed", data["new_title"], Aspect.TITLE)
        case "label":
            name, sets = (data.get("label") or {}).get("name", ""), body == "1"
            return event("labelled" if sets else "unlabelled", name, Aspect.LABEL, sets)
        case "assignees":
            login, sets = shapes.login(data.get("assignee")), not data.get("removed_assignee")
            return event("assigned" if sets else "unassigned", login, Aspect.ASSIGNEE, sets)
        case "milestone":
            new = data.get("milestone")
            what = "set the milestone" if new else "removed the milestone"
            title = (new or data.get("old_milestone") or {}).get("title", "")
            return event(what, title, Aspect.MILESTONE, bool(new))
        case "commit_ref":
            sha, words = data["ref_commit_sha"], html.unescape(re.sub(r"<[^>]*>", "", body))
            return event("committed", f"{short(sha)} {words}", commit=sha)
        case "issue_ref" | "comment_ref" | "pull_ref" if source := data.get("ref_issue"):
            text = (source.get("body") or "") if kind == "issue_ref" else ""
            merged = (source.get("pull_request") or {}).get("merged_at") or ""
            # A pull request of another repository has a number that means something else here.
            is_ours = source["html_url"].rsplit("/", 2)[0] == data["issue_url"].rsplit("/", 2)[0]
            closes = merged and is_ours and data.get("ref_action") == "closes"
            where, at = f"in {_named(source)}", shapes.utc(merged) if closes else ""
            return event("mentioned", where, Aspect.MENTION, True, source["number"], text, at)
        case "add_dependency" | "remove_dependency" if other := data.get("dependent_issue"):
            sets, text = kind == "add_dependency", other.get("body") or ""
            what = "added a dependency" if sets else "removed a dependency"
            return event(what, _named(other), Aspect.BLOCKER, sets, other["number"], text)
    return event(_PLAIN[kind], body) if kind in _PLAIN else event(kind.replace("_", " "))


def _named(issue: Any) -> str:
    return f"#{issue['number']} {issue['title']}"
