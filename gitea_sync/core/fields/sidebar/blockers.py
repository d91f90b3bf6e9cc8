"""Dependencies: the ids of the blocking bugs in the file, and their issues' numbers on the issue.

What stands on an issue is kept as each number with the word that the file has for it. A word with
no number waits: its bug has no issue yet, or it would close a cycle. Blockers in other repositories
and pull requests never get this far, and so are left as they are.
"""

from typing import ClassVar

from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar.field import Field
from gitea_sync.core.issue import Issue
from gitea_sync.core.record import Record, Value

Pairs = tuple[tuple[int, str], ...]
Words = dict[int, str]


class Blockers(Field[Pairs]):
    """Each blocker takes a request of its own, so `possible` has the place of `wanted`."""

    NAME = "blocked_by"
    EMPTY = ()
    SHAPE: ClassVar = [(int, str)]

    def on_issue(self, record: Record, issue: Issue, rules: Rules) -> Pairs:
        if issue.blockers is None:
            return self.value
        words = dict(self.assumed(record, rules)) | dict(self.value)
        return tuple((n, words.get(n) or rules.names.id_of(n)) for n in issue.blockers)

    def assumed(self, record: Record, rules: Rules) -> Pairs:
        numbers = ((rules.names.number_of(word), word) for word in record.words(self.key))
        return tuple(sorted({number: word for number, word in numbers if number}.items()))

    def vouched(self, outline: Record, base: Record, rules: Rules) -> Pairs:
        never_taken = self._waiting(outline)
        return tuple(pair for pair in self.assumed(base, rules) if pair[1] not in never_taken)

    def edited(self, record: Record, issue: Issue, rules: Rules) -> "Value | None":
        """Deleting an issue takes it off those that it blocked, but is no edit of any of them."""
        before, words, names = dict(self.value), record.words(self.key), rules.names
        if issue.blockers is None or before.keys() == set(issue.blockers):
            return None
        removed = {n for n in before.keys() - set(issue.blockers) if names.exists(n)}
        gone = {before[number] for number in removed}
        kept = [word for word in words if word not in gone and names.number_of(word) not in removed]
        known = {*before, *map(names.number_of, kept)}
        new = [*kept, *(names.id_of(number) for number in issue.blockers if number not in known)]
        return None if new == words else [*new]

    def lacks(self, record: Record, issue: Issue, rules: Rules) -> bool:
        if issue.blockers is None:
            return False
        names = rules.names
        numbers = {*filter(None, map(names.number_of, self._waiting(record)))} - {*dict(self.value)}
        return any(n in issue.blockers or not names.waits_for(n, issue.number) for n in numbers)

    def possible(self, record: Record, issue: Issue, rules: Rules) -> tuple[Words, list[str]]:
        """The blockers that the issue can have, and what keeps the others off it.

        Gitea accepts most cycles, and then closes none of their issues.
        """
        names, now, found, problems = rules.names, dict(self.value), {}, []
        present = {word: number for number, word in self.value}
        for word in record.words(self.key):
            blocker = present.get(word) or names.number_of(word)
            if blocker is None and not names.is_expected(word):
                problems.append(f"it is blocked by {word}, but no bug with that id has an issue")
            elif blocker and blocker not in now and names.waits_for(blocker, issue.number):
                problems.append(f"being blocked by {word} would make a cycle, so Gitea is not told")
            elif blocker:
                found[blocker] = word
        return found, problems

    def _waiting(self, record: Record) -> set[str]:
        return set(record.words(self.key)) - {word for _, word in self.value}
