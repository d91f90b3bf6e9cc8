"""`--commit`: commit what runs wrote, and never anyone's unfinished edit.

A run without the flag notes what it wrote too. A later run with the flag would otherwise take
those files for a person's work, and never commit them.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from gitea_sync.files.atomic import digest_of
from gitea_sync.files.comments import copy_name
from gitea_sync.git.checkout import GitError
from gitea_sync.report import Report, counted
from gitea_sync.sync.context import Run

Publish = Callable[[Sequence[Path]], None]
"""Takes the files that a run has written, before the run is logged and unlocked."""


def committer(run: Run, report: Report, *, writes_bugs: bool) -> Publish:
    """This looks at the checkout, so it is called before the run writes anything."""
    checkout, folder = run.project.checkout, run.project.folder.path
    note = run.notes.to_commit
    ours, theirs = dict(note.get()), set[Path]()
    if checkout is None:
        return lambda written: None

    def is_ours(path: Path) -> bool:
        return str(path) in ours and ours[str(path)] == digest_of(path)

    if writes_bugs:  # An idle run is spared a look at every file.
        try:
            uncommitted = checkout.uncommitted(folder)
        except GitError:
            if run.options.commit:
                raise
            return lambda written: None
        ours = {str(path): ours[str(path)] for path in uncommitted if is_ours(path)}
        theirs = {path for path in uncommitted if str(path) not in ours}

    def commit(written: Sequence[Path]) -> None:
        if written:
            # A run that writes no bug has not asked git, but the copier knows what was typed into.
            typed = run.notes.copies.get()[1]
            theirs.update(folder / copy_name(bug_id) for bug_id in typed)
            ours.update({str(path): digest_of(path) for path in set(written) - theirs})
            note.set(ours)
        if not (ours and run.options.commit) or run.project.waiting_for_git():
            return
        # This leaves out what git ignores, and what someone has saved since the run began.
        if paths := list(filter(is_ours, checkout.uncommitted(folder))):
            checkout.commit(paths, f"Sync bugs with {run.repository.name}")
            report.notes.append(f"Committed {counted(len(paths), 'file')}.")
        note.set({})

    return commit
