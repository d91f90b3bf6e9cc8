"""Answer what pairing asks about the repository's issues, from the mirror where it can."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from gitea_sync.core.decide import Version
from gitea_sync.core.issue import Issue
from gitea_sync.core.record import Record
from gitea_sync.core.snapshot import Snapshot
from gitea_sync.core.summary import IssueSummary, Kind
from gitea_sync.sync.context import Run


class Lookup:
    def __init__(self, run: Run) -> None:
        self._run, self._mirror = run, run.mirror
        self.repo = run.repository.name

    def issue(self, number: int) -> Issue | None:
        return self._mirror.issue(number)

    def claimants(self, bug_id: str) -> list[IssueSummary]:
        """The issues that name this id, and then the one whose import would have it."""
        named, imported = self._mirror.naming(bug_id), self._imported_as(bug_id)
        return [*named, imported] if imported and imported not in named else named

    def naming(self, bug_id: str) -> list[int]:
        return [summary.number for summary in self.claimants(bug_id)]

    def candidates(self, file: Version) -> list[int]:
        from gitea_sync.files.bugfile import stem

        by_footer = [s for s in self.claimants(stem(file.name)) if s.kind == Kind.STRIPPED]
        numbers = dict.fromkeys(s.number for s in [*self.claimants(file.id), *by_footer])
        owners = self._run.index.by_number
        return [n for n in numbers if all(o.name == file.name for o in owners.get(n, ()))]

    def import_id(self, number: int) -> str:
        return self._run.project.settings.import_.id.format(number=number)

    def import_number(self, bug_id: str) -> int | None:
        """The number of the issue whose import would have this id."""
        match = self._import_pattern.fullmatch(bug_id)
        return int(match[1]) if match and self.import_id(int(match[1])) == bug_id else None

    def is_import(self, bug_id: str) -> bool:
        return self._imported_as(bug_id) is not None

    def is_member(self, login: str) -> bool:
        catalog = self._run.catalog
        return self._remembered(
            f"member {login}", lambda: bool(catalog and catalog.is_member(login))
        )

    def is_pull_request(self, number: int) -> bool:
        """A number that proves to be an issue after all is put in the mirror."""

        def ask() -> bool:
            issue = self._mirror.reread(self._run.connection.api, number)
            return issue is not None and issue.is_pull_request

        is_issue = number in self._mirror.summaries
        return not is_issue and self._remembered(f"pull request {number}", ask)

    def past(self, file: Version, number: int) -> "_Past":
        return _Past(self._run, file, number)

    def _imported_as(self, bug_id: str) -> IssueSummary | None:
        summary = self._mirror.summaries.get(self.import_number(bug_id) or 0)
        return summary if summary and summary.kind == Kind.PLAIN else None

    def _remembered(self, question: str, ask: Callable[[], bool]) -> bool:
        """Offline, a question that was never answered gets a no."""
        note = self._run.connection.store.notes.answer(question)
        answer = note.get()
        if answer is None and not self._run.options.offline:
            note.set(answer := ask())
        return bool(answer)

    @cached_property
    def _import_pattern(self) -> re.Pattern[str]:
        before, after = re.split(r"\{.*\}", self._run.project.settings.import_.id)
        return re.compile(f"{re.escape(before)}([0-9]{{1,15}}){re.escape(after)}")


@dataclass(frozen=True)
class _Past:
    run: Run
    file: Version
    number: int

    def stored(self, record_hash: str) -> Record | None:
        return self.run.connection.store.bases.record(self.number, record_hash)

    def seen_with(self, record_hash: str) -> Snapshot | None:
        return self.run.connection.store.bases.snapshot(self.number, record_hash)

    def committed(self) -> Iterator[Version]:
        return (v for v in self.run.history.versions(self.file.name) if v.id == self.file.id)
