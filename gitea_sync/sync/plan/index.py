"""Who claims which id and which issue number, among the files and on Gitea."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from gitea_sync.core.identity import id_shape
from gitea_sync.errors import UsageError
from gitea_sync.local.scan import FileSummary
from gitea_sync.sync.mirror import IssueSummary, Kind
from gitea_sync.sync.workspace import Workspace


class Index:
    def __init__(self, workspace: Workspace, files: list[FileSummary]) -> None:
        self._workspace, self.files = workspace, files
        self.by_id: dict[str, list[FileSummary]] = defaultdict(list)
        self.by_number: dict[int, list[FileSummary]] = defaultdict(list)
        for file in files:
            self.by_id[file.id].append(file)
            if file.issue:
                self.by_number[file.issue].append(file)
        self._claims: dict[str, list[int]] = {}
        self._indexed: dict[int, str] = {}
        self.note_issues()

    def note_issues(self) -> None:
        """Take in the issues that the mirror has gained."""
        for summary in list(self._workspace.mirror.summaries.values()):
            if self._indexed.get(summary.number) != summary.claims:
                self.note_issue(summary)

    def note_issue(self, summary: IssueSummary) -> None:
        self._indexed[summary.number] = summary.claims
        for claim in summary.claims.split("\n"):
            self._claims.setdefault(claim, []).append(summary.number)

    def is_sole_claimant(self, file: FileSummary) -> bool:
        """Whether no other file and no other issue has this file's id or number."""
        return (
            len(self.by_id[file.id]) == 1
            and len(self.by_number.get(file.issue or 0, ())) == 1
            and self._claims.get(file.id, [file.issue]) == [file.issue]
        )

    def claimed(self, bug_id: str) -> int:
        """How often an issue has been seen to name this id."""
        return len(self._claims.get(bug_id, ()))

    def claimants(self, bug_id: str) -> list[IssueSummary]:
        """The issues that name this id, lowest number first."""
        summaries = self._workspace.mirror.summaries
        found = (summaries.get(number) for number in sorted(set(self._claims.get(bug_id, ()))))
        named = [s for s in found if s and bug_id in s.claims.split("\n")]
        imported = self.imported_as(bug_id)
        return [*named, *([imported] if imported and imported not in named else [])]

    def rivals(self, file: FileSummary) -> list[FileSummary]:
        """The other files with this one's id or issue."""
        others = [*self.by_id.get(file.id, ()), *self.by_number.get(file.issue or 0, ())]
        return [o for o in dict.fromkeys(others) if o.name != file.name and not o.opted_out]

    def import_id(self, number: int) -> str:
        return self._workspace.settings.import_.id.format(number=number)

    def imported_as(self, bug_id: str) -> IssueSummary | None:
        """The unmarked issue whose import would have this id."""
        match = self._import_pattern.fullmatch(bug_id)
        summary = self._workspace.mirror.summaries.get(int(match[1])) if match else None
        is_it = summary and summary.kind == Kind.PLAIN and self.import_id(summary.number) == bug_id
        return summary if is_it else None

    def looks_like_an_id(self, word: str) -> bool:
        return any(map(str.isdigit, word)) and id_shape(word) in self._shapes

    def select(self, arguments: Sequence[str]) -> tuple[list[FileSummary], list[int]]:
        """The files that BUG arguments name, and the issues that they name which have none."""
        files: list[FileSummary] = []
        numbers: list[int] = []
        for argument in arguments:
            if not argument.strip():
                raise UsageError("a BUG argument is empty; give an id, a path or '#NUMBER'")
            if found := self.by_id.get(argument) or self._at_path(argument):
                files += found
                continue
            if re.fullmatch(r"#[0-9]{1,15}", argument):
                number = int(argument[1:])
                summaries = self._workspace.mirror.summaries
                if number not in self.by_number and number not in summaries:
                    raise UsageError(f"{self._workspace.repository.name} has no issue {argument}")
                issues = [number]
            elif not (issues := [summary.number for summary in self.claimants(argument)]):
                raise UsageError(self._unknown(argument))
            for number in issues:
                summary = self._workspace.mirror.summaries.get(number)
                unlinked = self.by_id.get(summary.claim, ()) if summary else ()
                found = self.by_number.get(number) or [f for f in unlinked if not f.issue]
                files += found
                numbers += [] if found else [number]
        return list(dict.fromkeys(files)), list(dict.fromkeys(numbers))

    def _at_path(self, argument: str) -> list[FileSummary]:
        settings = self._workspace.settings
        for start in (Path.cwd(), settings.root, settings.dir):
            path = start / argument
            path = path.parent.resolve() / path.name if path.name != ".." else path.resolve()
            if os.path.lexists(path) and path.is_relative_to(settings.dir):
                name = path.relative_to(settings.dir).as_posix()
                return [
                    f for f in self.files if name in (".", f.name) or f.name.startswith(f"{name}/")
                ]
        return []

    def _unknown(self, argument: str) -> str:
        from difflib import get_close_matches

        hints = [f"'#{argument}'"] if argument.isdecimal() else []
        hints = hints or get_close_matches(argument, list(self.by_id), 1, 0.8)
        remedy = f"did you mean {hints[0]}?" if hints else "give an id, a path or '#NUMBER'"
        return f"no bug is called {argument}; {remedy}"

    @cached_property
    def _import_pattern(self) -> re.Pattern[str]:
        before, after = re.split(r"\{.*\}", self._workspace.settings.import_.id)
        return re.compile(f"{re.escape(before)}([0-9]{{1,15}}){re.escape(after)}")

    @cached_property
    def _shapes(self) -> set[str]:
        return set(map(id_shape, self.by_id))
