"""Which issue a bug's id stands for, and the reverse."""

import re
from functools import cached_property

from gitea_sync.core.decide.summary import IssueSummary, Kind
from gitea_sync.core.identity.ids import composed, import_number, leading_number
from gitea_sync.core.issue import IssueNames
from gitea_sync.local.index import FileIndex, issue_number
from gitea_sync.sync.mirror.issues import Mirror

_WIKI = re.compile(r"\[\[([^\[\]|]+)(?:\|.*)?\]\]")


class MirrorNames(IssueNames):
    """Gitea's side comes first, so that every clone gives the same answers."""

    def __init__(self, mirror: Mirror, index: FileIndex, import_id: str) -> None:
        self._mirror, self._index, self._import_id = mirror, index, import_id

    def _ids_meant(self, word: str) -> list[str]:
        """Its spellings, and then the one id that starts with it, as with `TERM-001-resize`."""
        spellings = spellings_of(word)
        return [*spellings, *filter(None, map(self._index.whole_ids.get, spellings))]

    def number_of(self, word: str) -> int | None:
        for bug_id in self._ids_meant(word):
            marked = [s for s in self._mirror.naming(bug_id) if self._is_believed(s)]
            numbers = [s.number for s in sorted(marked, key=lambda s: s.claim != bug_id)]
            linked = [file.issue for file in self._index.by_id.get(bug_id, ()) if file.issue]
            # Of two issues with one id, the bug is the one that its file links to.
            numbers = [number for number in numbers if number in linked] or numbers or linked
            if found := next(filter(self.exists, [*numbers, self._number_in(bug_id)]), None):
                return found
        return None

    def id_of(self, number: int) -> str:
        summary = self._mirror.summaries.get(number)
        if summary and self._is_believed(summary):
            return summary.claim
        files = self._index.by_number.get(number)
        return files[0].id if files else self._import_id.format(number=number)

    def exists(self, number: int) -> bool:
        return number in self._mirror.summaries

    def is_expected(self, word: str) -> bool:
        files = (file for one in self._ids_meant(word) for file in self._index.by_id.get(one, ()))
        return word in self._unlinked_numbers or any(not (f.issue or f.opted_out) for f in files)

    def waits_for(self, number: int, blocker: int) -> bool:
        seen, ahead = {number}, [number]
        while ahead and blocker not in seen:
            issue = self._mirror.issue(ahead.pop())
            new = set((issue and issue.blockers) or ()) - seen
            seen |= new
            ahead += new
        return blocker in seen

    @cached_property
    def _unlinked_numbers(self) -> set[str]:
        unlinked = (file for file in self._index.files if not (file.issue or file.opted_out))
        return {str(number) for file in unlinked if (number := leading_number(file.id))}

    def _is_believed(self, summary: IssueSummary) -> bool:
        """An outsider can write any id into a marker, so theirs counts only if a file agrees."""
        if summary.kind != Kind.MARKED:
            return False
        files = self._index.by_number.get(summary.number, ())
        return any(f.id == summary.claim for f in files) or self._mirror.is_trusted(summary.author)

    def _number_in(self, bug_id: str) -> int:
        """The issue that is called by its number, or 0.

        A mirror calls `12-slow-start` by its 12. A bug's own id may have the form of an import's,
        and a number that is another's.
        """
        number = leading_number(bug_id)
        if number and bug_id == str(number) and leading_number(self.id_of(number)) == number:
            return number
        number = import_number(bug_id, self._import_id)
        if number and bug_id not in self._index.by_id and bug_id == self.id_of(number):
            return number
        return issue_number(bug_id) or 0


def spellings_of(word: str) -> list[str]:
    """Some tools write an id as a wiki link, and some in another case than its file has."""
    bug_id = composed(match[1].strip() if (match := _WIKI.fullmatch(word)) else word)
    return list(dict.fromkeys([bug_id, bug_id.upper(), bug_id.lower()]))
