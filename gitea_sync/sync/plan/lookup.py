"""Answer what pairing asks about the repository's issues, from the mirror where it can."""

from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path

from gitea_sync.core.body import parts
from gitea_sync.core.decide.summary import IssueSummary, Kind, as_pasted
from gitea_sync.core.identity.evidence import is_pasted, pastes
from gitea_sync.core.identity.ids import id_shape, import_number, number_in, stem
from gitea_sync.core.identity.lost_ids import Mark, marks_of_file, marks_of_issue
from gitea_sync.core.identity.pairing import Held
from gitea_sync.core.past import Version
from gitea_sync.core.state import State
from gitea_sync.sync.context import Run
from gitea_sync.sync.plan.adoption import Adoption
from gitea_sync.sync.plan.past import BugPast


class Lookup:
    """The `IssueLookup` of `core/identity/pairing.py`, which says what most of these methods do."""

    def __init__(self, run: Run) -> None:
        self._run, self._mirror = run, run.mirror
        self.issue, self.is_member = run.mirror.issue, run.mirror.is_member
        self.is_pull_request, self.past = run.mirror.is_pull_request, partial(BugPast, run)
        self.repo, self._imports = run.repository.name, run.project.settings.import_
        self.adoption = Adoption(run, self.vouches, self.is_import)

    def find_pastes(self) -> None:
        """Note in the mirror which issues hold a marker that was pasted from another."""
        summaries, by_id = self._mirror.summaries, self._run.index.by_id
        for issues in self._mirror.namesakes():
            ids = {bug_id for issue in issues for bug_id in summaries[issue.number].ids}
            linked = {file.issue or 0 for bug_id in ids for file in by_id.get(bug_id, ())}
            pasted = {*pastes(issues, linked, self._mirror.former_titles)}
            found = [as_pasted(summaries[i.number], i) for i in issues if i.number in pasted]
            self._mirror.update(found)

    def has_pasted_marker(self, number: int) -> bool:
        summary = self._mirror.summaries.get(number)
        if summary is None or summary.kind != Kind.MARKED:
            return summary is not None and summary.kind == Kind.PASTED
        # The original may be gone. To ask costs a request, which a bug's own issue is spared.
        owners = self._run.index.by_number.get(number, ())
        if any(owner.id in summary.ids for owner in owners) or not (issue := self.issue(number)):
            return False
        pasted = not self._run.options.offline and is_pasted(issue, self._mirror.former_titles)
        if pasted and owners:
            self._mirror.update([as_pasted(summary, issue)])
        return pasted

    def naming(self, bug_id: str) -> list[int]:
        """After those that name this id comes the one whose import would have it."""
        found = filter(None, (*self._mirror.naming(bug_id), self._import_with(bug_id)))
        return [*dict.fromkeys(summary.number for summary in found)]

    def candidates(self, file: Version) -> list[int]:
        by_name = self._mirror.naming(stem(file.name))
        by_footer = [summary.number for summary in by_name if summary.kind == Kind.STRIPPED]
        numbers = dict.fromkeys([*self.naming(file.id), *by_footer])
        owners = self._run.index.by_number
        return [n for n in numbers if all(o.name == file.name for o in owners.get(n, ()))]

    def unclaimed(self, file: Version) -> list[int]:
        if not self._unclaimed:
            return []  # This spares a first push the history of every file.
        marks = marks_of_file(file, self._run.history.versions(file.name))
        return sorted({number for mark in marks for number in self._unclaimed.get(mark, ())})

    def imported_as(self, bug_id: str, number: int) -> str:
        """The id that this imported bug had at first, or "" if it has not been renumbered.

        An id that still ends in the issue's number may be from an earlier `import.id`.
        """
        first = self._imports.id_of(number)
        if bug_id == first:
            return ""
        is_respelled = number_in(bug_id) == str(number) and id_shape(bug_id) not in self._own_shapes
        return "" if is_respelled else first

    def is_import(self, bug_id: str) -> bool:
        return self._import_with(bug_id) is not None

    def vouches(self, login: str) -> bool:
        is_member = self.is_member(login)
        if self._run.options.offline and not is_member:
            doubt = f"offline, it cannot tell whether this is an issue that {login} opened"
            raise Held(State.NEW, doubt)
        return is_member

    @cached_property
    def _own_shapes(self) -> set[str]:
        return {id_shape(file.id) for file in self._run.index.files if file.rev != 0}

    @cached_property
    def unmerged(self) -> Collection[Path]:
        """The files that git has left in conflict. Their markers may stand in a code fence."""
        checkout = self._run.project.checkout
        return checkout.unmerged() if checkout else ()

    def _import_with(self, bug_id: str) -> IssueSummary | None:
        summary = self._mirror.summaries.get(import_number(bug_id, self._imports.id) or 0)
        return summary if summary and summary.is_plain else None

    @cached_property
    def _unclaimed(self) -> dict[Mark, list[int]]:
        """The issues with a marker that may have no file here, by their marks."""
        index, found = self._run.index, dict[Mark, list[int]]()
        for number, summary in list(self._mirror.summaries.items()):
            is_free = summary.kind == Kind.MARKED and number not in index.by_number
            issue = self.issue(number) if is_free else None
            if issue and (marker := parts.marker_in(issue.body)):
                # A file with its id is most likely its own, but Backlog.md reuses a demoted task's.
                namesakes = {stem(file.name) for file in index.by_id.get(summary.claim, ())}
                is_here = stem(marker.lineage.path) in namesakes
                for mark in () if is_here else marks_of_issue(issue, marker):
                    if not namesakes or mark[0] == "birth":
                        found.setdefault(mark, []).append(number)
        return found
