"""Fetch, sync, commit and push; and if the branch has moved meanwhile, start again from its tip.

A commit that could not be pushed is dropped, never rebased. It holds only write-backs, and the
markers on Gitea make it safe to lose those.
"""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gitea_sync.errors import Exit, LockedError, SyncError
from gitea_sync.files.folder import COMMENTS
from gitea_sync.local.project import Project
from gitea_sync.report import Action, Report, counted
from gitea_sync.sync.connection import Connection
from gitea_sync.sync.options import Options, Watcher
from gitea_sync.sync.reverts import redo_in_the_job
from gitea_sync.sync.run import begin, finish
from gitea_sync.sync.standing import SUBJECT_START, Job, newest_sign
from gitea_sync.sync.upstream.branch import RemoteBranch

_ROUNDS = 5
_SENT = (Action.CREATED, Action.PUSHED, Action.MERGED)
_SIGNS = {Exit.DONE: Job.OK, Exit.PERSON_NEEDED: Job.WAITING, Exit.FAILED: Job.FAILING}
_SIGN_LASTS_SECONDS = 25 * 60
"""An older sign is left anew, so that its age tells other clones whether the job still runs."""
_LISTED = 50


def sync_upstream(
    project: Project, connection: Connection, options: Options, watcher: Watcher, report: Report
) -> None:
    """`project` is the user's own. It gives the server, the token and the remote, and no more."""
    branch = RemoteBranch(project, options)
    with branch.in_use():
        try:
            if not any(_round(branch, connection, watcher, report) for _ in range(_ROUNDS)):
                report.notes.append(f"{branch.name} kept moving; the next run commits the files.")
        except SyncError as error:
            if not isinstance(error, LockedError):
                _leave_sign(branch, replace(report, error=error))
            raise
        _leave_sign(branch, report)


def _round(branch: RemoteBranch, connection: Connection, watcher: Watcher, report: Report) -> bool:
    """Returns whether it is the last."""
    copy, options, is_last = branch.checked_out(), branch.options, True
    sent = {entry.id: entry for entry in report.bugs if entry.action in _SENT}
    if options.limit is not None:
        created = sum(entry.action is Action.CREATED for entry in sent.values())
        options = replace(options, limit=max(options.limit - created, 0))
    report.bugs, report.notes, report.waiting = [], [], []

    def publish(written: Sequence[Path]) -> None:
        nonlocal is_last
        if branch.refusal:
            raise branch.refusal
        if not watcher.stop.is_set():
            redone = redo_in_the_job(plan.run, branch.git)  # The next round sends these.
            is_last = _publish(branch, copy.folder.path, [*written, *redone], report) and not redone

    finish(plan := begin(copy, connection, options, report), watcher, publish)
    # What earlier rounds did on Gitea stays done, though this one only records its keys.
    for place, entry in enumerate(report.bugs):
        if (earlier := sent.pop(entry.id, None)) and entry.action in (Action.LINKED, Action.PULLED):
            report.bugs[place] = earlier
    report.bugs += sent.values()
    report.unlisted = max(report.unlisted - len(sent), 0)
    return is_last or bool(report.error or report.interrupted)


def _publish(branch: RemoteBranch, folder: Path, written: Sequence[Path], report: Report) -> bool:
    """Returns False if the branch has moved."""
    # This leaves out the files that git ignores.
    if changed := written and branch.git.uncommitted(folder).intersection(written):
        copies = sum(path.is_relative_to(folder / COMMENTS) for path in changed)
        if not (commit := branch.publish(changed, commit_message(report, copies))):
            return False
        files = counted(len(changed), "file")
        report.notes.append(f"Committed {files} to {branch.name}; `git pull` gets the commit.")
        report.commit = commit
    return True


def _leave_sign(branch: RemoteBranch, report: Report) -> None:
    """A job that has never worked leaves none, or `push` would leave the files to nobody."""
    if branch.options.dry_run or branch.options.bugs or report.interrupted:
        return
    sign = Job.FAILING if report.error else _SIGNS[report.exit_code]
    try:
        left, said = newest_sign(found := branch.signs())
        is_due = len(found) != 1 or said is not sign or left < time.time() - _SIGN_LASTS_SECONDS
        if is_due and (found or not report.error):
            branch.sign(sign)
    except SyncError:
        if not report.error:
            report.warn(
                f"{branch.remote.name} did not take the ref under refs/gitea-sync by which clones "
                "know of this job; allow it, or commit what a run writes before you pull"
            )


def commit_message(report: Report, other_files: int) -> str:
    """It says what changed. `other_files` counts those that are not bugs: comment copies."""
    done = [entry for entry in report.bugs if entry.action and not entry.is_problem]
    parts = [f"{count} {action}" for action, count in Counter(e.action for e in done).items()]
    if other_files:
        parts.append(f"comments on {other_files}")
    lines = [
        _inert(f"{entry.id} {entry.action}")
        + (f" ({_inert(', '.join(entry.changes))})" if entry.changes else "")
        for entry in done[:_LISTED]
    ]
    lines += [f"and {len(done) - _LISTED} more"] if done[_LISTED:] else []
    # A bug that failed halfway is not listed, though its file may have got new sync keys.
    subject = f"{SUBJECT_START}{', '.join(parts) or 'files updated'} [skip ci]"
    return "\n".join([subject, *([""] if lines else []), *lines, ""])


def _inert(text: str) -> str:
    """Gitea acts on `#12`, `!12`, `@name` and addresses, and ids and fields may hold them all."""
    return " ".join(re.sub(r"[^\w.,+>-]", " ", text).split())[:200]
