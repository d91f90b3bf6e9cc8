"""Where a bug file can be seen in the repository, if it is on the default branch."""

from functools import cached_property
from urllib.parse import quote

from gitea_sync.errors import RequestError
from gitea_sync.sync.context import Run


class SourceLinks:
    def __init__(self, run: Run) -> None:
        self._run = run

    def url(self, name: str) -> str | None:
        if name not in self._names:
            return None
        repository = self._run.repository
        path = f"{repository.default_branch}/{self._run.project.folder.public(name)}"
        return f"{repository.url}/src/branch/{quote(path)}"

    @cached_property
    def _names(self) -> set[str]:
        run, api = self._run, self._run.connection.api
        remembered = run.connection.store.notes.tree
        if run.repository.empty:
            return set()
        try:
            tree: str | None = run.repository.default_branch
            for part in run.project.folder.public("").split("/"):
                tree = api.tree(tree).get(part) if tree and part != "." else tree
            if tree is None:
                return set()
            known, names = remembered.get()
            if known != tree or tree == run.repository.default_branch:
                names = list(api.tree(tree, recursive=True))
                remembered.set((tree, names))
            return set(names)
        except RequestError:
            return set()  # The code may be hidden from this token; the footer then has no link.
