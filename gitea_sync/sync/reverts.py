"""Make again a revert that a merge has swallowed.

Someone pushes an edit to Gitea, another branch copies it, and they revert their commit and merge.
Git sees no change on their side, so it takes the copy and never calls the merge driver.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import product
from pathlib import Path

from gitea_sync.core.decide.going_back import last_shared
from gitea_sync.core.merge.records import Side, merge
from gitea_sync.errors import InvalidFileError
from gitea_sync.files import atomic
from gitea_sync.files.encoding import MAX_BYTES
from gitea_sync.git.checkout import Checkout, GitError
from gitea_sync.git.objects import GitObjects
from gitea_sync.sync.context import Run
from gitea_sync.sync.standing import SUBJECT_START

_WITHOUT_A_NOTE = "HEAD~30"
"""How far back a checkout's first run looks."""


def redo_in_the_job(run: Run, git: Checkout) -> list[Path]:
    """Call it before each commit of the job, so that only the merges since its last one matter."""
    last = git.run("rev-list", "-1", f"--grep=^{SUBJECT_START}", "HEAD", "--").strip()
    return [*_redone(run, git, f"{last}..HEAD")]  # With no `last`, nothing was ever copied.


def redo_in_the_checkout(run: Run) -> list[Path]:
    """For the merges that are new since this folder's last run."""
    git, seen = run.project.checkout, run.connection.store.notes.of(run.project.folder.path).head
    if not git or (head := git.commit_at("HEAD")) in ("", seen.get()) or git.operation():
        return []
    last, redone = git.commit_at(seen.get() or _WITHOUT_A_NOTE), []
    with suppress(GitError):  # The folder may be a link that leads out of the checkout.
        redone = [*_redone(run, git, f"{last}..{head}" if last else head)]
    seen.set(head)
    return redone


def _redone(run: Run, git: Checkout, commits: str) -> Iterator[Path]:
    folder, since = run.project.folder.path, ("rev-list", "--full-history", commits)
    merges = git.run(*since, "--merges", "--reverse", paths=[str(folder)]).split()
    with closing(GitObjects(git, MAX_BYTES)) as objects:
        for commit, (one, other) in product(merges, [(1, 2), (2, 1)]):
            side, rest = f"{commit}^{one}", f"{commit}^{other}"
            changes = [c for c in objects.changes(folder, f"{rest}..{side}") if c.blob]
            if len(changes) < 2:
                continue  # An edit and its revert are two commits.
            changed = git.ask("diff", "--name-only", "-z", f"{rest}...{side}").split("\0")
            for name in {change.path for change in changes}.difference(changed):
                blobs = {c.commit: objects.blob(c.blob) or b"" for c in changes if c.path == name}
                tip = objects.blob(f"{side}:{name}") or b""
                # What only a merge has dropped was not reverted.
                reverts = [commit for commit, blob in blobs.items() if blob == tip]
                undone = (c for c in blobs if any(git.descends(r, ancestor=c) for r in reverts))
                versions = [tip, *(blobs[c] for c in undone)]
                with suppress(InvalidFileError):  # It is gone, or no bug, or held as invalid.
                    if _redo(run, git.root / name, versions, objects.blob(f"{commit}:{name}")):
                        yield git.root / name


def _redo(run: Run, path: Path, blobs: list[bytes], merged: bytes | None) -> bool:
    """`blobs` are the side's versions, from its tip on."""
    from gitea_sync.files import bugfile, conflicts  # An idle run loads no YAML parser.
    from gitea_sync.files.splice import spliced

    folder, settings = run.project.folder, run.project.settings
    name = path.relative_to(folder.path).as_posix()
    file = bugfile.read(name, folder.read(name))
    if (marker := run.mirror.marker(file.keys.issue or 0)) is None:
        return False
    tip, *versions = (bugfile.read(name, blob) for blob in blobs)
    base, is_certain = last_shared(tip, versions, marker, settings.private)
    # Outside the job, another machine may have made the revert since, and someone the edit again.
    is_last = base.without(settings.private).hash in [x.hash for x in marker.lineage.accepted[-1:]]
    if not (run.project.original or is_last or bugfile.read(name, merged or b"").keys == file.keys):
        return False
    reverted, kept = (
        merge(base, tip.record, file.record, side, stamped=settings.stamps).record
        for side in (Side.LOCAL, Side.REMOTE)
    )
    if reverted.hash == file.record.hash:
        return False
    # These two differ if the same lines have changed since. The markers then hold the bug.
    records = reverted, kept if is_certain else file.record
    sources = (spliced(file, record, file.keys).source for record in records)
    text = conflicts.marked(next(sources), next(sources), labels=("the revert", "since then"))
    atomic.replace(path, file.data, file.encoding.encode(text))
    return True
