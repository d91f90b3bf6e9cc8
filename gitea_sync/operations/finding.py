"""`list`, `show` and `search`: bugs from the files alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NotRequired, TypedDict

from gitea_sync.core import remedies
from gitea_sync.core.identity.ids import natural_order
from gitea_sync.core.record import Value
from gitea_sync.errors import SyncError, UsageError
from gitea_sync.local.code.bugs import Commit
from gitea_sync.local.project import Project
from gitea_sync.local.scan import Progress, no_progress
from gitea_sync.local.tracker import search as searching
from gitea_sync.local.tracker import sections
from gitea_sync.local.tracker.bugs import Bug, Tracker
from gitea_sync.local.tracker.query import Filters as Filters
from gitea_sync.local.tracker.query import Query
from gitea_sync.report import Result
from gitea_sync.settings.declared import Settings

_HITS_SHOWN = 10


class Described(TypedDict):
    id: str
    path: str
    title: str
    status: str
    closed: bool
    held: bool
    issue: int | None
    url: str | None
    fields: dict[str, Value]


class Whole(Described):
    text: str
    sections: dict[str, str]
    comments: list[dict[str, Any]]
    attachments: list[dict[str, Any]]
    commits: list[Commit]
    closing_commit: str | None
    held_because: str | None


class Hit(Described):
    snippet: str
    score: float
    worktree: str | None
    """The other worktree that has the bug, if this one does not."""


class Listed(TypedDict):
    bugs: list[Described]
    total: int
    counts: NotRequired[dict[str, int]]


@dataclass
class Listing(Result[Listed]):
    columns: list[str] = field(default_factory=list)
    """The fields that were asked for as columns."""
    extras: list[str] = field(default_factory=list)
    """Those that a table should otherwise show, where it has room."""


def list_bugs(
    settings: Settings,
    filters: Filters,
    sort: str = "",
    count_by: str | None = None,
    columns: str = "",
    *,
    ready: bool = False,
) -> Listing:
    with Listing("list") as result:
        tracker = Tracker(Project.of(settings), result)
        query = Query(tracker)
        bugs = query.chosen(filters, open_by_default=count_by != "file")
        bugs = query.ordered(query.ready(bugs) if ready else bugs, sort)
        tracker.warn_of_misread()
        listed = [described(tracker, bug) for bug in bugs[: None if count_by else filters.limit]]
        result.value = Listed(bugs=listed, total=len(bugs))
        if count_by:
            counts = query.counted(bugs, count_by).items()
            commonest = sorted(counts, key=lambda item: (-item[1], natural_order(item[0])))
            result.value["counts"] = dict(commonest[: filters.limit])
        result.columns = [query.name(key) for key in columns.split(",") if key.strip()]
        sorted_by = (tracker.field_name(key.strip().lstrip("-")) for key in sort.split(","))
        result.extras = [*filter(None, sorted_by), *settings.labels.scoped]
    return result


def show(
    settings: Settings,
    name: str,
    section: str | None = None,
    browse: Callable[[str], bool] | None = None,
) -> Result[list[Whole]]:
    """`browse` gets the address of the bug's issue, and says whether it has opened it.

    With a `section`, `text` and `sections` have only that one.
    """
    with Result[list[Whole]]("show", key="bugs") as result:
        tracker = Tracker(Project.of(settings), result)
        bug = tracker.bug_called(name)
        if browse:
            if not bug.issue:
                push = remedies.command("push", bug.id)
                caveat = tracker.caveats([bug]).get(bug.name, "")
                raise UsageError(f"{bug.id} has no issue yet; {push} creates it{caveat}")
            settings.require_server()
            url = tracker.url(bug) or ""
            if not (url.startswith(("http://", "https://")) and browse(url)):
                raise SyncError(f"cannot open {url} in a browser; set BROWSER")
        parts = sections.of(text := tracker.text(bug))
        if section is not None:
            if not (found := sections.outermost(lines := text.split("\n"), section)):
                known = f"it has {', '.join(parts)}" if parts else "it has no headings"
                raise UsageError(f"{bug.id} has no section `{section}`; {known}")
            text = "\n\n".join(each.text(lines) for each in found)
            parts = {found[0].name: text}
        code = tracker.code
        commits = code.commits(bug) if section is None and not browse else []
        comments, attachments = tracker.thread(bug)
        whole = Whole(
            **described(tracker, bug),
            text=text,
            sections=parts,
            comments=comments,
            attachments=attachments,
            commits=commits,
            closing_commit=code.closing_commit(bug, commits) if tracker.is_closed(bug) else None,
            held_because=tracker.held.get(bug.id),
        )
        result.value = [whole]
        if bug.stray_status:
            tracker.warn_of_misread()
    return result


def search(
    settings: Settings, text: str, filters: Filters, progress: Progress = no_progress
) -> Result[list[Hit]]:
    with Result[list[Hit]]("search", key="bugs") as result:
        if not text.strip():
            raise UsageError("there is nothing to search for; give some words")
        tracker = Tracker(Project.of(settings), result, progress).with_other_worktrees()
        among = Query(tracker).chosen(filters, open_by_default=False)
        limit = _HITS_SHOWN if filters.limit is None else filters.limit
        tracker.warn_of_misread()
        hits = searching.search(tracker, text, among, limit)
        if not hits and "\n" not in text.strip():
            hits = [*islice(searching.literally(tracker, text, among), limit)]
        result.value = [described_hit(tracker, *hit) for hit in hits]
    return result


def described(tracker: Tracker, bug: Bug) -> Described:
    return Described(
        id=bug.id,
        path=tracker.path(bug),
        title=bug.title,
        status=bug.status,
        closed=tracker.is_closed(bug),
        held=bug.id in tracker.held,
        issue=bug.issue,
        url=tracker.url(bug),
        fields=bug.fields,
    )


def described_hit(tracker: Tracker, bug: Bug, score: float, snippet: str) -> Hit:
    worktree = tracker.elsewhere.get(bug.name)
    return Hit(**described(tracker, bug), snippet=snippet, score=round(score, 3), worktree=worktree)
