"""Make again a revert that a merge or a rebase has swallowed.

Someone pushes an edit to Gitea, another branch copies it, and they revert their commit and merge.
Git sees no change on their side, so it takes the copy and never calls the merge driver.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache, partial
from itertools import chain, permutations
from pathlib import Path
from typing import NamedTuple

from gitea_sync.core.decide.going_back import last_shared
from gitea_sync.core.merge.records import Side, has_the_changes, merge
from gitea_sync.errors import InvalidFileError
from gitea_sync.files import atomic
from gitea_sync.files.encoding import MAX_BYTES
from gitea_sync.git.checkout import Checkout, GitError
from gitea_sync.git.commits import Change, Logged, logged
from gitea_sync.git.objects import GitObjects
from gitea_sync.sync.context import Run
from gitea_sync.sync.standing import SUBJECT_START

_LOOKED_BACK = 30
"""How many commits are searched by a checkout's first run, and for a revert that has been held."""


def redo_in_the_job(run: Run, git: Checkout) -> list[Path]:
    """Call it before each commit of the job, so that only the commits since its last one matter."""
    last = git.run("rev-list", "-1", f"--grep=^{SUBJECT_START}", "HEAD", "--").strip()
    return [*_redone(run, git, last)] if last else []  # With no `last`, nothing was ever copied.


def redo_in_the_checkout(run: Run) -> list[Path]:
    """For the commits that are new since this folder's last run."""
    git, seen = run.project.checkout, run.connection.store.notes.of(run.project.folder.path).head
    if not git or (head := git.commit_at("HEAD")) in ("", seen.get()) or git.operation():
        return []
    last, redone = git.commit_at(seen.get() or f"HEAD~{_LOOKED_BACK}"), []
    with suppress(GitError):  # The folder may be a link that leads out of the checkout.
        redone = [*_redone(run, git, last)]
    seen.set(head)
    return redone


class _Suspect(NamedTuple):
    """A commit that git may have made of a file without the driver."""

    path: str
    commit: str
    side: list[str]
    """The revisions of the side that may have reverted something, from its tip back."""
    is_certain: bool
    was_rebased: bool = False
    """If that side was, the marker may know the versions that it pushed by other hashes."""


def _redone(run: Run, git: Checkout, last: str) -> Iterator[Path]:
    folder, commits = run.project.folder.path, f"{last}..HEAD" if last else "HEAD"
    new = [*logged(git, ["--", str(folder)], "--full-history", "--reverse", commits)]
    recent = ("--reverse", "--ignore-missing", "HEAD", f"^{last or 'HEAD'}~{_LOOKED_BACK}")
    with closing(GitObjects(git, MAX_BYTES)) as objects:
        merged = (one for commit in new for one in _merged(git, objects, folder, commit))
        rebased = {c.hash for c in new if len(c.parents) == 1 and c.written != c.committed}
        changes = objects.changes(folder, "--no-merges", *recent) if rebased else ()
        for suspect in chain(merged, _replayed(git, changes, rebased)):
            with suppress(InvalidFileError):  # It is gone, or no bug, or held as invalid.
                if _redo(run, git.root / suspect.path, suspect, objects):
                    yield git.root / suspect.path


def _merged(git: Checkout, objects: GitObjects, folder: Path, commit: Logged) -> Iterator[_Suspect]:
    """The files that one side of a merge changed, and changed back."""
    for side, rest in permutations(commit.parents[:2], 2):
        changes = [c for c in objects.changes(folder, f"{rest}..{side}") if c.blob]
        if len(changes) < 2:
            continue  # An edit and its revert are two commits.
        changed = git.ask("diff", "--name-only", "-z", f"{rest}...{side}").split("\0")
        for path in {change.path for change in changes}.difference(changed):
            own, tip = [c for c in changes if c.path == path], objects.blob(f"{side}:{path}")
            # What only a merge has dropped was not reverted.
            reverts = [c.commit for c in own if objects.blob(c.blob) == tip]
            undone = (c for c in own if any(git.descends(r, ancestor=c.commit) for r in reverts))
            line = [side, *(c.commit for c in undone), side]
            was_rebased = any(c.written != c.committed for c in logged(git, line, "--no-walk"))
            yield _Suspect(path, commit.hash, line, True, was_rebased)


def _replayed(git: Checkout, changes: Iterable[Change], rebased: set[str]) -> Iterator[_Suspect]:
    """The files of rebased commits. Their author may also have seen the revert, and undone it."""
    descends, earlier = cache(git.descends), defaultdict[str, list[str]](list)
    for commit, path, _ in changes:
        if commit in rebased and earlier[path]:
            line = (c for c in reversed(earlier[path]) if descends(commit, ancestor=c))
            yield _Suspect(path, commit, [f"{c}^" for c in (commit, *line)], False)
        earlier[path].append(commit)


def _redo(run: Run, path: Path, suspect: _Suspect, objects: GitObjects) -> bool:
    from gitea_sync.files import bugfile, conflicts  # An idle run loads no YAML parser.
    from gitea_sync.files.splice import spliced

    folder, settings = run.project.folder, run.project.settings
    name = path.relative_to(folder.path).as_posix()
    file = bugfile.read(name, folder.read(name))
    if (marker := run.mirror.marker(file.keys.issue or 0)) is None:
        return False
    blobs = [objects.blob(f"{at}:{suspect.path}") or b"" for at in (suspect.commit, *suspect.side)]
    made, tip, *versions = (bugfile.read(name, b) for b in (*blobs[:2], *filter(None, blobs[2:])))
    # A push from the keys that the commit has, or from later ones, is not in what it has copied.
    seen = [one for one in marker.lineage.accepted if (one.pair[1] or 0) < (made.keys.rev or 0)]
    base, is_certain = last_shared(tip, versions, seen, settings.private)
    if base is tip.record and suspect.was_rebased:
        known, is_certain = {tip.keys.hash, *(one.hash for one in seen)}, False
        own = (version.record for version in versions if version.keys == tip.keys)
        edits = (one for one in own if one.without(settings.private).hash not in known)
        base = next((one for one in edits if has_the_changes(made.record, base, one)), base)
    # Outside the job, another machine may have made the revert since, and someone the edit again.
    is_last = base.without(settings.private).hash in [x.hash for x in marker.lineage.accepted[-1:]]
    if not (run.project.original or is_last or made.keys == file.keys):
        return False
    revert = partial(merge, base, tip.record, stamped=settings.stamps)
    if any(revert(version.record).record.hash == version.record.hash for version in (made, file)):
        return False
    reverted, kept = (revert(file.record, side).record for side in (Side.LOCAL, Side.REMOTE))
    # These two differ if the same lines have changed since. The markers then hold the bug.
    # So they do if the edit has come back with no sync, as someone may have made it again.
    is_certain &= suspect.is_certain and made.keys != tip.keys
    records = reverted, kept if is_certain else file.record
    sources = (spliced(file, record, file.keys).source for record in records)
    text = conflicts.marked(next(sources), next(sources), labels=("the revert", "since then"))
    atomic.replace(path, file.data, file.encoding.encode(text))
    return True
