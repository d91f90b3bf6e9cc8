"""The decision table: given a file and its issue, what should both hold?"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Protocol

from gitea_sync.core import backlog, baseless, heading, stamps
from gitea_sync.core.body import Body
from gitea_sync.core.issue import Issue
from gitea_sync.core.keys import SyncKeys
from gitea_sync.core.marker import Accepted, Marker
from gitea_sync.core.merge import Clash, Merge, Side, merge, with_status_date
from gitea_sync.core.reading import (
    Reading,
    Rules,
    align,
    read,
    read_new,
    stand_in,
    with_others_pulls,
)
from gitea_sync.core.record import Record, changed_fields
from gitea_sync.core.sidebar import assignee
from gitea_sync.core.snapshot import Snapshot
from gitea_sync.core.state import Basis, State
from gitea_sync.core.trust import vetted

CREATION_FIELDS = ("timestamp", "created", "created_at", "createdat", "created_date")


@dataclass(frozen=True)
class Version:
    """A bug file at one moment: now, or in a commit."""

    id: str
    record: Record
    keys: SyncKeys
    source: str
    name: str
    """The path below the bug folder."""


class Past(Protocol):
    """Where earlier versions of one bug are found."""

    def stored(self, record_hash: str) -> Record | None:
        """A record that the local state has seen on this issue."""

    def seen_with(self, record_hash: str) -> Snapshot | None:
        """What stood on the issue when that record was pulled, if no marker recorded it."""

    def committed(self) -> Iterator[Version]:
        """The file in the commits behind HEAD, newest first."""

    def synced_at(self, record_hash: str) -> str:
        """The issue's `updated_at` when this machine found that record on it, or ""."""

    def was_pushed(self, record_hash: str) -> bool:
        """Whether this machine sent that record, just as a file had it."""

    def had_file(self, name: str) -> bool:
        """Whether this branch has had a file for the issue, which its marker calls `name`."""

    def committed_keys(self, name: str) -> SyncKeys | None:
        """The last keys for the issue that a commit has in a file of this name, whatever its id."""

    def last_written(self) -> SyncKeys | None:
        """The keys that this machine last wrote for the issue, on this branch."""

    def wrote_only_keys(self) -> bool:
        """Whether all that this machine has pulled into the file is committed."""

    def titles(self) -> Iterator[str]:
        """The titles that the issue has had before, oldest first. It costs a request."""


@dataclass(frozen=True)
class Verdict:
    state: State
    basis: Basis
    local: Record
    """The file's record, with the issue's or the base's stamps if nothing else differs."""
    remote: Reading
    base: Record | None
    target: Record
    """What both sides should hold. In a conflict, this is the preferred side's outcome."""
    clashes: tuple[Clash, ...]
    private: frozenset[str]
    accepts: Accepted | None
    """The file's version, if the marker has yet to record it."""
    exposed: frozenset[str]
    """Private fields that the marker holds."""
    stamped: frozenset[str] = frozenset()
    """The keys that are stamps."""

    def for_file(self, file: Record) -> Record:
        """The target, with those of the file's own stamps that are later."""
        return stamps.latest(self.target, file, self.stamped)


def decide(
    file: Version,
    issue: Issue,
    body: Body,
    past: Past,
    rules: Rules,
    private: frozenset[str] = frozenset(),
    prefer: Side = Side.LOCAL,
    trusted: Callable[[], bool] = lambda: True,
    doubt: Basis | None = None,
) -> Verdict:
    """Read the issue, find the record that both sides last had, and merge from that base.

    `prefer` is the side that wins a clash. `trusted` asks whether the issue's author is a member.
    A `doubt` says why the base is not to be relied on, which makes any difference a conflict.
    """
    marker, keys = body.marker, file.keys
    private |= file.record.named(private)
    local = file.record.without(private)
    seen = past.seen_with(keys.hash) if keys.hash else None
    finder = _BaseFinder(file, marker, past, private, rules.stamps)
    reader = _Reader(file, local, issue, body, rules, finder, seen)
    remote, base = reader.with_marker(marker, trusted) if marker else reader.without_marker()
    remote = replace(remote, record=remote.record.without(private))

    met_before = marker is not None or keys.rev is not None
    basis = Basis.BASE if base else Basis.NO_BASE if met_before else Basis.FIRST_CONTACT
    if marker and not marker.lineage.has_seen(keys.rev):
        doubt = Basis.FILE_AHEAD
    if doubt:
        basis, base = doubt, None

    if base and (dropped := backlog.dropped(local, base)):
        # Without them in the base, these fields read as new on Gitea, and so return to the file.
        base = base.without(dropped)
    unedited = base is not None and stamps.same_but_for(local, base, rules.stamps)
    local = _stamped_like(local, (remote.record, base), rules)
    if local.hash == remote.record.hash:
        merged = Merge(local)
    elif base:
        # Turning a setting on removes nothing, so the base's value counts as the file's own edit.
        common = base.without(remote.contested)
        agreeing = remote.agreeing(local, rules)
        merged = merge(
            common,
            local,
            remote.record,
            prefer,
            agreeing,
            stamped=rules.stamps,
            assignees=remote.assignees_key,
        )
    elif basis is not Basis.FIRST_CONTACT:
        merged = baseless.two_way(local, remote, keys.status, rules, prefer)
    else:
        versions = ((v.source, v.record) for v in chain([file], past.committed()))
        merged = baseless.first_contact(local, remote, issue, keys.status, versions, rules, prefer)

    state = _state(local, remote.record, base, merged, basis, rules)
    later = stamps.latest(merged.record, remote.record, stamps.of(merged.record, rules.stamps))
    target = _stamped_like(later, [remote.record], rules)
    if state is State.REMOTE_CHANGED and basis is Basis.BASE:
        target = with_status_date(remote.record, local, remote.record)
    elif state is State.LOCAL_CHANGED and basis is Basis.BASE:
        target = stamps.restamped(local, stamps.of(target, rules.stamps), rules.stamps)
    if state is not State.IN_SYNC:
        target = heading.following(target, base, local, remote.record)
    return Verdict(
        state=state,
        basis=basis,
        local=local,
        remote=remote,
        base=base,
        target=target,
        clashes=merged.clashes,
        private=private,
        accepts=None if unedited and marker else Accepted(keys.pair, local.hash),
        exposed=frozenset(marker.outline.named(private) if marker else ()),
        stamped=rules.stamps,
    )


@dataclass(frozen=True)
class _Reader:
    """Reads the issue and finds the base.

    The two go together: the reading gives guesses at the base, and the base tells how to read
    what the marker does not record.
    """

    file: Version
    local: Record
    """The file's record, less its private fields."""
    issue: Issue
    body: Body
    rules: Rules
    finder: "_BaseFinder"
    seen: Snapshot | None

    def with_marker(
        self, marker: Marker, trusted: Callable[[], bool]
    ) -> tuple[Reading, Record | None]:
        issue, body, rules, local = self.issue, self.body, self.rules, self.local
        rev = self.file.keys.rev
        remote = read(issue, body, marker, rules, self.seen if rev == marker.lineage.rev else None)
        guesses = list(_from_marker(marker, local, remote.record))
        base = self.finder.effective(marker, guesses)
        # An outsider's marker is vetted if it would change a field, or tie one to a key of its own.
        binds = any(
            rules.sidebar_keys.get(name) != one.key for name, one in marker.snapshot.keyed.items()
        )
        if (binds or changed_fields(base or local, remote.record)) and not trusted():
            remote = read(issue, body, vetted(marker, issue, base or local, rules), rules)
            # Renewing it from this file would drop the fields that another clone has pushed.
            remote = replace(remote, stale=remote.closed != issue.closed)
        elif base and rev == marker.lineage.rev:
            remote = align(remote, marker, base, rules)
            if marker.lineage.gave(rev):
                remote = with_others_pulls(remote, marker, base)
        return remote, base

    def without_marker(self) -> tuple[Reading, Record | None]:
        file, issue, body, rules = self.file, self.issue, self.body, self.rules
        base = self.finder.stored(_from_issue(file, issue, body, rules))
        known = stand_in(issue, file.id, base or self.local, rules, imported=file.keys.rev == 0)
        if base and self.seen:
            known = replace(known, snapshot=self.seen)
        return read(issue, body, known, rules), base


def _stamped_like(record: Record, others: Iterable[Record | None], rules: Rules) -> Record:
    """Stamps alone are no change, so a record takes those of one that is otherwise the same."""
    for other in others:
        if other and stamps.same_but_for(record, other, rules.stamps):
            return stamps.restamped(record, stamps.of(other, rules.stamps), rules.stamps)
    return record


def _state(
    local: Record, remote: Record, base: Record | None, merged: Merge, basis: Basis, rules: Rules
) -> State:
    if local.hash == remote.hash:
        return State.IN_SYNC
    if merged.clashes or basis not in (Basis.BASE, Basis.FIRST_CONTACT):
        return State.CONFLICT
    # At first contact there is no base. The side that already equals the merge has nothing to
    # take in, so it counts as the one that changed.
    if stamps.same_but_for(remote, base or merged.record, rules.stamps):
        return State.LOCAL_CHANGED if base else State.REMOTE_CHANGED
    if local.hash == (base or merged.record).hash:
        return State.REMOTE_CHANGED if base else State.LOCAL_CHANGED
    return State.BOTH_CHANGED


class _BaseFinder:
    """Looks for records by their hashes, in the file, the marker, the local state and git."""

    def __init__(
        self,
        file: Version,
        marker: Marker | None,
        past: Past,
        private: frozenset[str],
        stamped: frozenset[str],
    ) -> None:
        self._file, self._past, self._private, self._stamped = file, past, private, stamped
        self._stamps: list[stamps.Stamps] = []
        if marker:
            known = [stamps.of(marker.outline, stamped), *reversed(marker.lineage.stamps)]
            self._stamps = [one for one in known if one and one.keys() <= stamped]

    def effective(self, marker: Marker, guesses: list[Record]) -> Record | None:
        """The latest version of this file that Gitea took in while the file carried these keys.

        Its write-back never reached this checkout, so it is a better base than the stored hash.
        """
        file, past, pair = self._file, self._past, self._file.keys.pair
        stored = cache(lambda: self.stored(guesses))
        for accepted in reversed(marker.lineage.accepted):
            if accepted.pair != pair:
                continue
            with_pair = (version for version in past.committed() if version.keys.pair == pair)
            versions = (version.record for version in chain([file], with_pair, _without_keys(past)))
            if record := self._having(accepted.hash, versions):
                return record
            # It was never committed, and an editor's stale buffer has since dropped the new keys.
            elsewhere = filter(None, [*guesses, past.stored(accepted.hash)])
            record = self._having(accepted.hash, elsewhere)
            if record and _includes(file.record, record, stored(), self._stamped):
                return record
        return stored()

    def stored(self, guesses: Iterable[Record]) -> Record | None:
        """The record whose hash the file stores, from the cheapest place that has it."""
        wanted = self._file.keys.hash
        if wanted is None:
            return None

        def candidates() -> Iterator[Record]:
            yield self._file.record
            yield from guesses
            yield from filter(None, [self._past.stored(wanted)])
            yield from (version.record for version in self._past.committed())

        return self._having(wanted, candidates())

    def _having(self, wanted: str, records: Iterable[Record]) -> Record | None:
        """The first of `records` that has this hash, with its own stamps or with earlier ones."""
        for found in records:
            for record in stamps.variants(found, self._stamps, self._stamped):
                public = record.without(self._private)
                # A field may have become private since the hash was taken.
                if wanted in (public.hash, record.hash):
                    return public
        return None


def _without_keys(past: Past) -> Iterator[Version]:
    """The commits since the last one with sync keys, in which an editor has dropped them."""
    latest: list[Version] = []
    for version in past.committed():
        if version.keys.issue:
            yield from latest
            return
        latest.append(version)


def _includes(later: Record, earlier: Record, base: Record | None, stamped: frozenset[str]) -> bool:
    """Whether `later` has every change that `earlier` made to `base`, or to nothing."""
    base = base or Record("", "")
    later, earlier, base = (stamps.unstamped(r, stamped) for r in (later, earlier, base))
    old, middle, new = (Counter(filter(None, r.text.split("\n"))) for r in (base, earlier, later))
    return (
        earlier.title in (base.title, later.title)
        and not set(changed_fields(base, earlier)) & set(changed_fields(earlier, later))
        and all(new[line] >= middle[line] for line in middle - old)
        and all(new[line] <= middle[line] for line in old - middle)
        and (earlier.text == base.text or old != middle)  # Moved lines leave no trace here.
    )


def _from_marker(marker: Marker, local: Record, remote: Record) -> Iterator[Record]:
    """The marker has all of a base but its text, which one side often still has."""
    yield remote
    for outline in (marker.outline, remote):
        for text in (local.text, remote.text):
            yield replace(outline, text=text)


def _from_issue(file: Version, issue: Issue, body: Body, rules: Rules) -> Iterator[Record]:
    """Guesses at the base of an issue with no marker: as it reads now, and as it was imported."""
    yield read(issue, body, stand_in(issue, file.id, file.record, rules), rules).record
    if file.keys.rev == 0:
        dates = {k: v for k, v in file.record.fields.items() if k in CREATION_FIELDS}
        new = read_new(issue, body, rules)
        imported = new.record.with_fields(dates)
        if (key := new.assignees_key) in file.record.fields:
            imported = assignee.spelled_like(imported, key, [file.record.fields[key]])
        yield imported
        yield replace(imported, text=file.record.text)
