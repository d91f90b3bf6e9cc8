"""One bug folder and one repository, with all that a run opens to work on them."""

from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

import httpx

from gitea_sync.core.issue import Label, Repository
from gitea_sync.core.reading import Rules
from gitea_sync.core.status import Vocabulary
from gitea_sync.credentials import Token, require_token
from gitea_sync.errors import ServerError, UsageError
from gitea_sync.files.folder import Folder
from gitea_sync.git import Checkout
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.catalog import RepositoryCatalog
from gitea_sync.gitea.client import Client
from gitea_sync.settings import Settings
from gitea_sync.state.store import Store, locked, state_path
from gitea_sync.sync.mirror import Mirror

if TYPE_CHECKING:
    from gitea_sync.files.history import History

_T = TypeVar("_T")


class Workspace:
    """Each part is opened on first use, and closed with the workspace."""

    repository: Repository
    now: datetime
    """The server's time when the run began."""

    def __init__(
        self,
        settings: Settings,
        *,
        token: Token | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        settings.require_server()
        self.settings = settings
        self.folder = Folder(settings.dir, settings.root, settings.exclude)
        self.checkout = Checkout.around(settings.dir)
        self.state_path = state_path(settings.url, settings.repo)
        self.vocabulary = Vocabulary()
        self.offline = False
        self.warnings: list[str] = []
        self._token, self._transport = token, transport
        self._opened = ExitStack()
        self._locked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def lock(self) -> None:
        if not self._locked:
            self._opened.enter_context(locked(self.state_path))
            self._locked = True

    @cached_property
    def store(self) -> Store:
        store = Store(self.state_path)
        self._opened.callback(store.close)
        return store

    @cached_property
    def api(self) -> Api:
        token = self._token or require_token(self.settings)
        client = Client(self.settings.url, token, self._transport)
        self._opened.callback(client.close)
        return Api(client, self.settings.repo)

    @cached_property
    def catalog(self) -> RepositoryCatalog:
        return RepositoryCatalog(self.api, lambda: self.mirror.labels(), self.warnings.append)

    @cached_property
    def mirror(self) -> Mirror:
        return Mirror(self.store, self.rules)

    @cached_property
    def history(self) -> "History":
        from gitea_sync.files.history import History

        history = History(self.checkout, self.settings.dir)
        self._opened.callback(history.close)
        return history

    def rules(self) -> Rules:
        catalog = _OfflineCatalog() if self.offline else self.catalog
        return Rules(self.vocabulary, self.settings.labels.rules(), catalog)

    def issue_url(self, number: int) -> str:
        return f"{self.repository.url}/issues/{number}"

    def connect(self) -> None:
        """Look the repository up, and forget what was known of an earlier one of its name."""
        for earlier in ("catalog", "history"):
            vars(self).pop(earlier, None)
        self.offline = False
        self.repository, self.now = self.api.repository()
        name = self.repository.name
        if name.lower() != self.settings.repo.lower():
            raise ServerError(
                f'{self.settings.repo} has been renamed to {name}; set repo = "{name}"'
            )
        if not self.repository.has_issues:
            raise ServerError(f"{name} has its issues turned off; turn them on in its settings")
        known = self.store.get("repository")
        if known and known["id"] != self.repository.id:
            self.mirror.reset()
            self.warnings.append(f"{name} was created anew; its issues are read afresh")
        if known != vars(self.repository):
            self.store.set("repository", vars(self.repository))

    def go_offline(self) -> None:
        if not self.store.get("cursor"):
            raise UsageError("nothing is known of Gitea yet; run `gitea-sync status` online once")
        self.offline = True
        self.repository = Repository(**self.store.get("repository"))

    def require_writable(self) -> None:
        name = self.repository.name
        if self.repository.archived:
            raise ServerError(f"{name} is archived; unarchive it, or use `gitea-sync pull`")
        if not self.repository.writable:
            raise ServerError(
                f"the token's user cannot write to {name}; give that user write access, or use "
                "`gitea-sync pull`"
            )

    def is_member(self, login: str) -> bool:
        return self.remembered(f"member {login}", lambda: self.catalog.is_member(login), False)

    def is_pull_request(self, number: int) -> bool:
        """For a number that is not in the mirror. It is put there if it proves to be an issue."""

        def ask() -> bool:
            issue = self.mirror.reread(self.api, number)
            return issue is not None and issue.is_pull_request

        return self.remembered(f"pull request {number}", ask, False)

    def remembered(self, question: str, ask: Callable[[], _T], offline: _T) -> _T:
        """An answer from Gitea that is kept, so that idle runs do not ask it again."""
        answer: _T | None = self.store.get(f"answer {question}")
        if answer is None:
            if self.offline:
                return offline
            self.store.set(f"answer {question}", answer := ask())
        return answer

    def forget_answers(self, kind: str = "") -> None:
        self.store.query("DELETE FROM meta WHERE key LIKE ?", f"answer {kind}%")


class _OfflineCatalog:
    """With no server to ask, whatever left an issue is taken to have been removed by someone."""

    def label_named(self, name: str) -> Label | None:
        return None

    def label_exists(self, label_id: int, number: int) -> bool:
        return True

    def milestone_exists(self, milestone_id: int) -> bool:
        return True
