"""Plan one bug in full: pair it, decide, and say what each side is to get."""

from dataclasses import replace

from gitea_sync.core import render
from gitea_sync.core.decide import Verdict, decide
from gitea_sync.core.marker import Accepted, Lineage
from gitea_sync.core.merge import Side, merge
from gitea_sync.core.record import word_key
from gitea_sync.core.render import Draft
from gitea_sync.core.state import Basis, State
from gitea_sync.errors import InvalidFileError
from gitea_sync.files.bugfile import BugFile
from gitea_sync.local.screening import refuse_unsendable
from gitea_sync.sync.options import Mode, Options
from gitea_sync.sync.plan.index import Index
from gitea_sync.sync.plan.pairing import Held, Pairer, Pairing, Past
from gitea_sync.sync.plan.steps import Choice, Edited, Step
from gitea_sync.sync.workspace import Workspace

_CONFLICTS = {
    Basis.BASE: "both sides changed the same thing",
    Basis.NO_BASE: "the file and the issue differ, and their last common version is unknown",
    Basis.FIRST_CONTACT: "the issue has something that the file does not",
    Basis.FILE_AHEAD: "the file has seen a later revision than the issue holds; the server was "
    "restored, or the issue's marker was deleted",
}


def inspect(
    workspace: Workspace, index: Index, options: Options, file: BugFile, choice: Choice | None
) -> Step:
    step = Step(file.id, file.name, file.keys.issue, State.NEW, choice=choice, file=file)
    pairer = Pairer(workspace, index, file)
    try:
        pairing = pairer.pair(choice)
        unrelated = (
            pairer.others(choice.link) if choice and (choice.link or choice.recreate) else ()
        )
        if pairing:
            _Inspection(workspace, options, file, pairing, step, unrelated).plan()
        else:
            _plan_create(workspace, options, file, step, unrelated)
    except Held as held:
        return Step(file.id, file.name, step.number, held.state, str(held), choice)
    except InvalidFileError as error:
        message = f"{workspace.folder.shown(file.name)}:{error.line}: {error}"
        return Step(file.id, file.name, step.number, State.INVALID, message, choice)
    return step


def _plan_create(
    workspace: Workspace, options: Options, file: BugFile, step: Step, unrelated: tuple[int, ...]
) -> None:
    private = workspace.settings.private
    record = file.record.without(private)
    refuse_unsendable(file, record, None)
    if options.mode.pushes:
        accepts = Accepted((file.keys.hash, None), record.hash)
        lineage = render.advanced(Lineage(file.id, file.name, unrelated=unrelated), accepts)
        step.draft = Draft(record, lineage, tuple(sorted(file.record.named(private))))


class _Inspection:
    def __init__(
        self,
        workspace: Workspace,
        options: Options,
        file: BugFile,
        pairing: Pairing,
        step: Step,
        unrelated: tuple[int, ...],
    ) -> None:
        self._workspace, self._options, self._file = workspace, options, file
        self._pairing, self._step, self._unrelated = pairing, step, unrelated
        self._marker = pairing.body.marker

    def plan(self) -> None:
        step, pairing, mode = self._step, self._pairing, self._options.mode
        step.number, step.issue, step.body = pairing.issue.number, pairing.issue, pairing.body
        step.doubtful = pairing.doubtful
        step.verdict = verdict = self._as_chosen(step.choice)
        step.state = verdict.state
        if verdict.target.hash != verdict.remote.record.hash:
            refuse_unsendable(self._file, verdict.target, verdict.remote.record)
        choice = step.choice
        if verdict.state is State.CONFLICT and not (choice and (choice.side or choice.edited)):
            step.message = (
                f"{_CONFLICTS[verdict.basis]}. See `gitea-sync diff {step.id}`, then run "
                f"`gitea-sync resolve {step.id}` with --local, --remote or --edit"
            )
            return

        if mode.pushes:
            step.twins = pairing.twins
            if self._issue_needs_writing(verdict):
                step.draft = self._draft(verdict)
        unlinked = self._file.keys.issue != step.number
        if verdict.state is State.IN_SYNC:
            closed = self._workspace.vocabulary.is_closed(verdict.target.status)
            moves_keys = step.draft and (verdict.accepts or closed != pairing.issue.closed)
            step.writes_file = self._keys_differ(verdict) or bool(moves_keys)
        elif verdict.state is State.LOCAL_CHANGED:
            step.writes_file = mode.pushes
        elif verdict.state is State.REMOTE_CHANGED and not mode.pulls:
            step.links_only = unlinked and verdict.basis is Basis.BASE
        else:
            step.writes_file = True

    def _verdict(self, prefer: Side) -> Verdict:
        workspace, pairing = self._workspace, self._pairing
        # What one clone withholds, all do; `push --refresh` lets the settings alone decide.
        withheld = self._marker.withheld if self._marker and not self._options.refresh else ()
        return decide(
            replace(self._file, keys=pairing.keys),
            pairing.issue,
            pairing.body,
            Past(workspace, self._file, pairing.issue.number),
            workspace.rules(),
            workspace.settings.private | set(withheld),
            prefer,
        )

    def _as_chosen(self, choice: Choice | None) -> Verdict:
        side = choice.side if choice and choice.side else Side.LOCAL
        verdict = self._verdict(side)
        if choice and choice.edited:
            return self._as_edited(verdict, choice.edited)
        if choice and verdict.clashes:
            other = Side.REMOTE if side is Side.LOCAL else Side.LOCAL
            self._step.rejected = self._verdict(other).target
        return verdict

    def _as_edited(self, verdict: Verdict, edited: Edited) -> Verdict:
        """What people did on Gitea while the editor was open is merged in."""
        record = edited.file.record.without(verdict.private)
        merged = merge(edited.remote, record, verdict.remote, self._workspace.rules(), Side.LOCAL)
        if merged.clashes or self._file.data != edited.local:
            raise Held(State.CONFLICT, "it changed again while you were editing; edit it anew")
        return replace(verdict, target=merged.record)

    def _issue_needs_writing(self, verdict: Verdict) -> bool:
        if verdict.target.hash != verdict.remote.record.hash or verdict.exposed:
            return True
        if self._step.choice or self._options.refresh:
            return True
        if verdict.state is State.REMOTE_CHANGED and self._options.mode is Mode.PUSH:
            return False
        if self._marker is None:
            # An imported issue stays in its author's words until the file has an edit.
            imported = self._pairing.keys.rev == 0 and not self._pairing.body.generated
            return not imported or verdict.remote.closed != self._pairing.issue.closed
        lineage = self._marker.lineage
        return (
            verdict.accepts is not None
            or self._file.id not in (lineage.id, *lineage.aliases)
            or (verdict.remote.stale and self._options.mode is Mode.SYNC)
        )

    def _draft(self, verdict: Verdict) -> Draft:
        file, remote, marker = self._file, verdict.remote, self._marker
        kept_status = word_key(verdict.target.status) == word_key(remote.record.status) and (
            verdict.base is None or word_key(verdict.base.status) == word_key(verdict.local.status)
        )
        withheld = file.record.named(verdict.private) | verdict.exposed
        if marker and not self._options.refresh:
            withheld |= set(marker.withheld)
        return Draft(
            record=replace(verdict.target, keys=(*file.record.keys, *verdict.target.keys)),
            lineage=render.advanced(self._lineage(verdict), verdict.accepts),
            withheld=tuple(sorted(withheld)),
            bare=remote.bare and kept_status,
        )

    def _lineage(self, verdict: Verdict) -> Lineage:
        file, rev = self._file, self._pairing.keys.rev or 0
        if self._marker is None:
            was_ours = rev or self._pairing.body.generated
            lineage = (
                render.rebuilt(file.id, file.name, rev) if was_ours else Lineage(file.id, file.name)
            )
        else:
            lineage = self._marker.lineage
        if not lineage.has_seen(rev) and self._marker:
            lineage = render.rejoined(lineage, rev)
        if file.id not in (lineage.id, *lineage.aliases):
            # The old id lives on only after a rename. If this bug takes over another's issue,
            # that one's file must find a mismatch, and not be overwritten.
            renamed = self._pairing.keys.issue is not None
            aliases = (*lineage.aliases, lineage.id) if renamed else ()
            lineage = replace(lineage, id=file.id, path=file.name, aliases=aliases)
        # A branch with no edits of its own may have the file in its old place.
        if file.id == lineage.id and (verdict.accepts or self._options.refresh):
            lineage = replace(lineage, path=file.name)
        return replace(lineage, unrelated=tuple(sorted({*lineage.unrelated, *self._unrelated})))

    def _keys_differ(self, verdict: Verdict) -> bool:
        keys, issue = self._file.keys, self._pairing.issue
        same_state = self._workspace.vocabulary.is_closed(keys.status or "") == issue.closed
        if not (keys.issue == issue.number and keys.hash == verdict.local.hash and same_state):
            return True
        if self._marker is None:
            return self._step.draft is not None
        lineage = self._marker.lineage
        return keys.rev is None or not lineage.oldest_current_rev <= keys.rev <= lineage.rev
