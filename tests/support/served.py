"""The stand-in on loopback, for scenarios that can also run on the real Gitea."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock

import httpx

from dev import proxy
from tests.support.fake_gitea import MEMBERS, FakeGitea


class Served(FakeGitea):
    """It keeps the machine's time, as git and the product do, and notes what it cannot judge."""

    def __init__(self):
        super().__init__()
        self.beyond = []
        self._ahead = timedelta()

    def skip_a_second(self):
        self._ahead += timedelta(seconds=1)

    def _tick(self):
        self.now = datetime.now(UTC) + self._ahead

    def _answer(self, request):
        user, asked = request.headers.get("Sudo"), f"{request.method} {request.url.path}"
        if user is None and request.headers.get("Authorization") != f"token {self.sync_token}":
            self.beyond.append(f"{asked} without the usual token")
        if user not in (None, *MEMBERS) and not asked.endswith(("/issues", "/comments")):
            self.beyond.append(f"{asked} with the rights of {user}")
        try:
            return super()._answer(request)
        except Exception as error:
            self.beyond.append(f"{asked}: {error!r}")
            return httpx.Response(501)


@contextmanager
def stand_in():
    """A test that asks more than the stand-in knows fails, even if it expected an error."""
    gitea = Served()
    with proxy.before(gitea.url, transport=gitea.transport) as front:
        gitea.url = front.url
        yield gitea
    assert not gitea.beyond, f"mark this test `gitea`; the stand-in cannot judge {gitea.beyond}"


@contextmanager
def short_cut(wire, gitea):
    """While `wire` has no fault, it records this process's requests and needs no socket for them.

    Speaking HTTP on both ends costs far more than the stand-in's answer.
    """
    over_the_socket, address = httpx.HTTPTransport.handle_request, f"{wire.url}/"

    def handle_request(transport, request):
        if wire.fault or not str(request.url).startswith(address):
            return over_the_socket(transport, request)
        path, token = request.url.raw_path.decode(), request.headers.get("authorization", "")
        wire.requests.append(proxy.Request(request.method, path, request.read(), token))
        return gitea.handle(request)

    with mock.patch.object(httpx.HTTPTransport, "handle_request", handle_request):
        yield
