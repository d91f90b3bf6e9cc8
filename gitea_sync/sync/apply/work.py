"""Carry out a plan, one bug at a time. A bug's failure is its own."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from gitea_sync.core.prose import prose_blocks
from gitea_sync.errors import (
    BugError,
    FileMovedError,
    IssueMovedError,
    UncertainWriteError,
)
from gitea_sync.report import Action, Entry
from gitea_sync.state.runlog import LoggedChange, RunLog
from gitea_sync.sync.apply.order import Turns
from gitea_sync.sync.apply.step import Lander
from gitea_sync.sync.guard import ChangeKind, changes_of
from gitea_sync.sync.mirror import IssueSummary
from gitea_sync.sync.options import Watcher
from gitea_sync.sync.plan.planner import Planner
from gitea_sync.sync.plan.steps import Step

_ATTEMPTS = 4
_THREADS = 3
_WORTH_THREADS = 8

Work = Sequence[tuple[Step, Entry]]


class Applier:
    def __init__(
        self, planner: Planner, work: Work, log: RunLog, watcher: Watcher, barred: set[ChangeKind]
    ) -> None:
        self._planner, self._workspace, self._work = planner, planner.workspace, work
        self._log, self._watcher, self._barred = log, watcher, barred
        self._mirror, self._api = self._workspace.mirror, self._workspace.api
        self._turns = Turns(step.id for step, _ in work if step.creates)
        self._lander = Lander(planner, log, self._turns)
        self.written = self._lander.writeback.written
        self._done, self._total = 0, len(work)
        self._failed = False

    def apply(self) -> None:
        """Creates go first and in order: numbers then follow ids, and updates can link to them."""
        creates = [item for item in self._work if item[0].creates]
        self._each(creates, len(creates))
        self._each([item for item in self._work if item[0].new_file], 0)
        rest = [item for item in self._work if not (item[0].creates or item[0].new_file)]
        rest.sort(key=lambda item: item[0].draft is None)
        self._each(rest, sum(step.draft is not None for step, _ in rest))

    def _each(self, work: Work, requests: int) -> None:
        """With many requests to wait for, a few threads do the local work meanwhile."""

        def settle(item: tuple[Step, Entry]) -> None:
            try:
                self._settle(*item)
            except BaseException:
                self._failed = True
                raise
            finally:
                self._turns.end(item[0].id)

        if requests < _WORTH_THREADS:
            for item in work:
                settle(item)
            return
        with ThreadPoolExecutor(_THREADS) as pool:
            try:
                for _ in pool.map(settle, work):
                    pass
            except BaseException:
                self._failed = True
                raise

    def link_mentions(self, news: list[IssueSummary]) -> None:
        """Give links to the issues that mentioned a bug before it had an issue."""
        numbers = list(self._lander.links.lacking(news))
        self._done, self._total = 0, len(numbers)
        for number in numbers:
            if self._must_stop():
                return
            try:
                self._lander.redraw(number)
            except BugError as error:
                self._workspace.warnings.append(f"#{number} did not get its links: {error}")
                news = []  # They stay unannounced, so the next run tries again.
            self._tick("Linking")
        current = (self._mirror.summaries.get(summary.number) for summary in news)
        self._mirror.update(
            [summary._replace(mentions_linked=True) for summary in current if summary]
        )

    def _must_stop(self) -> bool:
        checkout = self._workspace.checkout
        return (
            self._failed or self._watcher.stop.is_set() or bool(checkout and checkout.operation())
        )

    def _tick(self, what: str) -> None:
        self._done += 1
        self._watcher.progress(what, self._done, self._total)

    def _settle(self, step: Step, entry: Entry) -> None:
        if self._must_stop():
            return
        try:
            if step.new_file:
                self._lander.import_file(step, entry)
            else:
                self._persist(step, entry)
        except FileMovedError as error:
            entry.message = str(error)
        except BugError as error:
            entry.action, entry.message = Action.FAILED, str(error)
        if entry.action:
            self._log.add(LoggedChange(entry.id, step.name, entry.issue, entry.action))
        self._tick("Syncing")

    def _persist(self, step: Step, entry: Entry) -> None:
        """Plan again from fresh reads and write, until it is known what has landed."""
        sent: Action | None = None
        for attempt in range(1, _ATTEMPTS + 1):
            claimed = self._planner.index.claimed(step.id)
            step = self._replanned(step)
            if not sent:
                vars(entry).update(vars(self._planner.entry(step)), state=entry.state)
            if step.action is None or changes_of(step) & self._barred:
                entry.state = step.state if not sent and step.message else entry.state
                entry.action = sent
                return
            self._lander.rehearse(step)
            if step.creates and not self._is_still_new_in_turn(step, claimed):
                if self._must_stop():
                    return
                continue
            try:
                wrote = self._lander.land(step, entry)
            except (UncertainWriteError, IssueMovedError):
                if step.creates or attempt == _ATTEMPTS:
                    raise
                sent = sent or step.action
                self._api.client.pause(attempt)
            else:
                entry.action = sent or (step.action if wrote else None)
                if step.creates and len(self._planner.index.claimants(step.id)) > 1:
                    self._persist_twin(step, entry)
                return

    def _is_still_new_in_turn(self, step: Step, claimed: int) -> bool:
        """Wait for the creates before this one, which may have met another machine's."""
        assert step.draft is not None
        prose_blocks(step.draft.record.text)  # Parsed now, it is ready when the turn comes.
        self._turns.wait(step.id)
        return not self._must_stop() and self._planner.index.claimed(step.id) == claimed

    def _replanned(self, step: Step) -> Step:
        fresh: set[int] = set()
        while True:
            numbers = {step.number, *step.twins} if step.draft or step.twins else set()
            for number in filter(None, numbers - fresh):
                self._mirror.reread(self._api, number)
                fresh.add(number)
            step = self._planner.again(step)
            if step.creates or not step.draft or step.number in fresh:
                return step

    def _persist_twin(self, created: Step, entry: Entry) -> None:
        step = self._replanned(replace(created, choice=None, draft=None))
        if step.twins:
            self._lander.land(step, entry)
