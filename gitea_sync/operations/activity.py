"""`activity`: what people did on Gitea, from the timelines of its issues."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import TypedDict

from gitea_sync.core.body.parts import marker_in, twin_of
from gitea_sync.core.code.hashes import hashes_in
from gitea_sync.core.fields import labels
from gitea_sync.core.fields.sidebar import due
from gitea_sync.core.issue import Issue, shown_title
from gitea_sync.core.record import Record, login_key
from gitea_sync.core.secret_check import for_a_list
from gitea_sync.core.times import timestamp
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.background import side_by_side
from gitea_sync.gitea.timeline import Aspect, Event, timeline, with_its_commit
from gitea_sync.local.index import issue_number
from gitea_sync.local.tracker.bugs import Tracker
from gitea_sync.operations.inputs import start_of
from gitea_sync.operations.workspace import Workspace, rebuilding
from gitea_sync.report import Action, Report, Result
from gitea_sync.settings.declared import Settings


class Activity(TypedDict):
    id: str | None
    issue: int
    at: str
    who: str
    what: str
    detail: str
    commit: str | None
    title: str
    synced: bool


class Activities(TypedDict):
    since: str
    events: list[Activity]
    """Newest first."""


@rebuilding
def activity(
    settings: Settings, bugs: Sequence[str] = (), since: str = "1d", *, everything: bool = False
) -> Result[Activities]:
    """`bugs` and `since` are as they were typed. `everything` keeps what syncing itself did."""
    with Result[Activities]("activity") as result, Workspace(settings) as workspace:
        start = timestamp(start_of(since))
        tracker = Tracker(workspace.project)
        ids, api = {bug.issue: bug.id for bug in tracker.files}, workspace.api
        numbers = _issues(tracker, bugs, result)
        workspace.look_up()
        listed = map(api.issue, numbers) if bugs else chain.from_iterable(api.issues(start))
        issues = list({issue.number: issue for issue in listed if issue}.values())
        attribution, fixed_in = Attribution(workspace, issues), settings.fields.fixed_in
        timelines = side_by_side(lambda issue: _events(api, issue, start, fixed_in), issues)
        marked = {i.number: marker.lineage.id for i in issues if (marker := marker_in(i.body))}
        events = [
            Activity(
                id=ids.get(issue.number) or marked.get(issue.number),
                issue=issue.number,
                at=event.at,
                who=event.who,
                what=event.what,
                detail=for_a_list(event.detail),
                commit=event.commit,
                title=for_a_list(issue.title),
                synced=by_sync,
            )
            for issue, its_events in zip(issues, timelines, strict=True)
            for event, by_sync in attribution.judged(issue, its_events)
            if everything or not by_sync
        ]
        result.value = Activities(since=start, events=sorted(events, key=itemgetter("at"))[::-1])
    return result


def _issues(tracker: Tracker, arguments: Sequence[str], report: Report) -> set[int]:
    """The issues that the BUG arguments stand for. A `#NUMBER` needs no file."""
    numbers = set()
    for argument in arguments:
        if number := issue_number(argument):
            numbers.add(number)
        elif linked := {bug.issue for bug in tracker.bugs_called(argument) if bug.issue}:
            numbers |= linked
        else:
            report.warn(f"{argument} has no issue yet")
    return numbers


def _events(api: Api, issue: Issue, since: str, fixed_in: str) -> list[Event]:
    """The timeline, and what it leaves out: the opening, closing commits and attachments."""
    events = [Event(issue.created_at, issue.author, "opened", issue.title, Aspect.OPENING)]
    events += timeline(api, issue.number)
    marker = marker_in(issue.body)
    fixes = hashes_in(" ".join(marker.outline.words(fixed_in))) if marker else ()
    for at, event in enumerate(events):
        if event.what == "closed" and event.at >= since:
            events[at] = with_its_commit(api, issue.number, events[: at + 1], fixes)
    closing = {event.commit for event in events if event.what == "closed"}
    events = [e for e in events if not (e.what == "committed" and e.commit in closing)]
    has_comments = any(event.what == "commented" and event.at >= since for event in events)
    # Gitea does not say who attached a file.
    files = [("someone", file) for file in issue.attachments]
    for comment in api.comments_on(issue.number) if has_comments else ():
        files += [(comment.author, file) for file in comment.attachments]
    events += [Event(file.created_at, who, "attached", file.name) for who, file in files]
    return [event for event in events if event.at >= since]


class Attribution:
    """Tells the events that syncing caused on an issue from those that people did.

    The account that syncs is often also a person's own. So what it did counts as syncing only if it
    could be: the marker, which records what a push left, does not contradict it, and no run here
    had to fetch it as an edit on Gitea.
    """

    def __init__(self, workspace: Workspace, issues: Collection[Issue]) -> None:
        self._settings, self._log = workspace.project.settings, workspace.log()
        # The job may have a token of its own, so the accounts that sync are those that have
        # opened the issues of bug files. A teammate's issue can get a file too, but most do not.
        own = [*filter(self._is_from_a_file, issues)]
        known = workspace.store.issues.summaries().values()
        authors = {s.number: s.author for s in known if self._is_no_import(s.number, s.ids)}
        authors |= {issue.number: issue.author for issue in own}
        accounts = {author for author, _ in Counter(authors.values()).most_common(1)}
        # Gitea counts the edits of a body. With none, the marker has been there from the start.
        accounts |= {issue.author for issue in own if issue.content_version == 0}
        self._accounts = accounts or {workspace.api.own_login() or ""}

    def judged(self, issue: Issue, events: list[Event]) -> Iterator[tuple[Event, bool]]:
        """Each event, oldest first, and whether syncing caused it."""
        for at, event in enumerate(events, 1):
            could_be = event.who in self._accounts and event.aspect and not event.commit
            yield event, bool(could_be and self._is_pushed(issue, event, events[at:]))

    def _is_pushed(self, issue: Issue, event: Event, later: list[Event]) -> bool:
        if twin_of(issue.body):
            return True
        if event.aspect is Aspect.OPENING:
            return self._is_from_a_file(issue)
        if event.aspect is Aspect.MENTION:
            return marker_in(event.other_body) is not None
        if (marker := marker_in(issue.body)) is None:
            return False
        replaced_at = next((other.at for other in later if other.topic == event.topic), None)
        if event.aspect is Aspect.BLOCKER:
            # Gitea enters the event at both ends alike, so either marker may be the one to ask.
            ends = ((marker, event.subject), (marker_in(event.other_body), issue.number))
            bound = [(m.snapshot.sidebar.blockers, number) for m, number in ends if m]
            has = [number in dict(field.value) for field, number in bound if field]
            return bool(replaced_at) or (bool(has) and any(has) == event.sets)
        is_from_the_web = event.aspect is Aspect.STATE and marker.bare
        if not replaced_at and (is_from_the_web or not self._shows(marker.outline, event)):
            return False
        # Another clone's push is pulled too, but then the marker has accepted that version.
        accepted = {version.hash for version in marker.lineage.accepted}
        return not any(
            event.at < run.started <= (replaced_at or run.started)
            and self._shows(change.after, event)
            and not self._shows(change.file_before, event)
            and change.after.hash not in accepted
            for run, change in self._log.about(issue=issue.number)
            if change.after and change.file_before and change.action is not Action.UNDONE
        )

    def _shows(self, record: Record, event: Event) -> bool:
        """Whether the record is as the event left the issue."""
        return _has(record, event, self._settings) == event.sets

    def _is_from_a_file(self, issue: Issue) -> bool:
        marker = marker_in(issue.body)
        ids = (marker.lineage.id, *marker.lineage.aliases) if marker else ()
        return self._is_no_import(issue.number, ids)

    def _is_no_import(self, number: int, ids: Collection[str]) -> bool:
        return bool(ids) and self._settings.import_.id_of(number) not in ids


def _has(record: Record, event: Event, settings: Settings) -> bool:
    """Whether the record has what the event gave to the issue, or took from it."""
    match event.aspect:
        case Aspect.TITLE:
            return shown_title(record.title) == event.detail
        case Aspect.STATE:
            return settings.status.vocabulary([]).is_closed(record.status)
        case Aspect.DUE:
            return due.day(record.fields.get(settings.fields.due)) == event.detail
        case Aspect.LABEL:
            meanings = labels.candidates(record, settings.labels.scoped)
            return labels.name_key(event.detail) in map(labels.label_key, meanings)
        case Aspect.MILESTONE:
            return event.detail.lower() == record.word("milestone").lower()
    return login_key(event.detail) in map(login_key, record.words(settings.fields.assignees))
