"""What git is in the middle of, and what each side's commits show of the file and its syncs."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from gitea_sync.core import backlog
from gitea_sync.core.merge.records import has_the_changes, merge
from gitea_sync.core.past import Version
from gitea_sync.core.record import Record
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.errors import InvalidFileError, SyncError
from gitea_sync.files import bugfile
from gitea_sync.files.encoding import MAX_BYTES
from gitea_sync.git.checkout import Checkout
from gitea_sync.git.commits import Logged, logged
from gitea_sync.git.objects import GitObjects

_LISTING = ("--full-history", "--topo-order", "--max-count=100", "--reverse")
_ID = re.compile(r"[0-9a-f]{40,64}")
_MERGED = re.compile(f"GITHEAD_({_ID.pattern})")
_MAX_SYNCS = 10


class Operation(Enum):
    MERGE = auto()
    """Both sides descend from git's base."""
    REBASE = auto()
    """Theirs is one commit of a branch, and that branch's later commits will follow."""
    PICK = auto()
    """Theirs is a lone commit, a revert or a stash, and ours may never have had its parent."""


class Line(list[Version]):
    """A file in some commits, oldest first."""

    was_deleted = False

    def has(self, version: Version) -> bool:
        return any(is_same_version(each, version) for each in self)


def is_same_version(one: Version, other: Version) -> bool:
    return (one.record.hash, one.keys) == (other.record.hash, other.keys)


class Commits:
    """Without a checkout, nothing is known."""

    def __init__(self, path: Path | None) -> None:
        self._checkout = checkout = Checkout.around(path.parent) if path else None
        self._path = path.relative_to(checkout.root).as_posix() if path and checkout else ""
        self.operation, self._their_tips = self._under_way()
        self._logged: dict[str, Logged] = {}

    def time(self, version: Version) -> int:
        return self._logged[version.commit].written

    @cached_property
    def ours(self) -> Line:
        """The commits behind HEAD."""
        return self._line("HEAD")

    @cached_property
    def only_ours(self) -> Line:
        return self._line("HEAD", "--not", *self._their_tips)

    @cached_property
    def theirs(self) -> Line:
        """The commits that only the other branch has."""
        return self._line(*self._their_tips, "^HEAD")

    @cached_property
    def replayed(self) -> Line:
        """Those of `theirs` that a rebase replays, which it never does with a merge commit."""
        return self._line("--no-merges", *self._their_tips, "^HEAD")

    @cached_property
    def following(self) -> Line:
        """Those of `replayed` that descend from the commit which the rebase is at."""
        return self._line("--no-merges", "--ancestry-path", *self._their_tips, f"^{self.replaying}")

    def fork(self, *tips: str) -> Version | None:
        """The file where these commits parted, or the branches. A rebase's base is later."""
        tips = tips or ("HEAD", *self._their_tips)
        commit = self._checkout and self._checkout.ask("merge-base", *tips)
        return next(iter(self._line("--max-count=1", commit.strip())), None) if commit else None

    def behind(self, commit: str) -> Line:
        """A commit and its ancestors. What a `Line` lists earlier may be of another branch."""
        return self._line(commit) if commit else Line()

    def picked_from(self, base: Version, theirs: Version) -> str:
        """The commit of a pick's base: the one that a stash was made on, or else the latest."""
        entries = self._checkout and self._checkout.ask("rev-list", "-g", "refs/stash", "--")
        stashes = self._line("--no-walk", *entries.split()) if entries else ()
        parents = [f"{v.commit}^" for v in stashes if is_same_version(v, theirs)]
        return ["", *(v.commit for v in self.ours if is_same_version(v, base)), *parents][-1]

    def descends(self, version: Version, ancestor: Version) -> bool:
        assert self._checkout is not None
        return self._checkout.descends(version.commit, ancestor=ancestor.commit)

    def has_returned(self, keys: SyncKeys, line: Sequence[Version]) -> bool:
        """Whether a commit brought these keys back. A merge that drops a pull reverts nothing."""
        having = (version.commit for version in line if version.commit and version.keys == keys)
        commits = (commit for commit in having if len(self._logged[commit].parents) < 2)
        pasts = ([version.keys for version in self.behind(commit)[:-1]] for commit in commits)
        return any(keys in past and past[-1] != keys for past in pasts)

    @cached_property
    def replaying(self) -> str:
        """The commit that a rebase is at. A revert's content would pass for an earlier one."""
        steps = self.of_the_rebase("original-commit") or self.of_the_rebase("done")
        return next(iter(_ID.findall(steps.rpartition("\n")[2])), "")

    def of_the_rebase(self, name: str) -> str:
        """One of the notes that a rebase keeps, or "". Git has no command that tells these."""
        assert self._checkout is not None
        for backend in ("rebase-merge", "rebase-apply"):
            with suppress(OSError):
                return os.fsdecode((self._checkout.git_dir / backend / name).read_bytes()).strip()
        return ""

    def _under_way(self) -> tuple[Operation, list[str]]:
        # While `git merge` runs a driver, only its environment names what is being merged.
        merged = [match[1] for match in map(_MERGED.fullmatch, os.environ) if match]
        if self._checkout is None or merged:
            return Operation.MERGE, merged
        if tip := self._checkout.commit_at("MERGE_HEAD"):
            return Operation.MERGE, [tip]
        if tip := self.of_the_rebase("orig-head"):
            return Operation.REBASE, [tip]
        # A cherry-pick does not tell its driver which commit it is at, so any branch may be it.
        return Operation.PICK, ["--all"]

    def _line(self, *revisions: str) -> Line:
        line, checkout, path = Line(), self._checkout, self._path
        if checkout is None or "\n" in path:
            return line
        # With less history, more is in doubt, and doubt is a conflict.
        with suppress(SyncError), closing(GitObjects(checkout, MAX_BYTES, may_fetch=False)) as git:
            for one in logged(checkout, ["--", path], *_LISTING, *revisions):
                data, self._logged[one.hash] = git.blob(f"{one.hash}:{path}") or b"", one
                line.was_deleted |= not data
                with suppress(InvalidFileError):
                    line.append(replace(bugfile.read(Path(path).name, data), commit=one.hash))
        return line


def age(version: Version) -> tuple[bool, int]:
    """Sorts by sync keys, oldest first. Those with no hash or no revision count as the oldest."""
    return version.keys.hash is not None, -1 if version.keys.rev is None else version.keys.rev


def with_latest_keys(
    base: Version, ours: Version, theirs: Version, commits: Commits
) -> tuple[Version, Version]:
    """Give a side that has gone back the latest sync keys that it has had.

    A revert brings earlier keys, and some editors drop them. Such a side would pass for an old
    branch, and lose to any that has synced since. With these keys, all it lacks is its own edit.
    """
    fork = next((version.commit for version in commits.ours if version.keys == base.keys), "")
    shared, lost = [*commits.behind(fork), base], set[SyncKeys]()

    def caught_up(side: Version, before: Sequence[Version], own: Sequence[Version] = ()) -> Version:
        had, since = [*before, *own], (v for v in reversed(own) if v.keys not in lost)
        issue = next(filter(None, (version.keys.issue for version in (side, base, *since))), None)
        # A pull writes no new revision. Of keys that share one, the last to appear is the latest.
        by_keys = {v.keys: v for v in had if issue and v.keys.issue == issue}
        latest = max(reversed(by_keys.values()), key=age, default=side)
        if latest.keys == side.keys and age(base) == age(side):
            latest = by_keys.get(base.keys, latest)  # The side may have reverted a merge.
        is_current = side.keys.issue and age(side) >= age(latest)
        is_rival = side.keys != latest.keys and age(side) == age(latest)
        if is_current and not (is_rival and commits.has_returned(side.keys, had)):
            return side
        fields = {n: latest.record.fields[n] for n in backlog.dropped(side.record, latest.record)}
        return replace(side, record=side.record.with_fields(fields), keys=latest.keys)

    if len({base.keys, ours.keys, theirs.keys}) == 3 and commits.operation is not Operation.PICK:
        # Git's base may have gone back too. A side that only returns from that has not synced.
        is_merge = commits.operation is Operation.MERGE
        start = (commits.fork() or base).commit if is_merge else f"{commits.replaying}^"
        past = commits.behind(start)
        lost = {version.keys for version in past if age(version) > age(base)}
        theirs = replace(theirs, keys=base.keys) if theirs.keys in lost else theirs
        if ours.keys in lost and commits.ours.has(base):  # In a rebase, it need never have.
            ours = replace(ours, keys=base.keys)
    if commits.operation is Operation.MERGE:
        return caught_up(ours, shared, commits.only_ours), caught_up(theirs, shared, commits.theirs)
    if commits.operation is Operation.REBASE:
        if age(theirs) < age(base):
            shared = [base]  # Its parent says what it went back from, where two pulls would tie.
        elif theirs.keys != base.keys:
            shared = [*commits.behind(commits.replaying), base]
    elif theirs.keys.issue:
        past = commits.behind(commits.picked_from(base, theirs))
        if past.has(theirs) or any(v.keys == theirs.keys for v in shared):
            theirs = replace(theirs, keys=base.keys)  # It is a revert. Other picks go forward.
    return caught_up(ours, commits.ours), caught_up(theirs, shared)


def copied(
    fork: Version,
    own: Sequence[Version],
    other: Sequence[Version],
    commits: Commits,
    public: Callable[[Record], Record],
) -> list[Version]:
    """`own` since the fork, up to the last edit that a sync on `other` took in.

    Beside a job, `push` writes no keys, and the job then copies the edit from Gitea to its branch.
    That commit is a better base than git's: what either side did after it is the later word.
    """

    def is_later(version: Version) -> bool:
        return version.keys != fork.keys and age(version) >= age(fork)

    # Other keys on a branch that was merged in are no edit of the fork, which it never had.
    since = (v for v in own if v.keys == fork.keys or commits.descends(v, fork))
    edits = [*takewhile(lambda version: not is_later(version), since)]
    syncs = {version.keys: version for version in reversed(other) if is_later(version)}
    start, count, time = public(fork.record), 0, commits.time
    here = commits.fork() if edits and syncs else None
    for sync in reversed([*syncs.values()][:_MAX_SYNCS]):
        synced = public(sync.record)
        # A sync on a branch that never had the fork's unpushed edits has not undone them.
        if here and here.keys == fork.keys and (origin := commits.fork(sync.commit, here.commit)):
            synced = merge(public(origin.record), synced, public(here.record)).record
        for at, edit in enumerate(edits[count:], count + 1):
            # A sync that came before an edit has it by chance: two people closed one bug, say.
            if time(edit) <= time(sync) and has_the_changes(synced, start, public(edit.record)):
                start, count = public(edit.record), at
    return edits[:count]
