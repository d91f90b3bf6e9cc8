"""A connection: the client, the local state and the lock of one repository. Runs may share it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import cached_property

import httpx

from gitea_sync.core.issue import Repository
from gitea_sync.errors import ServerError, UsageError
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.client import Client
from gitea_sync.settings.credentials import Token, require_token
from gitea_sync.settings.declared import Settings
from gitea_sync.state.database import state_path
from gitea_sync.state.lock import RunLock
from gitea_sync.state.store import Store


class Connection(ExitStack[None]):
    """Each part is opened on first use, so `log` needs no token and `--offline` no server."""

    def __init__(
        self,
        settings: Settings,
        *,
        token: Token | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        super().__init__()
        settings.require_server()
        self.settings, self._token, self._transport = settings, token, transport
        self.state_path = state_path(settings.url, settings.repo)
        self.lock = RunLock(self.state_path)
        self.callback(self.lock.release)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out, and take the turn to write the mirror."""
        with self.lock.held():
            self.store.issues.take_turn(has_lock=True)
            yield

    @cached_property
    def store(self) -> Store:
        return self.enter_context(Store(self.state_path))

    @cached_property
    def api(self) -> Api:
        token = self._token or require_token(self.settings)
        client = Client(self.settings.url, token, self._transport)
        return Api(self.enter_context(closing(client)), self.settings.repo)

    def look_up(self) -> tuple[Repository, datetime]:
        """The repository, if it can be synced with, and the server's time."""
        self.api.client.regain_patience()
        repository, now = self.api.repository()
        name, wanted = repository.name, self.settings.repo
        if name.lower() != wanted.lower():
            raise ServerError(f'{wanted} has been renamed to {name}; set repo = "{name}"')
        if not repository.has_issues:
            raise ServerError(f"{name} has its issues turned off; turn them on in its settings")
        return repository, now

    def require_write_access(self, repository: Repository) -> None:
        """It may cost two requests, so a run asks only when it has something to send."""
        if repository.archived:
            remedy = "unarchive it, or use `gitea-sync pull`"
            raise ServerError(f"{repository.name} is archived; {remedy}")
        if not self.api.may_write_issues():
            raise ServerError(
                f"the token's user cannot write the issues of {repository.name}; give that user, "
                "or that user's team, write access to Issues, or use `gitea-sync pull`"
            )

    def last_seen(self) -> Repository:
        repository = self.store.notes.repository()
        if repository is None or not self.store.notes.cursor.get():
            raise UsageError("nothing is known of Gitea yet; run `gitea-sync status` online once")
        return repository
