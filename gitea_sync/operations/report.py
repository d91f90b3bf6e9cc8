"""`report`: what happened to the bugs in a period or a release, from the files and git alone."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from heapq import nlargest
from typing import NamedTuple, TypedDict

from gitea_sync.core.code.hashes import short
from gitea_sync.core.identity.ids import natural_order
from gitea_sync.core.merge import sightings
from gitea_sync.core.record import CREATION_FIELDS, Record
from gitea_sync.core.times import timestamp, timestamp_at
from gitea_sync.errors import UsageError
from gitea_sync.files.encoding import MAX_BYTES
from gitea_sync.git import commits
from gitea_sync.git.checkout import GitError
from gitea_sync.git.objects import GitObjects
from gitea_sync.local.code.bugs import BugsInCode
from gitea_sync.local.code.files import BugFiles
from gitea_sync.local.code.graph import Line
from gitea_sync.local.project import Project
from gitea_sync.local.scan import summaries
from gitea_sync.local.screening import first_secret, problem_since_sync
from gitea_sync.local.tracker.bugs import Tracker
from gitea_sync.operations.inputs import start_of
from gitea_sync.report import Result
from gitea_sync.settings.declared import Settings
from gitea_sync.state.files import FileSummary

_TOP = 5
_MOST_POINTS = 12


Version = tuple[str, FileSummary]
"""With its time, which is empty for what stood there before the period."""

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?")


class Reported(TypedDict):
    id: str
    title: str
    status: str
    url: str | None
    fixes: list[str]
    seen: int
    """How often, in the period."""


class Point(TypedDict):
    at: str
    open: int


class Summary(TypedDict):
    period: str
    opened: list[Reported]
    closed: list[Reported]
    reopened: list[Reported]
    seen: list[Reported]
    files: dict[str, int]
    trend: list[Point]


class _Period(NamedTuple):
    name: str
    start: datetime
    end: datetime
    versions: list[Version]
    line: Line | None = None
    """The commits that lead to the end of a range. The `earlier` ones lead to its start."""
    earlier: Container[int] = ()


def committed(code: BugsInCode, tip: int, counts: Callable[[int], bool]) -> list[Version]:
    """What a branch's latest commits wrote, as far back as they count, and what stood before."""
    graph, folder = code.graph, code.project.folder
    checkout, inside = graph.checkout, folder.path.relative_to(graph.checkout.root)
    steps, written = graph.first_parents(tip), []
    start = max((place for place, step in enumerate(steps, 1) if not counts(step)), default=0)
    if start:
        tree = checkout.run("ls-tree", "-rz", graph.hashes[steps[start - 1]], "--", str(inside))
        entries = (entry.split(None, 3) for entry in tree.split("\0") if entry)
        written += [("", path, blob) for _, _, blob, path in entries]
    for change in commits.changes(
        checkout, map(graph.with_parent, steps[start:]), "--", str(inside)
    ):
        at = timestamp_at(graph.times[graph.places[change.commit]])
        written.append((at, change.path, change.blob))
    times, files = [], []
    with closing(GitObjects(checkout, MAX_BYTES, may_fetch=False)) as objects:
        for at, path, blob in written:
            name = path.split("/", len(inside.parts))[-1]
            if blob and folder.is_bug(name) and (data := objects.blob(blob)):
                times.append(at)
                files.append((name, data))
        if not objects.is_whole:
            code.warn("this partial clone lacks old versions of the bugs, so the report has gaps")
    rows = summaries(files, code.project.settings)
    return [(at, bug) for at, bug in zip(times, rows, strict=True) if not bug.error]


class Course:
    """One bug's. With `since`, a file that is new to git is dated by its own fields."""

    def __init__(
        self, versions: Sequence[Version], is_closed: Callable[[str], bool], since: str
    ) -> None:
        (added, first), self.last = versions[0], versions[-1][1]

        def dated(otherwise: str, *names: str) -> str:
            dates = (_DATE.match(first.word(name)) for name in names if since)
            if not (date := next((match[0].replace(" ", "T") for match in dates if match), "")):
                return otherwise
            return max(date, since) if date >= since[: len(date)] else ""

        is_new = bool(added) or (bool(since) and len(versions) == 1)  # The latter has no git.
        self.opened = dated(added, *CREATION_FIELDS) if is_new else ""
        self._turns = [self.opened]
        """When it became open, then closed, then open again. Empty is before the period."""
        for at, bug in versions:
            if is_closed(bug.status) == len(self._turns) % 2:
                is_dated = is_new and bug is first
                self._turns.append(dated(self.opened, "status_updated") if is_dated else at)
        self.was_closed = is_closed(self.last.status) and bool(self._turns[-1])
        self.was_reopened = len(self._turns) > 2
        is_recent = bool(self.opened or (is_new and dated("", "last_seen")))
        before, after = (sightings.count(Record("", "", bug.fields)) for bug in (first, self.last))
        self.seen = after if is_recent else after - before

    def was_open(self, moment: str) -> bool:
        return sum(at <= moment for at in self._turns) % 2 == 1


def report(settings: Settings, revisions: str = "", since: str | None = None) -> Result[Summary]:
    """It is written to be published, so it leaves out the bugs and fields that do not sync."""
    with Result[Summary]("report") as result:
        if revisions and since:
            raise UsageError("give a range of commits or --since, and not both")
        tracker = Tracker(Project.of(settings), result)
        tracker.private = tracker.maybe_private()
        tracker.bugs = [bug.without(tracker.private) for bug in tracker.bugs]
        code = tracker.code
        period = _range(code, revisions) if revisions else _since(code, start_of(since or "1w"))
        result.value = _summary(tracker, code, period)
    return result


def _range(code: BugsInCode, revisions: str) -> _Period:
    first, last = (name or "HEAD" for name in revisions.replace("...", "..").partition("..")[::2])
    try:
        graph, ends = code.graph, (code.commit_called(first), code.commit_called(last))
    except GitError as error:
        raise UsageError(f"{revisions} cannot be read: {error}; use --since") from None
    earlier, whole = map(graph.line, ends)
    if ends[1] in earlier and ends[0] not in whole:
        raise UsageError(f"{last} comes before {first}; give the range as {last}..{first}")
    start, end = (datetime.fromtimestamp(graph.times[commit], UTC) for commit in ends)
    versions = committed(code, ends[1], lambda commit: commit not in earlier)
    return _Period(f"from {first} to {last}", start, end, versions, whole, earlier)


def _since(code: BugsInCode, start: datetime) -> _Period:
    end, now, versions = datetime.now(UTC), "", []
    with code.or_warning("only the dates in the files are used, so reopened bugs are unknown"):
        if (graph := code.graph).head:
            versions = committed(
                code, max(graph.head), lambda c: graph.times[c] >= start.timestamp()
            )
            now = timestamp(end)
    name = f"from {start.astimezone():%Y-%m-%d} to {end.astimezone():%Y-%m-%d}"
    return _Period(name, start, end, [*versions, *((now, bug) for bug in code.bugs)])


def _summary(tracker: Tracker, code: BugsInCode, period: _Period) -> Summary:
    by_id: dict[str, list[Version]] = {}
    for at, bug in period.versions:
        by_id.setdefault(bug.id, []).append((at, bug.without(tracker.private)))
    since, is_closed = "" if period.line else timestamp(period.start), tracker.vocabulary.is_closed
    public = tracker.public(tracker.unignored(tracker.bugs))
    courses = {
        bug: Course(by_id[bug.id], is_closed, since)
        for bug in sorted(public, key=lambda bug: natural_order(bug.id))
        if bug.id in by_id
    }
    fixes: dict[str, list[int]] = {}
    with suppress(GitError):  # `BugFiles` warns of it.
        line = period.line or code.graph.head
        undone = code.graph.undone(line)
        for name, found in code.fixes(tracker.bugs).items():
            if own := {fix for fix in (*found.named, *found.claiming) if fix in line}:
                fixes[name] = sorted(own - undone.keys())

    def was_closed(bug: FileSummary) -> bool:
        """A release has the bugs that it fixes, though their files are often closed just after."""
        if period.line and (own := fixes.get(bug.name)) is not None:
            return bool(own) and own[-1] not in period.earlier and is_closed(status(bug))
        return courses[bug].was_closed

    def status(bug: FileSummary) -> str:
        return (courses[bug].last if is_closed(courses[bug].last.status) else bug).status

    def reported(bug: FileSummary) -> Reported:
        is_held = first_secret(bug.title) or (
            not bug.issue and problem_since_sync(code.project, code.project.folder, bug.name)
        )
        return Reported(
            id=bug.id,
            title="(held back; see gitea-sync status)" if is_held else bug.short_title,
            status=status(bug),
            url=tracker.url(bug),
            fixes=[short(code.graph.hashes[commit]) for commit in fixes.get(bug.name, ())],
            seen=courses[bug].seen,
        )

    opened, closed = [bug for bug in courses if courses[bug].opened], [*filter(was_closed, courses)]
    reopened = [bug for bug, course in courses.items() if course.was_reopened]
    seen = [bug for bug, course in courses.items() if course.seen > bool(course.opened)]
    files, active = BugFiles(code), dict.fromkeys([*opened, *closed, *reopened, *seen])
    hottest = Counter(path for bug in active for path in files.of(bug))
    return Summary(
        period=period.name,
        opened=[*map(reported, opened)],
        closed=[*map(reported, closed)],
        reopened=[*map(reported, reopened)],
        seen=[*map(reported, nlargest(_TOP, seen, key=lambda bug: courses[bug].seen))],
        files={} if "files" in tracker.private else dict(hottest.most_common(_TOP)),
        trend=_trend(courses.values(), period),
    )


def _trend(courses: Collection[Course], period: _Period) -> list[Point]:
    """A point for each day, or fewer. The first is before the period, and the last after it."""
    span = max(period.end - period.start, timedelta())
    parts = min(max(span.days, 1), _MOST_POINTS)
    times = [timestamp(period.start + span * part / parts) for part in range(parts + 1)]
    return [
        Point(at=at, open=sum(course.was_open(moment) for course in courses))
        for at, moment in zip(times, ["", *times[1:-1], "~"], strict=True)
    ]
