"""Logins that belong to other programs: tea's, and the user of Actions."""

import httpx
import pytest

from gitea_sync.errors import ServerError
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.catalog import RepositoryCatalog
from gitea_sync.gitea.client import Client
from gitea_sync.settings.credentials import Token, stored_token

URL = "http://127.0.0.1:1"
OAUTH = f"- {{name: web, url: '{URL}', token: short-lived, default: true, token_expiry: 17}}\n"
LASTING = f"- {{name: app, url: '{URL}', token: long-lived, refresh_token: '', token_expiry: 0}}\n"


def test_a_tea_login_that_expires_comes_last_and_is_named(home):
    (config := home / ".tea" / "tea.yml").parent.mkdir()
    config.write_text(f"logins:\n{OAUTH}{LASTING}")
    assert stored_token(URL) == Token("long-lived", "the tea login app")
    config.write_text(f"logins:\n{OAUTH}")
    assert "expires" in stored_token(URL).source
    client = Client(URL, stored_token(URL), httpx.MockTransport(lambda _: httpx.Response(401)))
    with pytest.raises(ServerError, match=r"may have expired; make a new one .* --token-file"):
        client.get("/version")


@pytest.mark.parametrize(("version", "trusted"), [("13.0.0+gitea-1.22.0", True), ("1.25.5", False)])
def test_the_name_of_forgejos_actions_user_is_trusted_on_forgejo_only(version, trusted):
    def handle(request):
        is_version = request.url.path.endswith("/version")
        return httpx.Response(200, json={"version": version} if is_version else [])

    api = Api(Client(URL, Token.of("secret-token", "the test"), httpx.MockTransport(handle)), "o/r")
    assert RepositoryCatalog(api, list, print).is_member("forgejo-actions") is trusted
