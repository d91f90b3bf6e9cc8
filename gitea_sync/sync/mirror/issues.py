"""A local copy of the repository's issues, kept fresh with one `since` request."""

from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from gitea_sync.core.body import parts
from gitea_sync.core.decide.summary import IssueSummary, Kind, summarise
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar import blockers
from gitea_sync.core.issue import Issue, Label, Repository
from gitea_sync.core.marker.marker import Marker
from gitea_sync.core.times import timestamp
from gitea_sync.errors import RequestError, ServerError
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.background import side_by_side, started
from gitea_sync.state.store import Store
from gitea_sync.sync.mirror.cursor import is_fresh, next_cursor


class Mirror:
    """It lasts for one run."""

    def __init__(self, store: Store, rules: Rules) -> None:
        self._cache, self._notes, self._rules = store.issues, store.notes, rules
        self._bases = store.bases
        self._unsaved: dict[int, Issue] = {}
        """Issues that were listed in another run's turn to write the cache."""
        self._naming: dict[str, list[IssueSummary]] = {}
        self.summaries: dict[int, IssueSummary] = {}
        self.newest = 0
        self.latest = ""
        """An `updated_at` that Gitea's clock had reached before this run's listing was taken."""
        self.changed = self.listed_in_full = False
        self._api: Api | None = None
        """It is asked for blockers. There is none offline, or where dependencies are off."""
        self._index(self._cache.summaries().values())

    def refresh(self, api: Api, now: datetime, *, full: bool, repository: Repository) -> None:
        """A failed listing ends the run, and leaves the cursor where it was."""
        keys = self._rules.sidebar_keys
        self._api = api if repository.has_dependencies else None
        self._began = timestamp(min(now, datetime.now(UTC)))  # A proxy's clock may be ahead.
        # Summaries depend on these settings, so a change of them reads every issue again.
        read_with = repr((sorted(keys.items()), repository.has_dependencies)) if keys else ""
        if read_with != self._cache.read_with.get():
            full = True
            self._index([summary._replace(hash=None) for summary in self.summaries.values()])
            with self._cache.writing() as allowed:
                if allowed:
                    self._cache.distrust(self._cache.read_with, read_with)
        cursor, fresh = self._notes.cursor.get(), is_fresh(self._notes.listed_in_full.get(), now)
        try:
            if full or not (cursor and fresh and self._catch_up(api, cursor)):
                self.listed_in_full = True
                self.latest = ""  # What was known may be from before a restore.
                for number in set(self.summaries) - self._take(api.issues()):
                    self.reread(api, number)
        except RequestError as error:
            raise ServerError(f"{error}; nothing is decided on a partial listing") from None
        with self._cache.writing() as allowed:
            if allowed:
                times = (summary.updated_at for summary in self.summaries.values())
                cursor, sighting = next_cursor(times, self.latest, now, self._cache.sighting.get())
                self._notes.cursor.set(cursor)
                self._cache.sighting.set(sighting)
                if self.listed_in_full:
                    self._notes.listed_in_full.set(timestamp(now))

    def look_for_new(self, api: Api, above: int) -> None:
        """New issues are listed first, so read on only until the number `above` is passed."""
        for page in api.issues(self._notes.cursor.get()):
            self.put(page)
            if any(issue.number <= above for issue in page):
                return

    def reread(self, api: Api, number: int) -> Issue | None:
        """The issue as it is now. It is a pull request, or None, where there is no such issue."""
        issue = api.issue(number)
        if issue and not issue.is_pull_request:
            self.put([issue])
            return self.issue(number)
        with self._cache.writing() as allowed:
            if summary := self.summaries.pop(number, None):
                self._unname(summary)
                if allowed:
                    self._cache.remove(number)
                    self._bases.forget(number)
        return issue

    def put(self, issues: Iterable[Issue]) -> None:
        if self._api:
            issues = self._with_blockers(self._api, issues)
        if changed := [issue for issue in issues if self._is_news(issue)]:
            summaries = [summarise(i, self._rules, self.summaries.get(i.number)) for i in changed]
            for new in summaries:
                old = self.summaries.get(new.number)
                if old and old.created_at not in ("", new.created_at):
                    self._bases.forget(new.number)
            self.update(summaries, changed)
            self.changed = True

    def update(self, summaries: Sequence[IssueSummary], issues: Sequence[Issue] = ()) -> None:
        with self._cache.writing() as allowed:
            if allowed:
                self._cache.put(issues, summaries)
                for issue in issues:
                    self._unsaved.pop(issue.number, None)
            else:
                self._unsaved |= {issue.number: issue for issue in issues}
            self._index(summaries)

    def issue(self, number: int) -> Issue | None:
        if number not in self.summaries:
            return None
        return self._unsaved.get(number) or self._cache.issue(number)

    def marker(self, number: int) -> Marker | None:
        issue = self.issue(number)
        return parts.marker_in(issue.body) if issue else None

    def issues(self) -> Iterator[Issue]:
        return filter(None, map(self.issue, sorted(self.summaries)))

    def naming(self, bug_id: str) -> list[IssueSummary]:
        """The issues that name this id, lowest number first."""
        return [*self._naming.get(bug_id, ())]

    def namesakes(self) -> Iterator[list[Issue]]:
        """Each group of issues whose markers name the same id, if only as an earlier one."""
        for bug_id in [bug_id for bug_id, named in self._naming.items() if len(named) > 1]:
            marked = [s for s in self.naming(bug_id) if s.kind == Kind.MARKED]
            if len(marked) > 1:
                yield [issue for s in marked if (issue := self.issue(s.number))]

    def newly_named(self) -> list[IssueSummary]:
        """The issues whose ids have not been made into links yet, where others mention them."""
        return [summary for summary in self.summaries.values() if not summary.mentions_linked]

    def labels(self) -> set[Label]:
        return {label for issue in self.issues() for label in issue.labels}

    def _with_blockers(self, api: Api, issues: Iterable[Issue]) -> Iterable[Issue]:
        """Each issue takes a request, so an answer is kept until its `updated_at` moves.

        That counts whole seconds only, and a second change within one would not show. So an answer
        is reused only if it was given in a later second than the issue's.
        """

        def completed(issue: Issue) -> Issue:
            old = self.issue(issue.number)
            if old and old.blockers_at > old.updated_at == issue.updated_at:
                return replace(issue, blockers=old.blockers, blockers_at=old.blockers_at)
            return replace(issue, blockers=api.blockers(issue.number), blockers_at=self._began)

        found = {issue.number: issue for issue in issues}
        is_on = blockers.NAME in self._rules.sidebar_keys
        lacking = [i for i in found.values() if i.blockers is None and (is_on or _is_bound(i))]
        return (found | {i.number: i for i in side_by_side(completed, lacking)}).values()

    def _is_news(self, issue: Issue) -> bool:
        summary = self.summaries.get(issue.number)
        return (
            summary is None
            or summary.updated_at != issue.updated_at
            or (self.listed_in_full and not summary.hash)
            or vars(issue) != vars(self.issue(issue.number) or issue)
        )

    def _index(self, summaries: Iterable[IssueSummary]) -> None:
        for summary in summaries:
            if old := self.summaries.get(summary.number):
                self._unname(old)
            self.summaries[summary.number] = summary
            for claim in summary.ids:
                insort(self._naming.setdefault(claim, []), summary)
            self.newest = max(self.newest, summary.number)

    def _unname(self, summary: IssueSummary) -> None:
        for claim in summary.ids:
            self._naming[claim].remove(summary)

    def _catch_up(self, api: Api, cursor: str) -> bool:
        """Whether the mirror is now complete. Only the count shows a deletion."""
        counting = started(api.newest)
        self.latest = max((s.updated_at for s in self.summaries.values()), default="")
        self._take(api.issues(cursor))
        newest, total = counting.result()
        for issue in newest:
            if (known := self.summaries.get(issue.number)) and issue.updated_at < min(
                known.updated_at, cursor
            ):
                return False  # Gitea has been restored, and `since` shows nothing of that.
        self.put(issue for issue in newest if issue.number not in self.summaries)
        # An issue that was opened between the two requests calls for a recount, not a full listing.
        return len(self.summaries) == total or len(self.summaries) == api.newest()[1]

    def _take(self, pages: Iterable[list[Issue]]) -> set[int]:
        """Returns the numbers that were listed."""
        numbers: set[int] = set()
        for index, page in enumerate(pages):
            if index == 0:  # A later page may show an edit that is later than one it misses.
                self.latest = max([self.latest, *(issue.updated_at for issue in page)])
            self.put(page)
            numbers |= {issue.number for issue in page}
        return numbers


def _is_bound(issue: Issue) -> bool:
    """Whether another clone's setting has made this issue's blockers a part of its bug."""
    marker = parts.marker_in(issue.body) if f'"{blockers.NAME}":["' in issue.body else None
    return bool(marker and marker.snapshot.sidebar.blockers)
