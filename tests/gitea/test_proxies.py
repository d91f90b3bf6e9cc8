"""Proxy variables. No request here goes anywhere but to a listener of the test's own."""

import os
import sys

import httpx
import pytest

from dev import proxy
from dev.server import free_port
from gitea_sync.errors import ServerError, UsageError
from gitea_sync.gitea import proxies
from gitea_sync.gitea.client import Client
from gitea_sync.gitea.proxies import proxy_for
from gitea_sync.settings.credentials import Token

TOKEN = Token.of("secret-token", "the test")
PROXY = "socks5://127.0.0.1:1"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("exceptions", "url", "is_direct"),
    [
        ("", "https://git.team.test", False),
        ("", "http://localhost:3000", True),
        ("", "http://127.0.0.2", True),
        ("", "http://[::1]:3000", True),
        ("*", "https://git.team.test", True),
        ("a.test, GIT.team.test", "https://git.team.test/sub", True),
        ("team.test", "https://git.team.test", True),
        (".team.test", "https://git.team.test", True),
        ("*.team.test", "https://git.team.test", True),
        ("team.test", "https://myteam.test", False),
        ("git.team.test:443", "https://git.team.test", True),
        ("git.team.test:3000", "https://git.team.test", False),
        ("https://git.team.test", "https://git.team.test", True),
        ("http://git.team.test", "https://git.team.test", False),
        ("192.0.2.0/24", "http://192.0.2.7:3000", True),
        ("192.0.2.0/30,nonsense/", "http://192.0.2.7", False),
        ("192.0.2.7:3000", "http://192.0.2.7:3000", True),
        ("2001:db8::/32", "http://[2001:db8::7]", True),
        ("2001:db8::7", "http://[2001:db8::7]", True),
        ("[2001:db8::7]:80", "http://[2001:db8::7]", True),
        ("192.0.2.0/24,2001:db8::/32", "https://git.team.test", False),
    ],
)
def test_what_no_proxy_covers(monkeypatch, exceptions, url, is_direct):
    monkeypatch.setenv("ALL_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", exceptions)
    assert proxy_for(url) == (None if is_direct else PROXY)


def test_the_systems_own_exceptions_count_for_the_systems_proxy(monkeypatch):
    """Windows and macOS keep both outside the environment, where only `urllib` reads them."""
    monkeypatch.setattr(proxies, "getproxies", lambda: {"https": PROXY})
    monkeypatch.setattr(proxies, "proxy_bypass", lambda host: host == "git.team.test:443")
    assert proxy_for("https://git.team.test") is None
    assert proxy_for("https://other.test") == PROXY


def test_a_socks_proxy_matters_only_where_it_would_be_used(monkeypatch):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("ALL_PROXY", "socks5://me:hunter2@127.0.0.1:1")
    with pytest.raises(UsageError, match=r"NO_PROXY.*inject gitea-sync socksio") as refusal:
        Client("https://git.team.test", TOKEN)
    assert "hunter2" not in str(refusal.value)
    monkeypatch.setenv("NO_PROXY", "git.team.test")
    Client("https://git.team.test", TOKEN).close()


def test_requests_go_through_the_proxy_and_its_refusal_is_named(monkeypatch):
    with proxy.before("http://127.0.0.1:1") as wire:
        wire.fault = lambda request, forward: httpx.Response(200, json={"version": "1"})
        monkeypatch.setenv("HTTP_PROXY", wire.url.removeprefix("http://"))
        assert proxy_for("http://git.team.test") == wire.url
        client = Client("http://git.team.test", TOKEN)
        assert client.get("/version").data == {"version": "1"}
        assert wire.requests[0].path == "http://git.team.test/api/v1/version"
        wire.fault = lambda request, forward: httpx.Response(407)
        with pytest.raises(ServerError, match="check the proxy"):
            client.get("/version")


def test_a_dead_proxy_is_named_without_its_password(monkeypatch):
    address = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("HTTP_PROXY", f"http://me:hunter2@{address}")
    assert proxy_for("http://git.team.test")
    with pytest.raises(ServerError, match=f"proxy {address}, .* NO_PROXY") as refusal:
        Client("http://git.team.test", TOKEN).get("/version")
    assert "hunter2" not in str(refusal.value)
