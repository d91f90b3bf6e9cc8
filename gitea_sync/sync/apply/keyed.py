"""Write one draft's due date and dependencies, and say what its marker may record of them."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

from gitea_sync.core.issue import Issue
from gitea_sync.core.render import Draft
from gitea_sync.core.sidebar import blockers, due
from gitea_sync.core.sidebar.keyed import Bound, Keyed
from gitea_sync.gitea import dependencies
from gitea_sync.sync.context import Run

_GRAPH = threading.Lock()
"""Held from the look for a cycle until the write, so that two workers cannot each add half."""


class KeyedWriter:
    """`now` has the fields in force with what the issue has, and `bound` names the marker's."""

    def __init__(
        self,
        run: Run,
        draft: Draft,
        now: Keyed,
        bound: Keyed,
        warn: Callable[[str], None],
        touching: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._run, self._warn, self._touching = run, warn, touching
        self._api, self._names, self._bound = run.connection.api, run.rules.names, bound
        # `push --refresh` lets the settings alone decide. A new key is bound by the next run.
        self._now = {
            name: one
            for name, one in now.items()
            if one.key not in (*draft.withheld, *run.project.settings.private)
            and not (run.options.refresh and run.rules.keys.get(name) != one.key)
        }
        self._values = {name: draft.record.fields.get(one.key) for name, one in self._now.items()}
        self._day, self._is_sent = "", False
        self._blockers = dict(self._now[blockers.NAME].value) if self.syncs_blockers else {}

    @property
    def syncs_blockers(self) -> bool:
        return blockers.NAME in self._now

    def request(self, issue: Issue | None) -> Mapping[str, object]:
        """The part of a create or an edit that sets the due date."""
        if due.NAME not in self._now:
            return {}
        self._day, problems = due.wanted(self._values[due.NAME], issue)
        for problem in problems:
            self._warn(problem)
        values = due.request(self._day, issue, self._run.repository.zone)
        self._is_sent = bool(values)
        return values

    def correction(self, issue: Issue) -> Mapping[str, object]:
        """On a day in summer or winter time, the server's offset is not the one that was sent."""
        if not (self._is_sent and self._day and issue.due):
            return {}
        return due.request(self._day, issue, issue.due[len("2026-01-01T00:00:00") :])

    def unblock(self, issue: Issue) -> None:
        """It comes before a close, which Gitea refuses while an open issue blocks this one."""
        if self.syncs_blockers and issue.blockers is not None:
            for number in self._blockers.keys() - dict(self._wanted(issue)[0]).keys():
                self._change(issue, number, add=False)
                del self._blockers[number]

    def block(self, issue: Issue) -> None:
        if not self.syncs_blockers:
            return
        if issue.blockers is None:
            if self._values[blockers.NAME]:
                self._warn("dependencies are turned off in the repository's settings")
            return
        with _GRAPH:
            wanted, problems = self._wanted(issue)
            for number, word in wanted:
                if number not in self._blockers:
                    self._change(issue, number, add=True)
                    numbers = tuple(sorted([*self._blockers, number]))
                    self._run.mirror.put([replace(issue, blockers=numbers, blockers_at="")])
                self._blockers[number] = word
        for problem in problems:
            self._warn(problem)

    def landed(self, issue: Issue | None) -> Keyed:
        """For an issue that is yet to be created, what it is expected to have.

        A field is bound only once it has a value, so that all other markers keep version 1.
        """
        is_dropped = self._is_sent and issue is not None and not issue.due
        values = {
            blockers.NAME: tuple(sorted(self._blockers.items())),
            due.NAME: "" if is_dropped else self._day,
        }
        return {
            name: Bound(one.key, values[name])
            for name, one in sorted(self._now.items())
            if values[name] or name in self._bound
        }

    def _wanted(self, issue: Issue) -> tuple[blockers.Blockers, list[str]]:
        value, now = self._values[blockers.NAME], tuple(self._blockers.items())
        return blockers.wanted(value, now, issue.number, self._names)

    def _change(self, issue: Issue, blocker: int, *, add: bool) -> None:
        with self._touching():
            dependencies.change(self._api, issue.number, blocker, add=add)
