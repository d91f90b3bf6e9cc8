import ssl
import subprocess
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import repeat

import httpx
import pytest

from dev import proxy
from gitea_sync.core.issue import Attachment
from gitea_sync.errors import BugError, RequestError, ServerError, UncertainWriteError
from gitea_sync.gitea import attachments, client
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.client import Client
from gitea_sync.settings.credentials import Token

TOKEN = Token.of("secret-token", "the test")


def client_for(handle):
    return Client("http://127.0.0.1:1", TOKEN, httpx.MockTransport(handle))


@pytest.mark.parametrize(
    ("status", "repeatable", "sent", "error"),
    [
        (503, True, 6, RequestError),
        (500, True, 1, UncertainWriteError),
        (500, False, 1, UncertainWriteError),
        (503, False, 1, UncertainWriteError),
        (429, False, 6, ServerError),
        (301, False, 1, ServerError),
    ],
)
def test_what_is_sent_again(status, repeatable, sent, error):
    requests = []
    response = httpx.Response(status, headers={"Location": "http://127.0.0.1:2/"})
    with pytest.raises(error):
        client_for(lambda r: requests.append(r) or response).write(
            "POST", "/x", {}, repeatable=repeatable
        )
    assert len(requests) == sent


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.tokens.append(self.headers["Authorization"])
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    do_POST = do_GET


class Secure(HTTPServer):
    """It hangs up on the first `drops` handshakes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.tokens = f"https://127.0.0.1:{self.server_port}", []
        self.handshakes = self.drops = 0
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain("cert", "key")

    def get_request(self):
        connection, address = super().get_request()
        self.handshakes += 1
        if self.handshakes <= self.drops:
            with connection:
                connection.recv(65536)
            raise ConnectionAbortedError
        return self.context.wrap_socket(connection, server_side=True), address


@pytest.fixture
def secure(tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key -out cert -subj /CN=t"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    with Secure() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_private_certificate_is_refused_at_once_until_it_is_trusted(secure, monkeypatch):
    assert Client(secure.url, TOKEN).get("/version").data == {}
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(ServerError, match="not trusted"):
        Client(secure.url, TOKEN).get("/version")
    assert secure.handshakes == 2


def test_a_dropped_handshake_is_retried_even_for_a_create(secure):
    secure.drops = 2
    assert Client(secure.url, TOKEN).write("POST", "/issues", repeatable=False) == {}
    assert (secure.handshakes, len(secure.tokens)) == (3, 1)
    secure.drops = 99
    with pytest.raises(ServerError, match="cannot reach"):
        Client(secure.url, TOKEN).get("/version")


def test_a_download_goes_from_an_http_server_to_https_storage_without_the_token(
    secure, monkeypatch
):
    file = Attachment(1, "a.json", 2, "uuid", "", "")
    with proxy.before("http://127.0.0.1:1") as wire:
        wire.fault = lambda *_: httpx.Response(302, headers={"Location": f"{secure.url}/a?key=1"})
        api = Api(Client(wire.url, TOKEN), "o/r")
        assert b"".join(attachments.content(api, file)) == b"{}"
        assert wire.requests[0].authorization and secure.tokens == [None]
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(BugError, match="not trusted"):
            next(attachments.content(api, file))


def test_a_reply_that_trickles_in_is_given_up(monkeypatch):
    monkeypatch.setattr(client, "PATIENCE", client.Patience(answer=0.01, attempts=1))
    endless = client_for(lambda request: httpx.Response(200, content=repeat(b" ")))
    with pytest.raises(ServerError, match="does not answer in time"):
        endless.get("/version")


def test_a_write_with_no_answer_is_looked_for_three_times():
    hanging = client_for(lambda request: httpx.Response(504))
    write = partial(hanging.write, "POST", "/x", repeatable=False)
    assert hanging.once(write, iter([None, None, "it"]).__next__) == "it"
    with pytest.raises(UncertainWriteError):
        hanging.once(write, iter([None, None, None, "it"]).__next__)
    assert hanging.requests == 2
