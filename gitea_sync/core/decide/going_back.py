"""A file that went back on purpose is an edit. Only a checkout that never had more is behind.

A revert, a checkout of an old version and an editor's old buffer all bring back old sync keys, and
so does an old branch. What tells them apart is whether this checkout has had later ones.
"""

from collections.abc import Sequence
from itertools import chain

from gitea_sync.core import backlog
from gitea_sync.core.decide.table import Verdict
from gitea_sync.core.fields.stamps import same_but_for, unstamped
from gitea_sync.core.marker.marker import Marker
from gitea_sync.core.marker.revisions import Accepted
from gitea_sync.core.past import Past, Version
from gitea_sync.core.record import Record, changes
from gitea_sync.core.sync_keys import SyncKeys


def newest_keys(keys: SyncKeys, marker: Marker | None, past: Past) -> SyncKeys:
    """The keys with the highest revision in the commits behind HEAD. No run ever lowers one."""
    found = [version.keys for version in past.committed() if version.keys.issue == keys.issue]
    if marker and not marker.lineage.gap:
        # An issue of a former repository may have had this number.
        found = [other for other in found if marker.lineage.has_seen(other.rev)]
    return max([keys, *found], key=lambda other: -1 if other.rev is None else other.rev)


def is_on_purpose(file: Version, newest: SyncKeys, past: Past) -> bool:
    """Whether a person took the file back from these keys.

    A merge that takes one side's file whole brings old keys too, but nobody has chosen to undo
    all that the other side had pulled.
    """
    line, rev = past.committed(), newest.rev or 0
    first = max(place for place, version in enumerate(line) if version.keys == newest)
    older = (version for version in line[:first] if (version.keys.rev or 0) < rev)
    since = (version for version in older if past.precedes(line[first], version))
    return any(
        past.replaced(one, lambda was: (was.rev or 0) >= rev) for one in chain([file], since)
    )


def undone_pull(file: Version, keys: SyncKeys, past: Past) -> SyncKeys | None:
    """The keys of a committed pull, if the file has gone back to those from before it.

    A pulled edit need not raise the revision. So a person may have reverted that commit, or else
    the edit was taken back on the web, and a second pull followed.
    """
    line = [v for v in past.committed() if (v.keys.issue, v.keys.rev) == (keys.issue, keys.rev)]
    own = [version for version in line if version.keys.hash == keys.hash]
    newer = line[: line.index(own[-1])] if own else []

    def was_undone(pull: Version) -> bool:
        """Whether these keys came back after it. Its own branch need never have had them."""
        since = (version for version in own if past.precedes(pull, version))
        back = (v for v in since if any(past.precedes(old, v) for old in own[::-1] if old != v))
        return any(past.replaced(v, lambda was: was.hash != keys.hash) for v in chain([file], back))

    if (pull := next((v for v in newer if v not in own and was_undone(v)), None)) is None:
        return None
    synced = past.synced()
    saw_it_go = next(iter(synced), None) == keys.hash and pull.keys.hash in synced
    return None if saw_it_go else pull.keys


def last_shared(
    tip: Version, earlier: Sequence[Version], accepted: Sequence[Accepted], private: frozenset[str]
) -> tuple[Record, bool]:
    """The latest of a branch's versions that it pushed or synced, and whether it was taken back.

    `earlier` is newest first. A pull that raised no revision counts if the tip's keys came before
    it too, and even then a second pull may have followed Gitea back.
    """
    had = max((at for at, version in enumerate(earlier) if version.keys == tip.keys), default=0)
    synced = [
        version
        for at, version in enumerate(earlier)
        if version.keys.pair != tip.keys.pair and (version.keys.rev != tip.keys.rev or at < had)
    ]
    by_hash = {version.record.without(private).hash: version for version in (tip, *earlier)}
    moments = [(version.keys.rev or 0, 0, version) for version in (*synced, tip)]
    for place, (pair, pushed) in enumerate(accepted, 1):
        moments += [(pair[1] or 0, place, by_hash[pushed])] if pushed in by_hash else []
    rev, is_pushed, version = max(moments, key=lambda moment: moment[:2])
    return version.record, bool(is_pushed) or rev > (tip.keys.rev or 0)


def vanished_push(verdict: Verdict, marker: Marker, past: Past) -> Record | None:
    """The last version that this checkout pushed, if neither the keys nor any branch has it.

    It has been amended, rebased, stashed or thrown away since.
    """
    pushed = past.last_pushed(above=verdict.keys.rev or 0)
    if pushed is None or (verdict.base and same_but_for(verdict.base, pushed, verdict.stamped)):
        return None
    if all(one.hash != pushed.hash for one in marker.lineage.accepted):
        return None
    kept = (version.record.without(verdict.private) for version in past.on_other_branches())
    return None if any(same_but_for(one, pushed, verdict.stamped) for one in kept) else pushed


def has_replaced(pushed: Record, verdict: Verdict, marker: Marker) -> bool:
    """Whether the file is another edit of the version that `pushed` was an edit of."""
    is_an_edit = verdict.accepts is not None and verdict.local.hash not in marker.hashes
    return is_an_edit and (verdict.keys.pair, pushed.hash) in marker.lineage.accepted


def outlived_the_drop(file: Record, older: Verdict, latest: Verdict, past: Past) -> bool:
    """For a file that has lost its keys: whether it is an edit of what a run last wrote into it.

    It may as well be an edit of what an editor still had open, or of what git put back.
    """
    if latest.base is None or not (older.clashes or backlog.is_no_older(file, latest.base)):
        return False
    written = past.last_written()
    pulled = written and written.pulled
    if pulled is None or any(pulled == version.keys.hash for version in past.committed()):
        return True  # The file has been given nothing that it could lack by accident.
    if not backlog.is_no_older(file, latest.base):
        return False
    if older.base is None:
        return True
    before, after = (unstamped(base, latest.stamped) for base in (older.base, latest.base))
    gained = {*after.text.split("\n")} - {*before.text.split("\n")}
    kept = {*changes(before, after)} - {*changes(after, file)}
    return bool(kept or gained & {*file.text.split("\n")})


def cannot_tell(verdict: Verdict, marker: Marker | None, past: Past) -> bool:
    """Whether an unedited file may be an old copy of its own, and git has too little to say."""
    keys, written = verdict.keys, past.last_written()
    if verdict.base != verdict.local or keys.hash != verdict.local.hash or past.is_whole():
        return False
    if written and not past.committed():
        return written.keys != keys and (written.keys.rev or 0) >= (keys.rev or 0)
    if marker is None or (written and written.keys == keys):
        return False
    pushed = [one.hash for one in marker.lineage.accepted if one.pair == keys.pair]
    return bool(pushed) and pushed[-1] != keys.hash
