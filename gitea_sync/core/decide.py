"""The decision table: given a file and its issue, what should both hold?"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Protocol

from gitea_sync.core import baseless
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
    """`trusted` asks whether the issue's author is a member. A `doubt` sets the base aside."""
    marker, keys = body.marker, file.keys
    private |= file.record.named(private)
    local = file.record.without(private)
    seen = past.seen_with(keys.hash) if keys.hash else None
    if marker:
        remote = read(issue, body, marker, rules, seen if keys.rev == marker.lineage.rev else None)
        guesses = list(_from_marker(marker, local, remote.record))
        base = _effective_base(file, marker, guesses, past, private)
        binds = any(rules.keys.get(name) != one.key for name, one in marker.snapshot.keyed.items())
        if (binds or changed_fields(base or local, remote.record)) and not trusted():
            remote = read(issue, body, vetted(marker, issue, base or local, rules), rules)
            # Renewing it from this file would drop the fields that another clone has pushed.
            remote = replace(remote, stale=remote.closed != issue.closed)
        elif base and keys.rev == marker.lineage.rev:
            remote = align(remote, marker, base, rules)
            if marker.lineage.gave(keys.rev):
                remote = with_others_pulls(remote, marker, base)
    else:
        base = _base(file, _from_issue(file, issue, body, rules), past, private)
        known = stand_in(issue, file.id, base or local, rules, imported=keys.rev == 0)
        if base and seen:
            known = replace(known, snapshot=seen)
        remote = read(issue, body, known, rules)
    remote = replace(remote, record=remote.record.without(private))

    met_before = marker is not None or keys.rev is not None
    basis = Basis.BASE if base else Basis.NO_BASE if met_before else Basis.FIRST_CONTACT
    if marker and not marker.lineage.has_seen(keys.rev):
        doubt = Basis.FILE_AHEAD
    if doubt:
        basis, base = doubt, None

    if local.hash == remote.record.hash:
        merged = Merge(local)
    elif base:
        # Turning a setting on removes nothing, so the base's value counts as the file's own edit.
        common = base.without(remote.contested)
        merged = merge(common, local, remote.record, prefer, remote.agreeing(local, rules))
    elif basis is not Basis.FIRST_CONTACT:
        merged = baseless.two_way(local, remote, keys.status, rules, prefer)
    else:
        versions = ((v.source, v.record) for v in chain([file], past.committed()))
        merged = baseless.first_contact(local, remote, issue, keys.status, versions, rules, prefer)

    state = _state(local, remote.record, base, merged, basis)
    target = merged.record
    if state is State.REMOTE_CHANGED and basis is Basis.BASE:
        target = with_status_date(remote.record, local, remote.record)
    elif state is State.LOCAL_CHANGED and basis is Basis.BASE:
        target = local
    unedited = base.hash == local.hash if base else False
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
    )


def _state(
    local: Record, remote: Record, base: Record | None, merged: Merge, basis: Basis
) -> State:
    if local.hash == remote.hash:
        return State.IN_SYNC
    if merged.clashes or basis not in (Basis.BASE, Basis.FIRST_CONTACT):
        return State.CONFLICT
    if remote.hash == (base or merged.record).hash:
        return State.LOCAL_CHANGED if base else State.REMOTE_CHANGED
    if local.hash == (base or merged.record).hash:
        return State.REMOTE_CHANGED if base else State.LOCAL_CHANGED
    return State.BOTH_CHANGED


def _effective_base(
    file: Version, marker: Marker, guesses: list[Record], past: Past, private: frozenset[str]
) -> Record | None:
    """The latest version of this file that Gitea took in while the file carried these keys.

    Its write-back never reached this checkout, so it is a better base than the stored hash.
    """
    pair = file.keys.pair
    stored = cache(lambda: _base(file, guesses, past, private))
    for accepted in reversed(marker.lineage.accepted):
        if accepted.pair != pair:
            continue
        with_pair = (version for version in past.committed() if version.keys.pair == pair)
        versions = (version.record for version in chain([file], with_pair, _without_keys(past)))
        if record := _having(accepted.hash, versions, private):
            return record
        # It was never committed, and an editor's stale buffer has since dropped the new keys.
        record = _having(
            accepted.hash, filter(None, [*guesses, past.stored(accepted.hash)]), private
        )
        if record and _includes(file.record, record, stored()):
            return record
    return stored()


def _without_keys(past: Past) -> Iterator[Version]:
    """The commits since the last one with sync keys, in which an editor has dropped them."""
    latest: list[Version] = []
    for version in past.committed():
        if version.keys.issue:
            yield from latest
            return
        latest.append(version)


def _includes(later: Record, earlier: Record, base: Record | None) -> bool:
    """Whether `later` has every change that `earlier` made to `base`, or to nothing."""
    base = base or Record("", "")
    old, middle, new = (Counter(filter(None, r.text.split("\n"))) for r in (base, earlier, later))
    return (
        earlier.title in (base.title, later.title)
        and not set(changed_fields(base, earlier)) & set(changed_fields(earlier, later))
        and all(new[line] >= middle[line] for line in middle - old)
        and all(new[line] <= middle[line] for line in old - middle)
        and (earlier.text == base.text or old != middle)  # Moved lines leave no trace here.
    )


def _base(
    file: Version, guesses: Iterable[Record], past: Past, private: frozenset[str]
) -> Record | None:
    """The record whose hash the file stores, from the cheapest place that has it."""
    wanted = file.keys.hash
    if wanted is None:
        return None

    def candidates() -> Iterator[Record]:
        yield file.record
        yield from guesses
        yield from filter(None, [past.stored(wanted)])
        yield from (version.record for version in past.committed())

    return _having(wanted, candidates(), private)


def _having(wanted: str, records: Iterable[Record], private: frozenset[str]) -> Record | None:
    for record in records:
        public = record.without(private)
        # A field may have become private since the hash was taken.
        if wanted in (public.hash, record.hash):
            return public
    return None


def _from_marker(marker: Marker, local: Record, remote: Record) -> Iterator[Record]:
    """The marker has all of a base but its text, which one side often still has."""
    yield remote
    for outline in (marker.outline, remote):
        for text in (local.text, remote.text):
            yield replace(outline, text=text)


def _from_issue(file: Version, issue: Issue, body: Body, rules: Rules) -> Iterator[Record]:
    yield read(issue, body, stand_in(issue, file.id, file.record, rules), rules).record
    if file.keys.rev == 0:
        dates = {k: v for k, v in file.record.fields.items() if k in CREATION_FIELDS}
        imported = read_new(issue, body, rules).record.with_fields(dates)
        yield imported
        yield replace(imported, text=file.record.text)
