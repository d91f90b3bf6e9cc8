"""What to write: given a verdict and what the run may do, what do the issue and the file get?"""

from dataclasses import dataclass, replace
from enum import Enum, auto

from gitea_sync.core.body.reading import Reading
from gitea_sync.core.body.render import Draft
from gitea_sync.core.decide.table import Verdict
from gitea_sync.core.fields import stamps
from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.identity.pairing import Pairing
from gitea_sync.core.marker import revisions
from gitea_sync.core.marker.marker import Marker
from gitea_sync.core.marker.revisions import Accepted, Lineage
from gitea_sync.core.past import Version
from gitea_sync.core.state import Basis, Mode, State
from gitea_sync.core.sync_keys import SyncKeys


@dataclass(frozen=True)
class Intent:
    """What the run was asked to do with one bug."""

    mode: Mode
    refresh: bool = False
    chosen: bool = False
    """A person has settled this bug with `resolve`."""
    unrelated: tuple[int, ...] = ()
    """The issues that this choice declares not to be the bug."""
    nonce: int = 0
    """A random number for the new revision."""
    imported_as: str = ""
    """The id that the bug was imported with, if it has been given another since."""


class FileAction(Enum):
    NONE = auto()
    WRITE = auto()
    """The file gets the verdict's target and new sync keys."""
    LINK = auto()
    """The file gets its issue's number, and stays behind the issue until a pull."""
    NUMBER = auto()
    """The file gets that number alone, so that first contact is still to come."""


@dataclass(frozen=True)
class Writes:
    draft: Draft | None = None
    file: FileAction = FileAction.NONE
    twins: tuple[int, ...] = ()
    """Issues to close, because two machines created this bug at once."""


def for_new(file: Version, private: frozenset[str], intent: Intent) -> Draft:
    """The draft of the issue for a file that has none."""
    record = file.record.without(private)
    lineage = Lineage(file.id, file.name, unrelated=intent.unrelated)
    first = Accepted((file.keys.hash, None), record.hash)
    lineage = revisions.advanced(lineage, first, intent.nonce)
    return Draft(record, lineage, tuple(sorted(file.record.named(private))))


def for_paired(
    file: Version, pairing: Pairing, verdict: Verdict, intent: Intent, vocabulary: Vocabulary
) -> Writes:
    """What the issue and the file of a linked bug get.

    A conflict comes here only once a person has settled it.
    """
    mode = intent.mode
    writes_issue = mode.pushes and _issue_needs_writing(file, pairing, verdict, intent)
    draft = _draft(file, pairing, verdict, intent) if writes_issue else None
    if verdict.state is State.IN_SYNC:
        writes_file = _needs_new_keys(file, pairing, verdict, draft, vocabulary)
    elif verdict.state is State.LOCAL_CHANGED:
        writes_file = mode.pushes
    else:
        writes_file = mode.pulls or verdict.state is not State.REMOTE_CHANGED
    action = FileAction.WRITE if writes_file else FileAction.NONE
    is_left_behind = verdict.state is State.REMOTE_CHANGED and not writes_file
    if is_left_behind and file.keys.issue != pairing.issue.number and verdict.basis is Basis.BASE:
        action = FileAction.LINK
    elif pairing.adopted and not writes_file:
        action = FileAction.NUMBER
    return Writes(draft, action, pairing.twins if mode.pushes else ())


def keys_left_behind(pairing: Pairing, verdict: Verdict, keys: SyncKeys) -> SyncKeys:
    """`keys` for a file that has not taken in the issue's changes: its own record is the base."""
    marker = pairing.body.marker
    if marker and marker.lineage.has_seen(rev := pairing.keys.rev or marker.lineage.first_rev):
        keys = replace(keys, rev=rev)
    return replace(keys, hash=verdict.local.hash)


def with_close_refused(draft: Draft, marker: Marker | None, remote: Reading) -> Draft:
    """The draft for an issue that Gitea would not close. The file's version is not accepted."""
    status = ("status", "status_updated", "status_note")
    fields = {k: v for k, v in draft.record.fields.items() if k not in status}
    fields |= {k: v for k, v in remote.record.fields.items() if k in status}
    lineage = replace(draft.lineage, accepted=marker.lineage.accepted if marker else ())
    record = replace(draft.record, fields=fields)
    old_note = marker is not None and marker.old_note
    return replace(draft, record=record, lineage=lineage, bare=remote.bare, old_note=old_note)


def _issue_needs_writing(file: Version, pairing: Pairing, verdict: Verdict, intent: Intent) -> bool:
    if verdict.exposed or intent.chosen or intent.refresh:
        return True
    if verdict.state is State.REMOTE_CHANGED and intent.mode is Mode.PUSH:
        return False
    if verdict.target.hash != verdict.remote.record.hash:
        return True
    marker = pairing.body.marker
    if marker is None:
        # An imported issue stays in its author's words until the file has an edit.
        is_import = pairing.keys.rev == 0 and not (pairing.body.generated or intent.imported_as)
        return not is_import or verdict.remote.closed != pairing.issue.closed
    return (
        verdict.accepts is not None
        or verdict.remote.unrecorded
        or file.id not in (marker.lineage.id, *marker.lineage.aliases)
        or (verdict.remote.stale and intent.mode is Mode.SYNC)
    )


def _needs_new_keys(
    file: Version, pairing: Pairing, verdict: Verdict, draft: Draft | None, vocabulary: Vocabulary
) -> bool:
    """For a bug whose two records are the same already."""
    issue, marker = pairing.issue, pairing.body.marker
    toggles = vocabulary.is_closed(verdict.target.status) != issue.closed
    if draft and (marker is None or verdict.accepts or toggles):
        return True
    revs = marker.lineage.current_revs if marker else ()
    return not file.keys.are_current(
        issue.number, verdict.local.hash, issue.closed, revs, vocabulary
    )


def _draft(file: Version, pairing: Pairing, verdict: Verdict, intent: Intent) -> Draft:
    remote, marker = verdict.remote, pairing.body.marker
    kept_status = verdict.target.status_key == remote.record.status_key and (
        verdict.base is None or verdict.base.status_key == verdict.local.status_key
    )
    withheld = file.record.named(verdict.private) | verdict.exposed
    if marker and not intent.refresh:
        withheld |= set(marker.withheld) & verdict.private
    lineage = _lineage(file, pairing, verdict, intent)
    return Draft(
        record=replace(verdict.target, keys=(*file.record.keys, *verdict.target.keys)),
        lineage=revisions.advanced(lineage, verdict.accepts, intent.nonce),
        withheld=tuple(sorted(withheld)),
        bare=remote.bare and kept_status,
        old_note=marker is not None and _is_note_outdated(marker, verdict),
    )


def _is_note_outdated(marker: Marker, verdict: Verdict) -> bool:
    """Whether the note was written for an earlier status, so that the header should leave it out.

    A commit that closes a `partial` bug must not leave "Fixed: part 2 still to do".
    """
    note, pushed = verdict.target.word("status_note"), marker.outline
    is_overtaken = marker.old_note or pushed.status_key != verdict.target.status_key
    return bool(note) and note == pushed.word("status_note") and is_overtaken


def _lineage(file: Version, pairing: Pairing, verdict: Verdict, intent: Intent) -> Lineage:
    """The marker's lineage brought up to date with this file, before its revision advances."""
    marker, rev = pairing.body.marker, pairing.keys.rev or 0
    if marker is None:
        had_marker = rev or pairing.body.generated
        lineage = Lineage(file.id, file.name, aliases=(*filter(None, [intent.imported_as]),))
        lineage = revisions.rebuilt(file.id, file.name, rev) if had_marker else lineage
    elif marker.lineage.has_seen(rev):
        lineage = marker.lineage
    else:
        lineage = revisions.rejoined(marker.lineage, rev)
    if file.id not in (lineage.id, *lineage.aliases):
        # The old id lives on only after a rename. If this bug takes over another's issue,
        # that one's file must find a mismatch, and not be overwritten.
        renamed = pairing.keys.issue is not None
        aliases = (*lineage.aliases, lineage.id) if renamed else ()
        lineage = replace(lineage, id=file.id, path=file.name, aliases=aliases)
        lineage = lineage if renamed else replace(lineage, revs=())
    # A branch with no edits of its own may have the file in its old place.
    if file.id == lineage.id and (verdict.accepts or intent.refresh):
        lineage = replace(lineage, path=file.name)
    unrelated = tuple(sorted({*lineage.unrelated, *intent.unrelated}))
    before, ours, after = (
        stamps.of(record, verdict.stamped)
        for record in (verdict.remote.record, verdict.local, verdict.target)
    )
    earlier = stamps.remembered(lineage.stamps, before, ours, but=after)
    accepted = (*lineage.accepted, *verdict.passed_over)
    return replace(lineage, accepted=accepted, unrelated=unrelated, stamps=earlier)
