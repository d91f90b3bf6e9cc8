"""Hold a step that would carry something private to Gitea, or a secret into the folder."""

from collections.abc import Iterator

from gitea_sync.core import remedies, sync_keys
from gitea_sync.core.secret_check import ALLOW_KEY, words_of
from gitea_sync.core.state import State
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.folder import Folder
from gitea_sync.local.scan import summarise_at
from gitea_sync.local.screening import TOKEN, first_secret, why_unsendable
from gitea_sync.sync.context import Run
from gitea_sync.sync.plan.scope import lift_for
from gitea_sync.sync.plan.steps import Create, Hold, Import, Update

_OPT_IN = f"write `{sync_keys.OPT_OUT}: true`"


def screened(run: Run, file: BugFile, step: Hold | Create | Update) -> Hold | Create | Update:
    if isinstance(step, Hold):
        return step
    objections = []  # All are told, since the command that lifts one may lift the others.
    is_new = isinstance(step, Create) or step.target.hash != step.verdict.remote.record.hash
    # A new marker alone may carry a new name or id.
    if is_new or (isinstance(step, Update) and step.writes.draft):
        objections = [_outwards(run, file, step), *_kept_local(run, file, step, is_new=is_new)]
    if isinstance(step, Update) and step.changes_file:
        objections.append(_inwards(run, step, file))
    # A pull gives new sync keys too, which are taken to show that the bug was published since.
    if is_new or (isinstance(step, Update) and step.changes_file):
        objections.append(_lost_mark(run, file, step, is_new=is_new))
    objection = ". Besides, ".join(filter(None, objections))
    return Hold(step.id, step.name, step.number, State.INVALID, objection) if objection else step


def screened_import(run: Run, step: Import, *, is_unwanted: bool) -> Hold | Import:
    if is_unwanted:
        return Hold(step.id, None, step.number, State.SKIPPED, f"git ignores {step.name}")
    objection = _inwards(run, step, None)
    return Hold(step.id, None, step.number, State.INVALID, objection) if objection else step


def _outwards(run: Run, file: BugFile, step: Create | Update) -> str | None:
    remote, known, keys = None, "", run.private
    if isinstance(step, Update):
        remote, marker = step.verdict.remote.record, step.pairing.body.marker
        known = f"{marker.lineage.path}\n{marker.lineage.id}" if marker else ""
    lift, allowed = _lift(run, "push", step), run.options.allow_secrets
    why = why_unsendable(file, step.target, remote, keys, known=known, lift=lift, allowed=allowed)
    return why and f"{run.project.folder.shown(file.name)}:{why}"


def _inwards(run: Run, step: Update | Import, file: BugFile | None) -> str | None:
    base = step.verdict.base if isinstance(step, Update) else None
    is_own = isinstance(step, Update) and base and base.hash == step.verdict.remote.record.hash
    if not is_own and (exposure := run.exposes(step.name)):
        return exposure
    names, known = ("", words_of(file.record)) if file else (f"{step.name}\n{step.id}\n", "")
    allowed = run.options.allow_secrets or bool(file and file.is_set(ALLOW_KEY))
    finding = first_secret(names + words_of(step.target), known, allowed=allowed)
    if finding and finding.what == TOKEN:
        return f"#{step.number} has {TOKEN}; remove it there, and make a new token"
    return finding and (
        f"#{step.number} has what looks like {finding}, and git would keep it; remove it on "
        f"Gitea. If it is no secret, run {_lift(run, 'pull', step)}"
    )


def _lift(run: Run, command: str, step: Create | Update | Import) -> str:
    if isinstance(step, Import):
        return lift_for(run, command, f"#{step.number}", "--restore " * run.options.restore)
    again = "this command again with --allow-secrets"
    return again if step.choice else lift_for(run, command, step.id)


def _kept_local(run: Run, file: BugFile, step: Create | Update, *, is_new: bool) -> Iterator[str]:
    """Why the bug, or a field of it, may be meant to be private."""
    remote = step.verdict.remote.record if isinstance(step, Update) else None
    sent = remote.text if remote else ""
    # The job reads the branch, where the user's latest word may not have arrived yet.
    own, private = run.project.original, run.project.settings.private
    row, mine = summarise_at(Folder(own, own), file.name, private) if own else (None, None)
    if is_new and row and row.mark not in sent:
        yield "your checkout's file is marked private; `git push` that, or `git pull` if it is old"
    lost = run.lost_opt_outs
    if is_new and not run.options.allow_secrets:
        edited = step.choice and step.choice.edited
        key = lost.misplaced(edited.file if edited else file, step.target.text, remote)
        if not key and mine and row and row.hash != row.synced_hash:
            key = lost.misplaced(mine, mine.record.text, remote)
        if key:
            cause = f"a private field or mark stands in its text or a value, at `{key}`; make it a"
            yield f"{cause} key of the frontmatter, or run {_lift(run, 'push', step)} to publish it"
    # With its marker gone, only the file may tell what the bug withheld.
    has_marker = isinstance(step, Update) and step.pairing.body.marker
    is_meant = run.options.reveals or (step.choice and file.is_set(sync_keys.OPT_OUT))
    if not (has_marker or is_meant) and (names := lost.left_out(file)):
        cause = f"its marker is gone, and its last sync left out {', '.join(sorted(names))}"
        push = f"run {remedies.command('push', file.id, '--refresh --yes')}"
        lift = _OPT_IN if step.choice else push
        yield f"{cause}; add that to `private_fields`, or {lift} to publish it"


def _lost_mark(run: Run, file: BugFile, step: Create | Update, *, is_new: bool) -> str | None:
    sent = step.verdict.remote.record.text if isinstance(step, Update) else ""
    is_meant = file.name in run.named or file.is_set(sync_keys.OPT_OUT)
    if is_meant and not run.options.dry_run:
        run.lost_opt_outs.publish(file)
    if is_meant or file.mark not in sent or not run.lost_opt_outs.is_lost(file, sent):
        return None
    flags = "--upstream" if run.project.original else ""
    command = remedies.command("push" if is_new and not flags else "sync", file.id, flags)
    lift = _OPT_IN if step.choice else f"run {command}"
    cause = "it was marked private or ignored, and is no more"
    return f"{cause}; write `{sync_keys.OPT_OUT}: false` to keep it local, or {lift} to publish it"
