"""The addresses of bugs' issues, and of the files on the branch that Gitea shows."""

import posixpath
from functools import cached_property
from urllib.parse import quote

from gitea_sync.core.body.render import Draft
from gitea_sync.core.body.targets import Targets
from gitea_sync.core.decide.summary import IssueSummary, Kind
from gitea_sync.core.identity.ids import import_number, short_id, stem
from gitea_sync.errors import RequestError
from gitea_sync.sync.branch import shown_branch
from gitea_sync.sync.context import Run

_Listing = dict[str, str]
"""The object id of each name in a folder."""


class Links:
    """The address of each id's issue, as the mirror has it now, so that all clones agree."""

    def __init__(self, run: Run) -> None:
        self._run, self._mirror, self._imports = run, run.mirror, run.project.settings.import_

    def get(self, bug_id: str) -> str | None:
        """Of several with one id, a marker wins, then an own id over an alias, then the oldest."""
        bug_id = self._run.index.whole_ids.get(bug_id, bug_id)
        found = self._mirror.naming(bug_id)
        if number := import_number(bug_id, self._imports.id):
            found += filter(None, [self._mirror.summaries.get(number)])
        if not (named := [summary for summary in found if bug_id in self.ids(summary)]):
            return None  # Every word of a text is asked about, and this is the usual answer.
        best = min(named, key=lambda s: (s.kind != Kind.MARKED, s.claim != bug_id, s.number))
        return self._run.repository.issue_url(best.number)

    def ids(self, summary: IssueSummary) -> list[str]:
        if summary.kind == Kind.MARKED:
            return summary.ids
        if summary.kind == Kind.TWIN:
            return []
        claimed = [summary.claim] if self._run.index.looks_like_an_id(summary.claim) else []
        return [*claimed, self._imports.id_of(summary.number)]

    def names(self, summary: IssueSummary) -> set[str]:
        """The words by which a text may refer to this issue's bug: its ids and its file's name.

        That name is as the disk spells it, and not the file's `stem`, whose accents are normalised:
        a link leads to the file only if it has the disk's spelling.
        """
        ids = self.ids(summary)
        files = (file for bug_id in ids for file in self._run.index.by_id.get(bug_id, ()))
        leaves = (posixpath.splitext(posixpath.basename(file.name))[0] for file in files)
        return {*ids, *map(short_id, ids), *leaves}


class SourceLinks:
    """A repository can be huge, so a folder is listed only when a link leads into it.

    Listings are kept with their object id, and fetched again only after a commit has changed them.
    """

    def __init__(self, run: Run) -> None:
        self._run, self.links = run, Links(run)
        self._branch = shown_branch(run.project, run.options) or run.repository.default_branch
        self._bugs = run.project.folder.public("")
        self._note = run.connection.store.notes.listings
        self._stored = self._note.get()
        self._ids = {file.name: file.id for file in run.index.files}
        self._local_by_leaf = _by_leaf(self._ids)
        self._listed: dict[str, tuple[str, _Listing]] = {}

    @property
    def is_readable(self) -> bool:
        """The code may be hidden from this token, or the branch not pushed yet."""
        return bool(self._listing(""))

    def display(self, draft: Draft) -> Targets:
        folder, fields = self._run.project.folder, self._run.project.settings.fields
        return Targets(folder.public(draft.lineage.path), self.links, self, fields.fixed_in)

    def address(self, path: str, *, embedded: bool) -> str | None:
        if not self._has(path):
            return None
        view = "media" if embedded else "src"  # Unlike `raw`, this also serves what git LFS keeps.
        return f"{self._run.repository.url}/{view}/branch/{quote(f'{self._branch}/{path}')}"

    def issue_at(self, path: str) -> str | None:
        """A link may still have the place that a bug's file had before it was moved."""
        name = self._name_of(path)
        if name is None or not self._run.project.folder.is_bug(name):
            return None
        if name not in self._ids and self._has(path):
            return self.links.get(stem(name))  # It is new on the branch, or it is no bug at all.
        moved = self._local_by_leaf.get(posixpath.basename(name).lower(), [])
        return self.links.get(self._ids.get(moved[0] if len(moved) == 1 else name, stem(name)))

    def called(self, name: str) -> str | None:
        found = self._by_leaf.get(name.lower()) or self._local_by_leaf.get(name.lower())
        return self._run.project.folder.public(min(found)) if found else None

    def place_of(self, number: int, name: str) -> str:
        """Where the file of an issue is now, if it has left the place `name` on the branch."""
        listing = self._listing(self._bugs)
        if name in listing:
            return name
        here = [file.name for file in self._run.index.by_number.get(number, ())]
        there = [found for found in here if found in listing]
        if not there and here == [name]:
            # This checkout may be behind. A name such as `index.md` tells nothing, though.
            leaf = posixpath.basename(name).lower()
            is_unique = self._local_by_leaf[leaf] == [name]
            there = self._by_leaf.get(leaf, []) if is_unique else []
        return there[0] if len(there) == 1 else name

    def changed_names(self) -> set[str] | None:
        """What has come or gone since `remember` was last told of it. None if that is unknown."""
        if (seen := self._stored) is None:
            return None
        names = (name for path in seen for name in {*seen[path][1]} ^ {*self._listing(path)})
        return {posixpath.basename(name).removesuffix(".md") for name in names}

    def remember(self, *, changes_too: bool) -> None:
        """Note the folders that links have led into, so that a change in them is noticed.

        `changes_too` also accepts what has changed in the known ones as dealt with.
        """
        if changes_too:
            self._note.set(self._listed)
        elif self._stored is not None and self._listed.keys() - self._stored.keys():
            self._note.set(self._listed | self._stored)

    def _has(self, path: str) -> bool:
        if (name := self._name_of(path)) is not None and self._bugs != ".":
            return name in self._listing(self._bugs)
        folder = ""
        for part in path.split("/"):
            if part not in self._listing(folder):
                return False
            folder = posixpath.join(folder, part)
        return True

    def _listing(self, folder: str) -> _Listing:
        """The bug folder's has everything below it, since each bug may have a folder of its own."""
        if folder not in self._listed:
            self._listed[folder] = self._fetched(folder)
        return self._listed[folder][1]

    def _fetched(self, folder: str) -> tuple[str, _Listing]:
        parent, leaf = posixpath.split(folder)
        is_root, api = folder in ("", "."), self._run.connection.api
        revision = self._branch if is_root else self._listing(parent).get(leaf)
        if revision is None or self._run.repository.empty:
            return "", {}
        if not is_root and (stored := (self._stored or {}).get(folder)) and stored[0] == revision:
            return stored
        try:
            return revision, api.tree(revision, recursive=folder == self._bugs)
        except RequestError as error:
            if error.status >= 500 and not is_root:
                raise  # Taken for an empty folder, it would cost the issues their links.
            return "", {}

    def _name_of(self, path: str) -> str | None:
        """The path below the bug folder."""
        prefix = "" if self._bugs == "." else f"{self._bugs}/"
        return path[len(prefix) :] if path.startswith(prefix) else None

    @cached_property
    def _by_leaf(self) -> dict[str, list[str]]:
        return _by_leaf(self._listing(self._bugs))


def _by_leaf(names: dict[str, str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(posixpath.basename(name).lower(), []).append(name)
    return found
