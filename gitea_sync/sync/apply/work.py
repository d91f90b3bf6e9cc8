"""Carry out the steps of a plan, on a few threads where there are many requests to wait for."""

from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from gitea_sync.errors import BugError
from gitea_sync.report import Entry
from gitea_sync.state.runlog import RunLog
from gitea_sync.sync.apply.issue import IssueWriter
from gitea_sync.sync.apply.links import Links
from gitea_sync.sync.apply.order import CreateOrder
from gitea_sync.sync.apply.outcome import Outcome
from gitea_sync.sync.apply.shared import Shared
from gitea_sync.sync.apply.source_links import SourceLinks
from gitea_sync.sync.apply.step import apply_step
from gitea_sync.sync.guard import ChangeKind
from gitea_sync.sync.options import Watcher
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import Create, Import, Update, Writing

THREADS = 3
WORTH_THREADS = 8

Items = Sequence[tuple[Writing, Entry]]


class Work:
    """Only the thread that made it calls it, and only that thread reports or shows progress."""

    def __init__(
        self, plan: Plan, items: Items, barred: Set[ChangeKind], log: RunLog, watcher: Watcher
    ) -> None:
        self._run, self._report, self._items = plan.run, plan.report, items
        self._progress = watcher.progress
        order = CreateOrder(step.id for step, _ in items if isinstance(step, Create))
        links, sources = Links(plan.run, plan.planner.lookup), SourceLinks(plan.run)
        self._shared = Shared(plan.planner, log, barred, order, links, sources, watcher.stop)

    def apply(self, written: list[Path]) -> None:
        """Adds the files that were written to `written`, also when an error ends the run."""
        error = None
        for done, (entry, outcome) in enumerate(self._outcomes(), 1):
            vars(entry).update(vars(outcome.entry))
            written += outcome.written
            for warning in outcome.warnings:
                self._report.warn(warning)
            error = error or outcome.error
            self._progress("Syncing", done, len(self._items))
        if error:
            raise error

    def link_mentions(self) -> None:
        """Give links to the issues that mentioned a bug before it had an issue."""
        mirror, shared = self._run.mirror, self._shared
        news = mirror.newly_named()
        numbers = list(shared.links.lacking(news)) if news else []
        for done, number in enumerate(numbers, 1):
            if shared.must_stop():
                return
            writer = IssueWriter(self._run, shared.links, shared.sources)
            try:
                writer.redraw(number)
            except BugError as error:
                writer.warnings.append(f"#{number} did not get its links: {error}")
                news = []  # They stay news, so that the next run tries again.
            for warning in writer.warnings:
                self._report.warn(warning)
            self._progress("Linking", done, len(numbers))
        current = filter(None, (mirror.summaries.get(summary.number) for summary in news))
        mirror.update([summary._replace(mentions_linked=True) for summary in current])

    def _outcomes(self) -> Iterator[tuple[Entry, Outcome]]:
        """Creates go first and in order: numbers then follow ids, and updates can link to them."""

        def those(test: Callable[[Writing], bool]) -> Items:
            return [item for item in self._items if test(item[0])]

        creates = those(lambda step: isinstance(step, Create))
        pushes = those(lambda step: isinstance(step, Update) and step.writes.draft is not None)
        pulls = those(lambda step: isinstance(step, Update) and step.writes.draft is None)
        yield from self._each(creates, requests=len(creates))
        yield from self._each(those(lambda step: isinstance(step, Import)), requests=0)
        yield from self._each([*pushes, *pulls], requests=len(pushes))

    def _each(self, items: Items, requests: int) -> Iterator[tuple[Entry, Outcome]]:
        entries = [entry for _, entry in items]
        jobs = [step for step, _ in items], [replace(entry) for entry in entries]
        shared = [self._shared] * len(items)
        if requests < WORTH_THREADS:
            yield from zip(entries, map(apply_step, shared, *jobs), strict=True)
            return
        with ThreadPoolExecutor(THREADS) as pool:
            try:
                yield from zip(entries, pool.map(apply_step, shared, *jobs), strict=True)
            except BaseException:
                self._shared.failed.set()  # The workers finish the bugs in hand, and no more.
                raise
