"""Find the issue that is a file's bug, or the reason why the bug must be held."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from gitea_sync.core import backlog, remedies
from gitea_sync.core.body import parts
from gitea_sync.core.body.parts import Body
from gitea_sync.core.body.reading import read
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.identity import evidence, lost_ids
from gitea_sync.core.identity.evidence import claimed_ids
from gitea_sync.core.identity.likeness import are_alike
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker.marker import NewerMarkerError
from gitea_sync.core.marker.revisions import is_unique
from gitea_sync.core.past import Past, Version
from gitea_sync.core.record import clean_text
from gitea_sync.core.state import State
from gitea_sync.core.sync_keys import SyncKeys


class Held(Exception):
    def __init__(self, state: State, message: str) -> None:
        super().__init__(message)
        self.state = state


class IssueLookup(Protocol):
    """What pairing may ask about the repository's issues."""

    repo: str

    def issue(self, number: int) -> Issue | None: ...

    def has_pasted_marker(self, number: int) -> bool:
        """Whether the issue's marker was pasted from another issue."""

    def naming(self, bug_id: str) -> list[int]:
        """The issues that name this id, lowest number first."""

    def candidates(self, file: Version) -> list[int]:
        """The issues that name this bug and are linked by no other file."""

    def unclaimed(self, file: Version) -> list[int]:
        """The issues with a marker and no file that this file resembles, or once linked to."""

    def is_import(self, bug_id: str) -> bool:
        """Whether this is the id that importing one of the issues would give."""

    def is_member(self, login: str) -> bool: ...

    def vouches(self, login: str) -> bool:
        """Like `is_member`, but raises `Held` where an offline run cannot tell."""

    def is_pull_request(self, number: int) -> bool: ...

    def past(self, file: Version, number: int) -> Past: ...


@dataclass(frozen=True)
class Pairing:
    issue: Issue
    body: Body
    keys: SyncKeys
    """The keys to go by: the file's own as far as they hold for this issue, or those it lost."""
    twins: tuple[int, ...] = ()
    dropped: SyncKeys | None = None
    """Later keys than `keys`, which this machine wrote into a file that now has none."""
    adopted: bool = False
    """Nothing but their words ties the file to the issue."""

    @property
    def unrelated(self) -> tuple[int, ...]:
        return self.body.marker.lineage.unrelated if self.body.marker else ()


class Pairer:
    def __init__(self, file: Version, lookup: IssueLookup, rules: Rules) -> None:
        self._file, self._lookup, self._rules = file, lookup, rules
        self._past = partial(lookup.past, file)

    def pair(self) -> Pairing | None:
        """None for a bug that has no issue yet. Raises `Held`."""
        pairing = self._linked(self._file.keys.issue) if self._file.keys.issue else self._look_up()
        return pairing and self._among_twins(pairing)

    def chosen(self, number: int) -> Pairing:
        """The pairing with the issue that a person named."""
        pairing = self._open(number, self._file.keys)
        if pairing is None:
            raise Held(State.MISSING, f"there is no issue #{number} to link to")
        keys, marker = pairing.keys, pairing.body.marker
        if keys.issue == number and keys.rev and self._lookup.has_pasted_marker(number):
            return replace(pairing, keys=replace(keys, hash=None))  # The paste is no edit to pull.
        is_stored = keys.hash and self._past(number).stored(keys.hash)
        is_anothers = marker and self._file.id not in claimed_ids(pairing.issue, pairing.body)
        has_base = (marker and keys.hash in marker.hashes) or (is_stored and not is_anothers)
        return pairing if keys.issue == number and has_base else replace(pairing, keys=SyncKeys())

    def others(self, number: int | None) -> tuple[int, ...]:
        """The issues that a person, by choosing `number`, declares not to be this bug."""
        numbers = {*self._lookup.naming(self._file.id), self._file.keys.issue}
        return tuple(sorted(filter(None, numbers - {number})))

    def _linked(self, number: int) -> Pairing:
        """For a file whose sync keys name issue `number`. Raises `Held` if that is not its bug."""
        lookup, file = self._lookup, self._file
        is_pull = lookup.is_pull_request(number)  # This also fetches an issue that is too new.
        pairing = self._open(number, file.keys)
        if pairing and (winner := parts.twin_of(pairing.issue.body)):
            pairing = self._open(winner, file.keys)
            pairing = pairing and _from_a_twin(pairing)
        is_pasted_over = file.keys.rev != 0 and lookup.has_pasted_marker(number)
        if pairing and not is_pasted_over:
            past = self._past(pairing.issue.number)
            if evidence.is_linked_bug(file, pairing.issue, pairing.body, past):
                return pairing

        # An old branch still has the number from before a `resolve`.
        for candidate in self._candidates(replace(file.keys, rev=None)):
            if number in candidate.unrelated and lookup.is_member(candidate.issue.author):
                return candidate
        if is_pasted_over:
            put_back = remedies.command("resolve", file.id, f"--link {number} --local")
            message = f"another issue's body was pasted into #{number}; {put_back} puts this back"
            raise Held(State.MISMATCH, message)
        other = next((n for n in lookup.candidates(file) if n != number), None)
        remedy = _remedy(file, other, f"#{other}, which has this id" if other else "another issue")
        if is_pull:
            raise Held(State.MISMATCH, f"#{number} is a pull request. {remedy}")
        if pairing is None:
            raise Held(State.MISSING, f"{lookup.repo} has no issue #{number}. {remedy}")
        raise Held(
            State.MISMATCH,
            f"{called(pairing.issue)} is another bug. Check that {lookup.repo} is "
            f"this project's repository. {remedy}",
        )

    def _look_up(self) -> Pairing | None:
        """For a file with no keys: it may be new, or from an old branch, or have lost them."""
        file, candidates = self._file, list(self._candidates(SyncKeys()))
        for candidate in sorted(candidates, key=lambda c: c.body.marker is None):
            if found := self._by_id(candidate):
                return found
        # A bug that has been renumbered leaves its old id to whoever wants it.
        for other in (c for c in candidates if not (m := c.body.marker) or m.lineage.id == file.id):
            raise Held(
                State.DUPLICATE,
                f"{called(other.issue)} already has this id. If that is "
                f"another bug, run {remedies.command('renumber', file.id)}; if it is this "
                f"one, run {remedies.command('resolve', file.id, f'--link {other.issue.number}')}",
            )
        found = self._under_another_id()
        for other in (
            c for c in candidates if not found and are_alike(file.record.text, c.body.text)
        ):
            raise may_be(file, other.issue, "once had this id, and has much of this text")
        return found

    def _by_id(self, pairing: Pairing) -> Pairing | None:
        """The pairing with an issue that names the file's id, with the keys that the file once had.

        Some editors drop the keys that they do not know.
        """
        file, issue, body = self._file, pairing.issue, pairing.body
        past = self._past(issue.number)
        keys = next((v.keys for v in past.committed() if v.keys.issue == issue.number), None)
        if keys and evidence.is_linked_bug(replace(file, keys=keys), issue, body, past):
            is_later = evidence.is_later_version(file, issue, body.marker, past)
            return _with_dropped(pairing, keys, past) if is_later else None
        is_vouched = self._lookup.is_import(file.id) or self._lookup.vouches(issue.author)
        if not (is_vouched and evidence.is_namesake(file, issue, body, past)):
            return None
        # A commit from before the first push, just as it was, has lost nothing.
        is_old = any(version.source == file.source for version in past.committed())
        pushed = past.stored(written.keys.hash or "") if (written := past.last_written()) else None
        if is_old and not (pushed and backlog.is_newer(file.record, pushed)):
            return pairing
        return _with_dropped(pairing, SyncKeys(), past)

    def _under_another_id(self) -> Pairing | None:
        """The issue of a file that has lost both its keys and its id."""
        file, certain, alike = self._file, list[Pairing](), list[Pairing]()
        for number in self._lookup.unclaimed(file):
            if (pairing := self._open(number, SyncKeys())) and (marker := pairing.body.marker):
                is_it = lost_ids.is_its_bug(file, pairing.issue, marker, past := self._past(number))
                if is_it is not False and self._lookup.vouches(pairing.issue.author):
                    keys = past.committed_keys(file.name)
                    keys = keys or past.committed_keys(marker.lineage.path)
                    pairing = _with_dropped(pairing, keys or SyncKeys(number), past)
                    (certain if is_it else alike).append(pairing)
        if len(certain) != 1 and (found := certain + alike):
            raise may_be(file, found[0].issue, "looks like this, and its own file is not here")
        return next(iter(certain), None)

    def _among_twins(self, pairing: Pairing) -> Pairing:
        """Two machines may create one bug at once. The older issue wins if its twin is unused."""
        number = pairing.issue.number
        rivals = [
            _from_a_twin(other)
            for other in self._candidates(pairing.keys)
            if other.issue.number != number
            and other.body.marker
            and other.body.marker.lineage.id == self._file.id
            and other.issue.number not in pairing.unrelated
            and number not in other.unrelated
            and self._lookup.is_member(other.issue.author)
        ]
        if not rivals:
            return pairing
        winner, *losers = sorted([pairing, *rivals], key=lambda other: other.issue.number)
        if all(self._is_untouched_twin(loser, winner) for loser in losers):
            return replace(winner, twins=tuple(loser.issue.number for loser in losers))
        numbers = " and ".join(f"#{other.issue.number}" for other in (winner, *losers))
        keep = remedies.command("resolve", self._file.id, f"--link {number}")
        raise Held(State.DUPLICATE, f"{numbers} have this id, and differ. Keep one with {keep}")

    def _is_untouched_twin(self, loser: Pairing, winner: Pairing) -> bool:
        ours, theirs = loser.body.marker, winner.body.marker
        if not ours or not theirs or loser.issue.comments or len(ours.lineage.accepted) > 1:
            return False
        is_unedited = read(loser.issue, loser.body, ours, self._rules).record.hash == ours.hash
        # Where revisions are merely counted, a paste has the very bytes of a twin.
        first = ours.lineage.first_rev
        is_no_paste = is_unique(first) and first != theirs.lineage.first_rev
        return is_unedited and is_no_paste and ours.hash in theirs.hashes

    def _candidates(self, keys: SyncKeys) -> Iterator[Pairing]:
        numbers = self._lookup.candidates(self._file)
        return filter(None, (self._open(number, keys) for number in numbers))

    def _open(self, number: int, keys: SyncKeys) -> Pairing | None:
        if (issue := self._lookup.issue(number)) is None:
            return None
        try:
            body = body_of(issue, is_pasted=self._lookup.has_pasted_marker(number))
        except NewerMarkerError:
            message = f"#{number} was written by a newer gitea-sync; upgrade this one"
            raise Held(State.MISMATCH, message) from None
        return Pairing(issue, body, keys)


def body_of(issue: Issue, *, is_pasted: bool) -> Body:
    """A pasted marker is no marker: it is part of what its issue's author wrote."""
    return Body(None, clean_text(issue.body), ()) if is_pasted else parts.split(issue.body)


def may_be(file: Version, issue: Issue, why: str) -> Held:
    remedy = _remedy(file, issue.number, "that bug")
    return Held(State.DUPLICATE, f"{called(issue)} {why}. {remedy}")


def _remedy(file: Version, number: int | None, which: str) -> str:
    """Linking comes first, because a create cannot be undone."""
    link = remedies.command("resolve", file.id, f"--link {number}")
    create = remedies.command("resolve", file.id, "--recreate")
    link = f"run {link}" if number else "give `resolve` its number with --link"
    return f"If it is {which}, {link}; for a new issue, run {create}"


def _with_dropped(pairing: Pairing, keys: SyncKeys, past: Past) -> Pairing:
    """The pairing with these keys, and with those that were last written here if they are later."""
    written = last.keys if (last := past.last_written()) else keys
    is_known = written == keys or any(version.keys == written for version in past.committed())
    is_later = not is_known and (written.rev or 0) >= (keys.rev or 0)
    return replace(pairing, keys=keys, dropped=written if is_later else None)


def _from_a_twin(pairing: Pairing) -> Pairing:
    """Keys that were a twin's hold for this issue's first revision, and for no later one."""
    keys, marker = pairing.keys, pairing.body.marker
    first = marker.lineage.first_rev if marker else 1
    return replace(pairing, keys=replace(keys, rev=keys.rev and first))


def called(issue: Issue) -> str:
    from gitea_sync.core.secret_check import for_a_list  # An idle run is spared its patterns.

    return f'#{issue.number} ("{for_a_list(issue.title)}")'
