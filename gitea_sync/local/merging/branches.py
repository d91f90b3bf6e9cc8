"""Merge two branches' versions of a bug: which base, which sync keys, and what is in doubt.

A version is the record that Gitea had when the file last took it in, which its sync keys name,
plus the edits made since. The next sync is right if the merged file is such a thing too: the later
of the two records from Gitea, with its keys, plus the edits that each side has not pushed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice, product
from typing import Any, NamedTuple

from gitea_sync.core.fields import stamps
from gitea_sync.core.marker.revisions import REBUILD_STEP, are_rivals
from gitea_sync.core.merge import records, sightings, textmerge
from gitea_sync.core.merge.records import Side
from gitea_sync.core.past import Version
from gitea_sync.core.record import Record, clean_text
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.local.merging.commits import Commits, Operation, age, copied
from gitea_sync.settings.declared import Settings

_MIXED_CHARACTERS = 5_000_000
"""Bounds the search for a synced record that no commit has."""
_NOTHING = Record("", "")
_DATE = "status_updated"
_NO_START = "what was last synced is in no commit, so either side may hold the later edit"
_UNSEEN = "nothing shows that the branch which synced last ever saw the other's edit"
_TAKEN_BACK = "one branch may have taken back an edit that the other still has"
# Records are also merged here just to compare them, so sightings are added up once, at the end.
merge = partial(records.merge, counting=False)


class Merged(NamedTuple):
    records: Sequence[Record]
    """The whole result twice: with our version of all that clashes, and with theirs."""
    keys: SyncKeys | None
    """None if they clash too."""
    doubt: str = ""
    """Why there is a conflict, where the edits alone do not show it."""
    by_gits_base: bool = False
    """The sync keys showed no better base than git's."""


class Branches:
    def __init__(
        self,
        base: Version | None,
        ours: Version,
        theirs: Version,
        commits: Commits,
        settings: Settings,
    ) -> None:
        base = base or replace(ours, record=_NOTHING, keys=SyncKeys())
        self._base, self._ours, self._theirs, self._commits = base, ours, theirs, commits
        self._three = [base.record, ours.record, theirs.record]
        self._private = settings.private.union(*(r.named(settings.private) for r in self._three))
        self._stamped, self._is_merge = settings.stamps, commits.operation is Operation.MERGE

    def merged(self) -> Merged:
        """Merge from git's base, unless both sides have synced since and their keys show more."""
        base, ours, theirs = self._base, self._ours, self._theirs
        start, keys = None, None
        if theirs.keys == base.keys:
            keys = ours.keys
            if keys != base.keys and age(ours) >= age(base):
                is_published = self._is_published_later()
                start = theirs.record if is_published else self._pushed(theirs, base.record)
        elif ours.keys == base.keys and not self._lacks_edits_of_base():
            start, keys = self._pushed(ours, base.record), theirs.keys
        elif ours.keys.issue == theirs.keys.issue and (ours.keys.hash or theirs.keys.hash):
            return self._by_sync_keys(*self._in_order())
        return Merged(self._merged_from(start or base.record), keys, by_gits_base=not start)

    def _pushed(self, side: Version, start: Record) -> Record | None:
        """A better base than `start`, if the other side has synced this one's edits since then."""
        commits, is_ours = self._commits, side is self._ours
        copies = partial(copied, commits=commits, public=self._public)
        if self._is_merge:
            lines = (commits.only_ours, commits.theirs)
            own, other = lines if is_ours else reversed(lines)
            having = (version for version in own if version.keys == side.keys)
            first = commits.fork() if side.keys == self._base.keys else next(having, None)
            found = first and copies(replace(side, record=start, commit=first.commit), own, other)
            return found[-1].record if found else None
        if commits.operation is Operation.REBASE and not is_ours and (fork := commits.fork()):
            found = copies(fork, commits.replayed, commits.only_ours)
            if found and (found[-1].commit == commits.replaying or found[-1] in commits.following):
                return side.record  # So this commit changes nothing.
        return None

    def _by_sync_keys(self, older: Version, newer: Version) -> Merged:
        """Both sides have synced. The newer has seen the record that the older last took in."""
        base, *as_they_are = self._three  # With these as the result, every difference is marked.
        if older.keys.hash is None:  # Another tool linked it, and it has taken nothing in.
            return Merged(self._merged_from(base), newer.keys)
        if (shared := self._taken_in(older)) is None:
            return Merged(as_they_are, newer.keys, _NO_START)
        pushed = self._is_merge and self._pushed(older, shared)
        results = self._merged_from(pushed or shared)
        if base is _NOTHING:
            return Merged(results, newer.keys)
        # Where one side is the same as git's base, git takes the other side's change. The sync
        # keys may say instead that this change was published, and has been taken back since.
        parted = (not self._ours_had_base() and self._taken_in(self._base)) or base
        kept = self._merged_from(parted, counted_from=pushed or shared)
        has_pushed = (older.keys.rev or 0) > (self._base.keys.rev or 0)
        is_broken = has_pushed and _is_broken(older.keys.rev or 0, newer.keys.rev or 0)
        if not is_broken:
            kept = [merge(parted, *pair).record for pair in zip(results, kept, strict=True)]
        is_agreed = [r.hash for r in kept] == [r.hash for r in results]
        if is_agreed or (pushed and not is_broken):
            return Merged(results, newer.keys)
        if self._has_unpushed_base() and self._ours_had_base():
            doubt = _TAKEN_BACK
        elif is_broken or (has_pushed and not self._has_seen(newer, older)):
            doubt = _UNSEEN
        else:
            return Merged(results, newer.keys)
        both = [
            merge(*three).record for three in zip(as_they_are[::-1], results, kept, strict=True)
        ]
        return Merged(as_they_are if both[0].hash == both[1].hash else both, newer.keys, doubt)

    def _has_unpushed_base(self) -> bool:
        """Whether both branches inherited an edit that is not known to have been pushed."""
        base, hashes = self._base, self._hashes(self._base.record)
        if base.keys.hash in (None, *hashes):
            return False
        later = (self._ours, self._theirs, *self._commits.ours, *self._commits.theirs)
        return not any(v.keys.hash in hashes and age(v) > age(base) for v in later)

    def _has_seen(self, newer: Version, older: Version) -> bool:
        """Whether anything shows that the newer side took in what the older one had pushed.

        A higher revision does not: a restored server forgets edits, and its revisions still rise.
        """
        line = self._commits.ours if newer is self._ours else self._commits.theirs
        return any(version.keys.rev == older.keys.rev for version in (newer, *line))

    def _in_order(self) -> Sequence[Version]:
        """The side with the older sync keys, then the other."""
        ours, theirs, commits = self._ours, self._theirs, self._commits
        if age(ours) != age(theirs) or ours.keys.hash == theirs.keys.hash:
            return sorted((theirs, ours), key=age)
        # A pull writes no new revision, so two pulls at different times carry the same one.
        by_us, by_them = self._taken_in(ours), self._taken_in(theirs)
        if by_us is None or by_them is None:
            return (ours, theirs) if by_us else (theirs, ours)
        # The order is then a guess. A wrong one is mended by the next pull, unless it makes an
        # edit look like the older record that it happens to equal.
        if _has_some_changes(by_them, by_us, self._public(ours.record)):
            return theirs, ours
        if _has_some_changes(by_us, by_them, self._public(theirs.record)):
            return ours, theirs
        # Only the commit that brought keys dates them. One that was replayed on them is older.
        runs = chain(*(groupby(line, lambda v: v.keys) for line in (commits.ours, commits.theirs)))
        dated = sorted((next(run) for _, run in runs), key=commits.time, reverse=True)
        first = {version.keys: commits.time(version) for version in dated}
        if ours.keys in first and first.get(theirs.keys) not in (None, first[ours.keys]):
            return sorted((ours, theirs), key=lambda side: first[side.keys])
        both = merge(self._public(self._base.record), by_us, by_them)
        they_have_more = not both.clashes and both.record.hash == by_them.hash
        return (ours, theirs) if they_have_more else (theirs, ours)

    def _taken_in(self, side: Version) -> Record | None:
        """The record that Gitea had when this side last synced."""
        if side is self._theirs and self._is_published_later():
            return self._public(side.record)

        def candidates() -> Iterator[Record]:
            yield from self._three
            yield from (version.record for version in self._commits.ours + self._commits.theirs)
            # After a rebase, or an edit, a sync and another edit, it is in no commit.
            yield from _mixtures(*self._three)
            if side is not self._base and not self._is_synced(self._base):
                yield from _mixtures(self._taken_in(self._base) or _NOTHING, *self._three[1:])

        found = (record for record in candidates() if side.keys.hash in self._hashes(record))
        return next(map(self._public, found), None)

    def _is_published_later(self) -> bool:
        """Whether a rebase is replaying an edit that a later commit of its branch has synced.

        Gitea has that edit or something newer, and the commit with the new keys will bring it.
        """
        theirs, commits = self._theirs, self._commits
        if self._is_synced(theirs) or commits.operation is not Operation.REBASE:
            return False
        if commits.ours.has(theirs) and commits.ours.has(self._base):
            return False  # It takes back a shared edit, which may have been pushed after that sync.
        later = commits.following
        hashes = {each for version in (theirs, *later) for each in self._hashes(version.record)}
        is_synced = any(v.keys != theirs.keys and v.keys.hash in hashes for v in later)
        return is_synced and commits.replayed.has(theirs)

    def _lacks_edits_of_base(self) -> bool:
        """Whether a commit brings keys that claim an edit, without the commit that made it.

        A cherry-pick can, and so can a rebase, which leaves out merge commits. With those keys,
        our file would read as having taken the edit back.
        """
        base = self._base
        if self._is_synced(base) or not base.keys.hash or self._ours_had_base():
            return False
        start, ours = self._taken_in(self._ours), self._public(self._ours.record)
        return not start or merge(start, ours, self._public(base.record)).record.hash != ours.hash

    def _ours_had_base(self) -> bool:
        return self._is_merge or self._commits.ours.has(self._base)

    def _merged_from(self, start: Record, counted_from: Record | None = None) -> list[Record]:
        """The merge from this base. Private fields and stamps are no edits, and keep git's base."""
        base, ours, theirs = self._three
        own = {name: value for name, value in base.fields.items() if name in self._private}
        start = self._public(start).with_fields({**own, **stamps.of(base, self._stamped)})
        merged = (merge(start, ours, theirs, side, stamped=self._stamped).record for side in Side)
        return [self._dated(self._counted(counted_from or start, record)) for record in merged]

    def _counted(self, start: Record, record: Record) -> Record:
        """Each side's sightings count, but not those that a cherry-pick or a sync gave to both."""
        (base, ours, theirs), commits = self._three, self._commits
        known = {sightings.time(v.record) for v in (self._ours, *commits.ours)}
        # In a cherry-pick, the commits that are not ours are those of every branch.
        earlier = [] if commits.operation is Operation.PICK else [v.record for v in commits.theirs]
        shared = [base, start, *(r for r in (theirs, *earlier) if sightings.time(r) in known)]
        count = max(map(sightings.count, shared))
        return sightings.added_up(record, count, ours, theirs) if start.title else record

    def _dated(self, record: Record) -> Record:
        """No hash covers `status_updated`. If one side alone changed it, that change stays."""
        old, ours, theirs = (side.fields.get(_DATE) for side in self._three)
        if old not in (ours, theirs):
            return record
        date = theirs if ours == old else ours
        fields = {name: value for name, value in record.fields.items() if name != _DATE}
        return replace(record, fields=fields if date is None else {**fields, _DATE: date})

    def _is_synced(self, version: Version) -> bool:
        return version.keys.hash in self._hashes(version.record)

    def _hashes(self, record: Record) -> set[str]:
        """Since sync keys took their hash, a field may have become private or been stamped."""
        known = [stamps.of(side, self._stamped) for side in self._three]
        variants = stamps.variants(record, known, self._stamped)
        return {each.hash for one in variants for each in (one.without(self._private), one)}

    def _public(self, record: Record) -> Record:
        """What counts as an edit for Gitea: neither private fields nor stamps."""
        return stamps.unstamped(record.without(self._private), self._stamped)


def _is_broken(older: int, newer: int) -> bool:
    """Whether two revisions show that the server was restored, or the marker lost, between them.

    A restored server counts to one write twice, and a rebuilt marker skips to the next thousand.
    """
    return are_rivals(older, newer) or older // REBUILD_STEP != newer // REBUILD_STEP


def _mixtures(*three: Record) -> Iterator[Record]:
    """Records with each field and each hunk of text as the base, ours or theirs has it."""
    names = [*{name: None for record in three for name in record.fields}]
    parts: list[Sequence[Any]] = [[record.title for record in three]]
    parts += ([record.fields.get(name) for record in three] for name in names)
    parts += textmerge.hunks_of(*(record.text for record in three))
    # What only one side has changed is likeliest to be an edit that came after the earlier sync.
    choices = (
        [*{repr(v): v for v in ((old, *new) if old in new else (*new, old))}.values()]
        for old, *new in parts
    )
    for title, *rest in islice(product(*choices), 2 + _MIXED_CHARACTERS // len(repr(three))):
        fields = {name: v for name, v in zip(names, rest, strict=False) if v is not None}
        yield Record(title, clean_text("\n".join(chain(*rest[len(names) :]))), fields)


def _has_some_changes(record: Record, before: Record, after: Record) -> bool:
    """Whether `record` has any of the changes from `before` to `after`: can one be taken back?"""
    return merge(after, record, before).record.hash != record.hash
