"""A clone's commits, with what each says of bugs. They are cached, so each is read once.

A commit is known by its place in the graph, which is after that of its parents. The graph only
grows, so it may hold commits that no branch has any more; every question starts from a tip.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from gitea_sync.core.code import messages
from gitea_sync.git import commits
from gitea_sync.git.checkout import Checkout
from gitea_sync.git.remote import GitRemote
from gitea_sync.git.routes import Server
from gitea_sync.settings.declared import Settings
from gitea_sync.state.cache import key_of, with_cache

Line: TypeAlias = dict[int, int]
"""The commits that lead to a tip, each with the one that brought it there: itself, or a merge."""


def published_tip(checkout: Checkout, settings: Settings, branch: str) -> str | None:
    """The remote's branch counts, since a commit that is not pushed may yet get another hash.

    A branch that was never pushed stands for itself.
    """
    remote = GitRemote.find(checkout, branch, Server(settings.url, settings.repo, ""))
    refs = [*([remote.tracking_ref] if remote else []), f"refs/heads/{branch}"]
    return next(iter(commits.resolved(checkout, refs).values()), None)


@dataclass
class _Learned:
    hashes: list[str] = field(default_factory=list)
    parents: list[tuple[int, ...]] = field(default_factory=list)
    times: list[int] = field(default_factory=list)
    words: dict[int, str] = field(default_factory=dict)
    """Those of each message that may name a bug."""
    closing: list[tuple[int, str, int]] = field(default_factory=list)
    """A commit, a word that it says it fixes, and the time when its author wrote it."""
    reverts: list[tuple[int, str]] = field(default_factory=list)
    paths: dict[int, list[str]] = field(default_factory=dict)
    """Only for the commits that were asked about."""
    renames: list[tuple[int, str, str]] = field(default_factory=list)
    renames_read: int = 0


class Graph(_Learned):
    """It raises `GitError` where git is missing or fails."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        shared, self.is_shallow = checkout.clone()
        self._key = key_of("commits", shared, *vars(_Learned()))
        # A shallow clone is small, and its commits get new parents when it is deepened.
        stored = None if self.is_shallow else with_cache(lambda c: c.one("histories", self._key))
        super().__init__(**stored or {})
        self.places = dict(zip(self.hashes, range(len(self.hashes)), strict=True))

    def find(self, names: Iterable[str]) -> dict[str, int]:
        """The commit of each revision or short hash that has one here."""
        found = commits.resolved(self.checkout, names)
        if new := [commit for commit in found.values() if commit not in self.places]:
            has_children = {parent for parents in self.parents for parent in parents}
            read = [f"^{commit}" for commit, at in self.places.items() if at not in has_children]
            for commit in commits.logged(self.checkout, [*new, *read], "--topo-order", "--reverse"):
                if commit.hash not in self.places:
                    self._add(commit)
            self._save()
        return {name: self.places[commit] for name, commit in found.items()}

    @cached_property
    def head(self) -> Line:
        return {} if (tip := self.find(["HEAD"]).get("HEAD")) is None else self.line(tip)

    @cached_property
    def on_branches(self) -> set[int]:
        listing = ("for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
        tips = self.find(self.checkout.run(*listing).split())
        return self._beyond(self.head, tips.values()).union(self.head)

    def first_parents(self, tip: int) -> list[int]:
        """A branch's own commits, oldest first."""
        steps = [tip]
        while parents := self.parents[steps[-1]]:
            steps.append(parents[0])
        return steps[::-1]

    def line(self, tip: int) -> Line:
        steps = self.first_parents(tip)
        line = dict(zip(steps, steps, strict=True))
        for step in steps:
            if len(self.parents[step]) > 1:
                line |= dict.fromkeys(self._beyond(line, self.parents[step]), step)
        return line

    def undone(self, line: Line) -> dict[int, int]:
        """The commits that are reverted at the end of a line, each with its revert."""
        undone: dict[int, int] = {}
        for revert, target in reversed(self.reverts):
            if revert in line and revert not in undone and target in self.places:
                at = self.places[target]
                undone[at] = revert
                if line.get(at) == at and len(self.parents[at]) > 1:
                    undone |= {commit: revert for commit, merge in line.items() if merge == at}
        return undone

    def changed_by(self, wanted: Collection[int]) -> dict[int, list[str]]:
        """The paths that each commit changes."""
        if new := [commit for commit in wanted if commit not in self.paths]:
            found: dict[int, list[str]] = {commit: [] for commit in new}
            for change in commits.changes(self.checkout, map(self.with_parent, new)):
                found[self.places[change.commit]].append(change.path)
            self.paths |= found
            self._save()
        return {commit: self.paths[commit] for commit in wanted}

    def later_names(self) -> dict[str, str]:
        """What each path that was renamed on the way is called at HEAD."""
        line = self.head
        if new := self.hashes[self.renames_read :]:
            found = commits.changes(self.checkout, new, "-M", "--diff-filter=R")
            pairs = zip(found, found, strict=True)
            self.renames += [(self.places[old.commit], old.path, to.path) for old, to in pairs]
            self.renames_read = len(self.hashes)
            self._save()
        names: dict[str, str] = {}
        for commit, old, new_name in reversed(self.renames):
            if commit in line:
                names[old] = names.get(new_name, new_name)
        return names

    def with_parent(self, commit: int) -> str:
        """How git is asked for a commit's patch, so that a merge has one too."""
        return " ".join(self.hashes[at] for at in (commit, *self.parents[commit][:1]))

    def _beyond(self, known: Line, tips: Iterable[int]) -> set[int]:
        """The commits that lead to `tips` and are not `known`."""
        found, waiting = set[int](), list(tips)
        while waiting:
            if (commit := waiting.pop()) not in known and commit not in found:
                found.add(commit)
                waiting += self.parents[commit]
        return found

    def _add(self, commit: commits.Logged) -> None:
        at = self.places[commit.hash] = len(self.hashes)
        self.hashes.append(commit.hash)
        self.parents.append(tuple(self.places[parent] for parent in commit.parents))
        self.times.append(commit.committed)
        if messages.is_from_syncing(commit.author, commit.message):
            return
        if words := messages.naming_words(commit.message):
            self.words[at] = words
            closing = messages.closing_words(commit.message)
            self.closing += [(at, word, commit.written) for word in closing]
        for target in messages.reverted(commit.message):  # The hash may be a short one.
            whole = (known for known in reversed(self.hashes) if known.startswith(target))
            self.reverts.append((at, target if target in self.places else next(whole, target)))

    def _save(self) -> None:
        if not self.is_shallow:
            learned = {name: getattr(self, name) for name in vars(_Learned())}
            with_cache(lambda cache: cache.put("histories", {self._key: learned}))
