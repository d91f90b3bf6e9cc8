"""Where a bug file can be seen in the repository, if it is on the default branch."""

from functools import cached_property
from urllib.parse import quote

from gitea_sync.errors import RequestError
from gitea_sync.sync.workspace import Workspace


class Sources:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def url(self, name: str) -> str | None:
        if name not in self._names:
            return None
        repository = self._workspace.repository
        path = f"{repository.default_branch}/{self._workspace.folder.public(name)}"
        return f"{repository.url}/src/branch/{quote(path)}"

    @cached_property
    def _names(self) -> set[str]:
        workspace = self._workspace
        if workspace.repository.empty:
            return set()
        try:
            tree: str | None = workspace.repository.default_branch
            for part in workspace.folder.public("").split("/"):
                tree = workspace.api.tree(tree).get(part) if tree and part != "." else tree
            if tree is None:
                return set()
            known, names = workspace.store.get("tree", (None, []))
            if known != tree or tree == workspace.repository.default_branch:
                names = list(workspace.api.tree(tree, recursive=True))
                workspace.store.set("tree", (tree, names))
            return set(names)
        except RequestError:
            return set()  # The code may be hidden from this token; the footer then has no link.
