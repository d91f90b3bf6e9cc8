"""The commits that name a bug or that a bug names, and which of them fix it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple, TypedDict

from gitea_sync.core.code import messages
from gitea_sync.core.code.hashes import hashes_in, is_unmistakable_hash, short
from gitea_sync.core.identity.ids import whole_ids
from gitea_sync.core.times import timestamp_at
from gitea_sync.errors import UsageError
from gitea_sync.git import commits
from gitea_sync.git.checkout import GitError
from gitea_sync.local import last_run
from gitea_sync.local.code.graph import Graph, Line, published_tip
from gitea_sync.local.project import Project
from gitea_sync.local.scan import text_of
from gitea_sync.state.files import FileSummary


class Commit(TypedDict):
    hash: str
    subject: str
    at: str
    fixes: bool
    in_head: bool
    reverted_by: str | None


class Fixes(NamedTuple):
    named: list[int]
    """The commits that the bug itself gives as its fix."""
    claiming: list[int]
    """The commits of any branch that say that they fix it."""
    gone: str
    """Which hashes the bug gives that this clone lacks, and the remedy."""


class BugsInCode:
    """Git is not started until something is asked."""

    def __init__(
        self, project: Project, bugs: Sequence[FileSummary], warn: Callable[[str], None]
    ) -> None:
        self.project, self.bugs, self.warn = project, bugs, warn

    @cached_property
    def graph(self) -> Graph:
        if self.project.checkout is None:
            raise GitError("the bug folder is not in a git checkout")
        return Graph(self.project.checkout)

    @cached_property
    def published(self) -> Line:
        """With no branch to go by, it is HEAD's."""
        settings, graph = self.project.settings, self.graph
        known = last_run.repository(settings)
        branch = settings.branch or (known.default_branch if known else "")
        tip = branch and published_tip(graph.checkout, settings, branch)
        return graph.line(self.commit_called(tip)) if tip else graph.head

    @cached_property
    def by_name(self) -> dict[str, FileSummary]:
        """In lower case: each id, that less the words of a title, and `#12` or `a/b#12`."""
        ids = {bug.id.lower(): bug for bug in self.bugs}
        # Most ids end in their number, and so have no shorter form.
        worded = whole_ids(bug_id for bug_id in ids if not bug_id[-1:].isdecimal())
        signs = "#", f"{self.project.settings.repo}#".lower()
        issues = {f"{sign}{bug.issue}": bug for bug in self.bugs if bug.issue for sign in signs}
        return {name: ids[whole] for name, whole in worded.items()} | ids | issues

    @contextmanager
    def or_warning(self, unknown: str) -> Iterator[None]:
        """Where git cannot answer, the block ends, and a warning says what is `unknown`."""
        try:
            yield
        except GitError as error:
            self.warn(f"{unknown}: {error}")

    def commit_called(self, revision: str) -> int:
        if (commit := self.graph.find([revision]).get(revision)) is None:
            raise UsageError(self.lacking(f"`{revision}`"))
        return commit

    def lacking(self, name: str) -> str:
        fetch = "git fetch --unshallow --tags" if self.graph.is_shallow else "git fetch"
        return f"this clone has no commit {name}; check it, or run `{fetch}`"

    def code_changed_by(self, fixes: Iterable[int]) -> dict[int, list[str]]:
        # It is `./`, which starts no path, if the bugs stand at the root among the code.
        folder = f"{self.project.folder.path.relative_to(self.graph.checkout.root).as_posix()}/"
        changed = self.graph.changed_by(set(fixes)).items()
        return {fix: [p for p in paths if not p.startswith(folder)] for fix, paths in changed}

    def commits(self, bug: FileSummary) -> list[Commit]:
        """Newest first."""
        if self.project.checkout or self._fix_words(bug):
            with self.or_warning(f"the commits of {bug.id} are unknown"):
                return self._commits(bug)
        return []

    def closing_commit(self, bug: FileSummary, known: Iterable[Commit]) -> str | None:
        """The hash and subject of a closed bug's latest fix, among its `known` commits."""
        fixes = (one for one in known if one["fixes"] and one["in_head"])
        described = (f"{short(fix['hash'])} {fix['subject']}" for fix in fixes)
        return next(described, None) or self._named_by_gitea(bug)

    def fixes(self, bugs: Sequence[FileSummary]) -> dict[str, Fixes]:
        """By the name of each bug's file."""
        graph, words = self.graph, {bug.name: self._fix_words(bug) for bug in bugs}
        if len(bugs) == 1:  # For many, it would take too long.
            words[bugs[0].name] += hashes_in(self._named_by_gitea(bugs[0]) or "")[:1]
        found, fixes = graph.find(word for some in words.values() for word in some), {}
        for name, some in words.items():
            gone = " or ".join(w for w in some if w not in found and is_unmistakable_hash(w))
            gone = gone and self.lacking(gone)
            fixes[name] = Fixes([found[word] for word in some if word in found], [], gone)
        on_branches = graph.on_branches  # This reads the commits that are new.
        for commit, word, _written in graph.closing:
            named = self.by_name.get(messages.name_at_start(word, self.by_name) or "")
            if named and named.name in fixes and commit in on_branches:
                fixes[named.name].claiming.append(commit)
        return fixes

    def _commits(self, bug: FileSummary) -> list[Commit]:
        graph, fixes = self.graph, self.fixes([bug])[bug.name]
        if fixes.gone:
            self.warn(f"the fix of {bug.id} is not listed: {fixes.gone}")
        elif graph.is_shallow:
            self.warn("this clone is shallow, so older commits are not listed")
        names = {name for name, named in self.by_name.items() if named is bug}
        related = {
            commit
            for name in names
            for commit, words in graph.words.items()
            if name in words and commit in graph.on_branches and messages.names_any(words, names)
        }
        related.update(graph.find(hashes_in(text_of(self.project, bug))).values())
        fixing, undone = {*fixes.named, *fixes.claiming}, graph.undone(graph.head)
        newest_first = sorted(related | fixing, key=lambda at: (graph.times[at], at), reverse=True)
        hashes = [graph.hashes[at] for at in newest_first]
        logged = commits.logged(graph.checkout, hashes, "--no-walk=unsorted") if hashes else ()
        return [
            Commit(
                hash=one.hash,
                subject=messages.subject(one.message),
                at=timestamp_at(graph.times[at]),
                fixes=at in fixing,
                in_head=at in graph.head,
                reverted_by=graph.hashes[undone[at]] if at in undone else None,
            )
            for at, one in zip(newest_first, logged, strict=True)
        ]

    def _fix_words(self, bug: FileSummary) -> tuple[str, ...]:
        listed = bug.fields.get(self.project.settings.fields.fixed_in or "fixed_in")
        return *(hashes_in(str(listed)) if listed else ()), *bug.typed_fixes

    def _named_by_gitea(self, bug: FileSummary) -> str | None:
        """Only Gitea knows of a pull request whose description has closed an issue."""
        return last_run.closing_commit(self.project.settings, bug.issue) if bug.issue else None
