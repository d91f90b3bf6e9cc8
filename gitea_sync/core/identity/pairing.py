"""Find the issue that is a file's bug, or the reason why the bug must be held."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from gitea_sync.core import body as bodies
from gitea_sync.core.body import Body
from gitea_sync.core.decide import Past, Version
from gitea_sync.core.identity import Likeness, is_linked_bug, likeness
from gitea_sync.core.issue import Issue
from gitea_sync.core.keys import SyncKeys
from gitea_sync.core.marker import NewerMarkerError
from gitea_sync.core.reading import Rules, read
from gitea_sync.core.state import State


class Held(Exception):
    def __init__(self, state: State, message: str) -> None:
        super().__init__(message)
        self.state = state


class Tracker(Protocol):
    """What pairing may ask about the repository's issues."""

    @property
    def repo(self) -> str: ...

    def issue(self, number: int) -> Issue | None: ...

    def naming(self, bug_id: str) -> list[int]:
        """The issues that name this id, lowest number first."""

    def candidates(self, file: Version) -> list[int]:
        """The issues that name this bug and are linked by no other file."""

    def is_import(self, bug_id: str) -> bool:
        """Whether this is the id that importing one of the issues would give."""

    def is_member(self, login: str) -> bool: ...

    def is_pull_request(self, number: int) -> bool: ...

    def past(self, file: Version, number: int) -> Past: ...


@dataclass(frozen=True)
class Pairing:
    issue: Issue
    body: Body
    keys: SyncKeys
    """The file's keys, less what does not hold for this issue."""
    twins: tuple[int, ...] = ()
    doubtful: bool = False

    @property
    def unrelated(self) -> tuple[int, ...]:
        return self.body.marker.lineage.unrelated if self.body.marker else ()


class Pairer:
    def __init__(self, file: Version, tracker: Tracker, rules: Rules) -> None:
        self._file, self._tracker, self._rules = file, tracker, rules

    def pair(self) -> Pairing | None:
        """None for a bug that has no issue yet. Raises `Held`."""
        pairing = self._linked(self._file.keys.issue) if self._file.keys.issue else self._look_up()
        return pairing and self._among_twins(pairing)

    def others(self, number: int | None) -> tuple[int, ...]:
        """The issues that a person, by choosing `number`, declares not to be this bug."""
        numbers = self._tracker.naming(self._file.id)
        return tuple(sorted(filter(None, {*numbers, self._file.keys.issue} - {number})))

    def chosen(self, number: int) -> Pairing:
        """The pairing with the issue that a person named."""
        pairing = self._open(number, self._file.keys)
        if pairing is None:
            raise Held(State.MISSING, f"there is no issue #{number} to link to")
        keys, marker = pairing.keys, pairing.body.marker
        hashes = (
            [marker.hash, *(accepted.hash for accepted in marker.lineage.accepted)]
            if marker
            else []
        )
        has_base = keys.hash and (keys.hash in hashes or self._past(number).stored(keys.hash))
        return pairing if keys.issue == number and has_base else replace(pairing, keys=SyncKeys())

    def _linked(self, number: int) -> Pairing:
        tracker, file = self._tracker, self._file
        is_pull = tracker.is_pull_request(number)
        pairing = self._open(number, file.keys)
        if pairing and (winner := bodies.twin_of(pairing.issue.body)):
            pairing = self._open(winner, _first_revision(file.keys))
        if pairing and is_linked_bug(
            file, pairing.issue, pairing.body, self._past(pairing.issue.number)
        ):
            return pairing

        # An old branch still has the number from before a `resolve`.
        for candidate in self._candidates(replace(file.keys, rev=None)):
            if number in candidate.unrelated and tracker.is_member(candidate.issue.author):
                return candidate
        remedy = self._remedy()
        if is_pull:
            raise Held(State.MISMATCH, f"#{number} is a pull request. {remedy}")
        if pairing is None:
            raise Held(State.MISSING, f"{tracker.repo} has no issue #{number}. {remedy}")
        marker = pairing.body.marker
        other = marker.lineage.id if marker else f'"{pairing.issue.title}"'
        raise Held(State.MISMATCH, f"#{number} is {other}, not this bug. {remedy}")

    def _look_up(self) -> Pairing | None:
        candidates = list(self._candidates(SyncKeys()))
        for candidate in sorted(candidates, key=lambda c: c.body.marker is None):
            issue = candidate.issue
            alike = likeness(self._file, issue, candidate.body, self._past(issue.number))
            imported = self._tracker.is_import(self._file.id)
            trusted = imported or self._tracker.is_member(issue.author)
            if alike is not Likeness.OTHER and trusted:
                return replace(candidate, doubtful=alike is Likeness.DOUBTFUL)
        if not candidates:
            return None
        issue = candidates[0].issue
        raise Held(
            State.DUPLICATE,
            f'#{issue.number} ("{issue.title}") already has this id. If that is another bug, '
            "give this file a new id; if it is this one, run "
            f"`gitea-sync resolve {self._file.id} --link {issue.number}`",
        )

    def _among_twins(self, pairing: Pairing) -> Pairing:
        number = pairing.issue.number
        rivals = [
            other
            for other in self._candidates(_first_revision(pairing.keys))
            if other.issue.number != number
            and other.body.marker
            and other.body.marker.lineage.id == self._file.id
            and other.issue.number not in pairing.unrelated
            and number not in other.unrelated
            and self._tracker.is_member(other.issue.author)
        ]
        if not rivals:
            return pairing
        winner, *losers = sorted([pairing, *rivals], key=lambda other: other.issue.number)
        if all(self._is_untouched_twin(loser, winner) for loser in losers):
            return replace(winner, twins=tuple(loser.issue.number for loser in losers))
        numbers = " and ".join(f"#{other.issue.number}" for other in (winner, *losers))
        raise Held(
            State.DUPLICATE,
            f"{numbers} have this id, and differ. Keep one with "
            f"`gitea-sync resolve {self._file.id} --link {number}`",
        )

    def _is_untouched_twin(self, loser: Pairing, winner: Pairing) -> bool:
        ours, theirs = loser.body.marker, winner.body.marker
        if not ours or not theirs or loser.issue.comments or len(ours.lineage.accepted) > 1:
            return False
        record = read(loser.issue, loser.body, ours, self._rules).record
        return record.hash == ours.hash and ours.hash in (t.hash for t in theirs.lineage.accepted)

    def _candidates(self, keys: SyncKeys) -> Iterator[Pairing]:
        numbers = self._tracker.candidates(self._file)
        return filter(None, (self._open(number, keys) for number in numbers))

    def _open(self, number: int, keys: SyncKeys) -> Pairing | None:
        issue = self._tracker.issue(number)
        try:
            return Pairing(issue, bodies.split(issue.body), keys) if issue else None
        except NewerMarkerError:
            message = f"#{number} was written by a newer gitea-sync; upgrade this one"
            raise Held(State.MISMATCH, message) from None

    def _past(self, number: int) -> Past:
        return self._tracker.past(self._file, number)

    def _remedy(self) -> str:
        numbers = [candidate.issue.number for candidate in self._candidates(SyncKeys())]
        link = f"`--link {numbers[0]}`, which has this id" if numbers else "`--link N` for its own"
        return f"Run `gitea-sync resolve {self._file.id} --recreate` for a new issue, or {link}"


def _first_revision(keys: SyncKeys) -> SyncKeys:
    """Twins share their first revision, and no later one."""
    return replace(keys, rev=keys.rev and 1)
