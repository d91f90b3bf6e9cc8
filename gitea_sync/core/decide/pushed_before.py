"""An edit is pushed once, even if the sync keys from that push never reach git.

The marker lists the versions that it took in, and `base` starts from the latest that this checkout
has. Here is what that cannot see: an edit that git has carried onto later keys, one that the list
has lost, and a commit that a later one replaced before it was ever pushed.
"""

from collections.abc import Sequence

from gitea_sync.core.decide.base import Case
from gitea_sync.core.decide.table import Verdict
from gitea_sync.core.fields.stamps import same_but_for
from gitea_sync.core.marker.revisions import MAX_ACCEPTED, Accepted
from gitea_sync.core.past import Version
from gitea_sync.core.record import Record


def passed_over(case: Case, verdict: Verdict) -> tuple[Accepted, ...]:
    """The commits between the base and the file, oldest first. A push takes them in as well."""
    if (marker := case.body.marker) is None:
        return ()
    edits = _back_to_the_base(case, verdict)[:-1]
    hashes = dict.fromkeys(version.record.without(verdict.private).hash for version in edits)
    new = [each for each in hashes if each not in marker.hashes and each != verdict.local.hash]
    return tuple(Accepted(verdict.keys.pair, each) for each in reversed(new[: MAX_ACCEPTED // 2]))


def repeated(case: Case, verdict: Verdict) -> Record | None:
    """A version whose edit Gitea may have taken in before, and has not got now."""
    marker, keys, line = case.body.marker, verdict.keys, _back_to_the_base(case, verdict)
    if marker and verdict.base and marker.lineage.may_have_dropped(keys.pair, verdict.base.hash):
        return verdict.local
    gap = marker and marker.lineage.gap
    is_deleted = keys.rev and (marker is None or (gap and keys.rev <= gap[0]))  # And the list too.
    for edit in line[:-1]:
        start = line[-1]
        if not verdict.has_the_edit(verdict.remote.record, start.record, edit.record) and (
            (is_deleted and start.record.hash == keys.hash)
            or _was_taken_in(case, verdict, start, edit)
        ):
            return edit.record
    return None


def taken_back(case: Case, verdict: Verdict) -> Record | None:
    """The base with an edit that this line undid before any push, if a pull would bring it back.

    A clone that had the edit, but not its undoing, has then pushed it.
    """
    marker, base = case.body.marker, verdict.base
    if marker is None or base is None or marker.hash == verdict.keys.hash:
        return None
    line = case.past.committed()
    records = [verdict.local, *(version.record for version in line)]
    for after, edit, start in zip(records, line, line[1:], strict=False):
        change = start.record, edit.record
        if (
            edit.keys == start.keys
            and edit.record.without(verdict.private).hash not in marker.hashes
            and verdict.has_the_edit(verdict.target, *change)
            and not any(verdict.has_the_edit(r, *change) for r in (after, verdict.local, base))
        ):
            return verdict.edited(base, *change)
    return None


def _back_to_the_base(case: Case, verdict: Verdict) -> Sequence[Version]:
    """The commits that have edited the base, newest first, and then the one they start from."""
    line = [version for version in case.past.committed() if version.keys.pair == verdict.keys.pair]
    for at, start in enumerate(line):
        record = start.record.without(verdict.private)
        if verdict.base and same_but_for(record, verdict.base, verdict.stamped):
            # The edits of a branch that was merged in may be listed after it.
            beside = (edit for edit in line[at + 1 :] if not case.past.precedes(edit, start))
            return [*line[:at], *beside, start]
    return line if verdict.keys.hash else ()


def _was_taken_in(case: Case, verdict: Verdict, start: Version, edit: Version) -> bool:
    """Whether a rebase or a merge has brought the edit here from a version that was pushed."""
    past, line, change = case.past, case.past.committed(), (start.record, edit.record)
    accepted = case.body.marker.lineage.accepted if case.body.marker else ()
    pairs = {one.pair for one in accepted}
    moved = ((v, verdict.edited(v.record, *change)) for v in line if v.keys.pair in pairs)
    as_pushed = {Accepted(origin.keys.pair, record.hash) for origin, record in moved if record}
    for pair, record_hash in as_pushed.intersection(accepted):
        origins = [version for version in line if version.keys.pair == pair]
        had = [*(v.record for v in origins), *filter(None, [past.stored(pair[0] or "")])]
        if all(verdict.has_the_edit(r, *change) for r in had) and pair[0] in {r.hash for r in had}:
            continue  # What was so before that push, such as a line not yet written, is no edit.
        if same := [v for v in origins if v.record.without(verdict.private).hash == record_hash]:
            if not any(past.precedes(version, start) for version in same):
                return True
            continue
        # A person may make an edit again, after this line has had it and lost it.
        between = line[line.index(start) : line.index(origins[-1])]
        had_it = any(verdict.has_the_edit(version.record, *change) for version in between)
        if not had_it or past.authored_at(edit) < past.authored_at(start):
            return True
    return False
