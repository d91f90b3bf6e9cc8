"""Plan one bug in full: the core pairs it, gives the verdict, and says what to write."""

from dataclasses import replace
from functools import partial

from gitea_sync.core import remedies
from gitea_sync.core.decide import writes
from gitea_sync.core.decide.base import Case
from gitea_sync.core.decide.final_verdict import verdict_for
from gitea_sync.core.decide.table import Verdict
from gitea_sync.core.decide.writes import Intent, Writes
from gitea_sync.core.identity import trust
from gitea_sync.core.identity.pairing import Held, Pairer, Pairing
from gitea_sync.core.merge.records import Side, merge
from gitea_sync.core.record import Record
from gitea_sync.core.state import State
from gitea_sync.files.bugfile import BugFile
from gitea_sync.sync.context import Run
from gitea_sync.sync.plan.fixes import Fixes
from gitea_sync.sync.plan.half_pushed import half_pushed
from gitea_sync.sync.plan.lookup import Lookup
from gitea_sync.sync.plan.steps import Choice, Create, Edited, Hold, Update


def inspect(
    run: Run, lookup: Lookup, fixes: Fixes, file: BugFile, choice: Choice | None
) -> Hold | Create | Update:
    intent = Intent(run.options.mode, run.options.refresh, choice is not None, nonce=run.nonce())
    pairer, number = Pairer(file, lookup, run.rules), file.keys.issue
    try:
        if run.project.folder.path / file.name in lookup.unmerged:
            remedy = "settle that, or run `gitea-sync check --fix`, and then `git add` it"
            where = run.project.folder.shown(file.name)
            raise Held(State.INVALID, f"{where}:1: git has left it in conflict; {remedy}")
        if choice and (choice.link or choice.recreate):
            pairing = pairer.chosen(choice.link) if choice.link else None
            intent = replace(intent, unrelated=pairer.others(choice.link))
        else:
            pairing = pairer.pair() or lookup.adoption.pair(file)
        if pairing is None and not intent.mode.pushes:
            return Hold(file.id, file.name, number, State.NEW)
        if pairing is None:
            draft = writes.for_new(file, _private(run, file, None, file.record), intent)
            return Create(file.id, file.name, number, draft, file.data, choice)
        number = pairing.issue.number
        verdict, rejected = _verdict(run, lookup, file, pairing, choice)
    except Held as held:
        return Hold(file.id, file.name, number, held.state, str(held))

    if verdict.state is State.CONFLICT and not (choice and (choice.side or choice.edited)):
        diff, settle = remedies.command("diff", file.id), remedies.settle_conflict(file.id)
        message = f"{verdict.basis.value}. See {diff}, then run {settle}"
        return Hold(file.id, file.name, number, verdict.state, message, verdict, pairing)
    pairing = replace(pairing, keys=verdict.keys)
    if pairing.body.marker is None and pairing.keys.rev == 0:
        intent = replace(intent, imported_as=lookup.imported_as(file.id, number))
    verdict, note = fixes.in_verdict(file, pairing.issue, verdict)
    planned = writes.for_paired(file, pairing, verdict, intent, run.rules.vocabulary)
    if file.name in run.project.left_to_job:
        planned = replace(planned, file=writes.FileAction.NONE)
    if planned == Writes():
        return Hold(file.id, file.name, number, verdict.state, "", verdict, pairing)
    return Update(
        file.id, file.name, number, file, pairing, verdict, planned, choice, rejected, note=note
    )


def _private(run: Run, file: BugFile, pairing: Pairing | None, edit: Record) -> frozenset[str]:
    """The fields to withhold. What only other issues withhold is not taken back from this one."""
    own = run.project.settings.private
    unsynced = (one for one in (file.record, edit) if one.without(own).hash != file.keys.hash)
    learned = {name for record in unsynced for name in record.named(run.private - own)}
    if pairing and (marker := pairing.body.marker) and not run.options.reveals:
        trusted = partial(run.mirror.is_trusted, pairing.issue.author)
        if learned and trusted():
            learned -= marker.outline.fields.keys()
        learned |= trust.withheld(marker, run.rules, trusted)
    for name in sorted(edit.named(learned) - edit.named(own)):
        run.report.warn(
            f"`{name}` is not sent, since an issue withholds it; add it to `private_fields`. To "
            "publish every field that is not listed there, run `gitea-sync push --refresh --yes`"
        )
    if "status_note" in learned - own:
        learned.add("earlier_notes")  # A `close` that knew no better has moved the note there.
    return own | learned


def _verdict(
    run: Run, lookup: Lookup, file: BugFile, pairing: Pairing, choice: Choice | None
) -> tuple[Verdict, Record | None]:
    """The verdict, and the outcome that a person's choice has rejected."""
    edit = choice.edited.file if choice and choice.edited else file
    issue, body, private = pairing.issue, pairing.body, _private(run, file, pairing, edit.record)
    past, trusted = lookup.past(file, issue.number), partial(run.mirror.is_trusted, issue.author)

    def preferring(side: Side) -> Verdict:
        keyed = replace(file, keys=pairing.keys)
        case = Case(keyed, issue, body, past, run.rules, private, side, trusted)
        return verdict_for(case, pairing.dropped, partial(half_pushed, run, pairing))

    side = choice.side if choice and choice.side else Side.LOCAL
    verdict, other = preferring(side), Side.REMOTE if side is Side.LOCAL else Side.LOCAL
    if choice and choice.edited:
        return _as_edited(run, file, verdict, choice.edited), None
    return verdict, preferring(other).target if choice and verdict.clashes else None


def _as_edited(run: Run, file: BugFile, verdict: Verdict, edited: Edited) -> Verdict:
    """What people did on Gitea while the editor was open is merged in."""
    record, remote = edited.file.record.without(verdict.private), verdict.remote
    agreeing, stamped = remote.agreeing(record, run.rules), run.rules.stamps
    merged = merge(edited.remote, record, remote.record, agreeing=agreeing, stamped=stamped)
    if merged.clashes or file.data != edited.local:
        raise Held(State.CONFLICT, "it changed again while you were editing; edit it anew")
    return replace(verdict, target=merged.record)
