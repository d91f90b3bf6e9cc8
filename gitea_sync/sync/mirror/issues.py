"""A local copy of the repository's issues and comments, each kept fresh with one request."""

from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from gitea_sync.core.body import parts
from gitea_sync.core.decide.summary import IssueSummary, Kind, summarise
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar.blockers import Blockers
from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.issue import Catalog, Issue, Label
from gitea_sync.core.marker.marker import Marker
from gitea_sync.core.record import digest
from gitea_sync.core.times import timestamp
from gitea_sync.errors import RequestError, ServerError
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.background import side_by_side, started
from gitea_sync.gitea.catalog import RepositoryCatalog
from gitea_sync.report import Report
from gitea_sync.settings.declared import Settings
from gitea_sync.state.notes import Note
from gitea_sync.sync.connection import Connection
from gitea_sync.sync.mirror.cursor import is_fresh, next_cursor, safe_since
from gitea_sync.version import __version__

_T = TypeVar("_T")
FEW_COMMENTS = 100


class Mirror:
    """It lasts for one run, which began at the server's time `now`. Offline, it has no `catalog`.

    It also keeps Gitea's answers, so that idle runs do not ask again.
    """

    def __init__(
        self, connection: Connection, settings: Settings, report: Report, *, offline: bool
    ) -> None:
        self._connection, store = connection, connection.store
        self._cache, self._notes, self._bases = store.issues, store.notes, store.bases
        self.catalog = None
        if offline:
            self.repository, self.now = connection.last_seen(), datetime.now(UTC)
        else:
            self.repository, self.now = connection.look_up()
            self.catalog = RepositoryCatalog(connection.api, self._labels, report.warn)
            if store.remember(self.repository):
                report.warn(f"{self.repository.name} was created anew; its issues are read afresh")
        self._began = timestamp(min(self.now, datetime.now(UTC)))  # A proxy's clock may be ahead.
        home, keys = f"{self.repository.url}/issues/", settings.sidebar_keys
        # A summary holds under any status words, so the mirror need not wait for the folder's.
        self.rules = Rules(Vocabulary(), settings.labels, self.catalog or Catalog(), home, keys)
        self._unsaved: dict[int, Issue] = {}
        """Issues that were listed in another run's turn to write the cache."""
        self._naming: dict[str, list[IssueSummary]] = {}
        self.summaries: dict[int, IssueSummary] = {}
        self.newest = 0
        self.latest = ""
        """An `updated_at` that Gitea's clock had reached before this run's listing was taken."""
        self.listed_in_full = False
        summaries = [*self._cache.summaries().values()]
        # With other settings, or by another version, every issue is read again.
        sidebar = keys and (sorted(keys.items()), self.repository.has_dependencies)
        read_with = repr((__version__, sidebar))
        self._is_outdated = read_with != self._cache.read_with.get()
        if self._is_outdated:
            self._cache.distrust(read_with)
            summaries = [summary._replace(hash=None) for summary in summaries]
        self._index(summaries)

    def refresh(self, *, full: bool) -> None:
        """A failed listing ends the run, and leaves the cursor where it was."""
        api, now, full = self._connection.api, self.now, full or self._is_outdated
        cursor, fresh = self._notes.cursor.get(), is_fresh(self._notes.listed_in_full.get(), now)
        try:
            if full or not (cursor and fresh and self._catch_up(api, cursor)):
                self.listed_in_full = True
                self._notes.forget_answers()
                self.latest = ""  # What was known may be from before a restore.
                for number in set(self.summaries) - self._take(api.issues()):
                    self.reread(number)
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

    def refresh_comments(self) -> None:
        """Only a whole listing shows a deletion, so while they are few, each run lists them all.

        Beyond that, a deletion shows when its issue is next listed, within a day at the latest.
        """
        api, cache = self._connection.api, self._connection.store.comments
        since, total = self._notes.comments_cursor.get()
        counted = sum(summary.comments for summary in self.summaries.values())
        is_whole = since is None or max(total, counted) <= FEW_COMMENTS or self.listed_in_full
        cache.update(listed := api.comments(None if is_whole else since))
        counts = cache.counts()
        doubted = {n for n, one in self.summaries.items() if one.comments != counts.get(n, 0)}
        if is_whole:
            # A comment is given up only when its own issue lacks it too. If one is deleted and
            # another written between two pages, a third is skipped and the total still adds up.
            ids, total = {comment.id for comment in listed}, len(listed)
            doubted |= {n for n, on in cache.by_issue().items() if {c.id for c in on} - ids}
        for number in sorted(doubted):
            cache.update(listed := api.comments_on(number), all_on=number)
            # Deleting a comment does not list its issue anew, so the count is put right here.
            if summary := self.summaries.get(number):
                self.update([summary._replace(comments=len(listed))])
        self._notes.comments_cursor.set((safe_since(self.latest, self.now), total))

    def look_for_new(self, above: int) -> None:
        """New issues are listed first, so read on only until the number `above` is passed."""
        for page in self._connection.api.issues(self._notes.cursor.get()):
            self.put(page)
            if any(issue.number <= above for issue in page):
                return

    def reread(self, number: int) -> Issue | None:
        """The issue as it is now. It is a pull request, or None, where there is no such issue."""
        issue = self._connection.api.issue(number)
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

    def put(self, issues: Iterable[Issue]) -> bool:
        """Returns whether any of them was news."""
        if self.repository.has_dependencies:
            issues = self._with_blockers(self._connection.api, issues)
        if changed := [issue for issue in issues if self._is_news(issue)]:
            summaries = [summarise(i, self.rules, self.summaries.get(i.number)) for i in changed]
            for new in summaries:
                old = self.summaries.get(new.number)
                if old and old.created_at not in ("", new.created_at):
                    self._bases.forget(new.number)
            self.update(summaries, changed)
        return bool(changed)

    def update(self, summaries: Sequence[IssueSummary], issues: Sequence[Issue] = ()) -> None:
        marked = {s.number for s in summaries if s.kind in (Kind.MARKED, Kind.TWIN)}
        withheld = {i.number: self._withheld_by(i) for i in issues if i.number in marked}
        with self._cache.writing() as allowed:
            if allowed:
                self._cache.put(issues, summaries)
                self._cache.put_withheld(withheld)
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

    def is_member(self, login: str) -> bool:
        """Offline, someone whom no run has asked about is none."""
        return bool(self._answer(f"member {login}", lambda catalog: catalog.is_member(login)))

    def is_trusted(self, login: str) -> bool:
        """Like `is_member`, but an offline run, which writes nothing, trusts everyone."""
        return self.catalog is None or self.is_member(login)

    def is_pull_request(self, number: int) -> bool:
        """A number that proves to be an issue is put in the mirror."""

        def ask(_: object) -> bool:
            return (issue := self.reread(number)) is not None and issue.is_pull_request

        return number not in self.summaries and bool(self._answer(f"pull request {number}", ask))

    def former_titles(self, number: int) -> Sequence[str]:
        """Oldest first."""
        if (issue := self.issue(number)) is None:
            return ()
        question = f"titles {number} {digest(issue.title)}"
        return self._answer(question, lambda _: self._connection.api.former_titles(number)) or ()

    def _answer(self, question: str, ask: Callable[[RepositoryCatalog], _T]) -> _T | None:
        note: Note[_T | None] = self._notes.answer(question)
        if (answer := note.get()) is None and self.catalog:
            note.set(answer := ask(self.catalog))
        return answer

    def _withheld_by(self, issue: Issue) -> Sequence[str]:
        marker = parts.marker_in(issue.body) if '"withheld":[' in issue.body else None
        return marker.withheld if marker and self.is_member(issue.author) else ()

    def _labels(self) -> set[Label]:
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
        is_on = Blockers.NAME in self.rules.sidebar_keys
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
            known = self.summaries.get(issue.number)
            if known and issue.updated_at < min(known.updated_at, cursor):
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
            if self.put(page):
                self._notes.forget_answers("member")
            numbers |= {issue.number for issue in page}
        return numbers


def _is_bound(issue: Issue) -> bool:
    """Whether another clone's setting has made this issue's blockers a part of its bug."""
    marker = parts.marker_in(issue.body) if f'"{Blockers.NAME}":["' in issue.body else None
    return bool(marker and marker.snapshot.sidebar.blockers)
