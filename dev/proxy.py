"""A proxy in front of the throwaway Gitea that records requests and injects faults."""

import json
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx

Forward = Callable[[], httpx.Response]
Fault = Callable[["Request", Forward], httpx.Response | None]
"""Answers a request, with or without forwarding it. None hangs up."""
Send = Callable[["Request"], httpx.Response]
Imitation = Callable[["Request", Send], httpx.Response]
"""Answers a request as another server would, with the help of the real one."""

_PER_HOP = ("connection", "content-length", "transfer-encoding", "content-encoding", "host")
_NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Plain HTTP needs none, and loading them would slow the start of every test."""


@dataclass
class Request:
    method: str
    path: str
    body: bytes
    authorization: str = field(default="", repr=False)

    @property
    def is_write(self) -> bool:
        return self.method != "GET"

    @property
    def is_create(self) -> bool:
        return self.method == "POST" and self.path.endswith("/issues")

    @property
    def json(self) -> Any:
        return json.loads(self.body or "{}")


@dataclass
class Proxy:
    url: str = ""
    fault: Fault | None = None
    requests: list[Request] = field(default_factory=list)

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.is_write]


@contextmanager
def before(
    upstream: str, imitation: Imitation | None = None, transport: httpx.BaseTransport | None = None
) -> Iterator[Proxy]:
    """A fault happens in front of the imitated server, and the record is of what was asked.

    With a `transport`, that answers in place of the network.
    """
    proxy = Proxy()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def relay(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = Request(self.command, self.path, body, self.headers.get("authorization", ""))
            proxy.requests.append(request)
            headers = {k: v for k, v in self.headers.items() if k.lower() not in _PER_HOP}

            def send(sent: Request) -> httpx.Response:
                return client.request(sent.method, sent.path, content=sent.body, headers=headers)

            def forward() -> httpx.Response:
                return imitation(request, send) if imitation else send(request)

            response = proxy.fault(request, forward) if proxy.fault else forward()
            if response is None:
                self.close_connection = True
                return
            self.send_response_only(response.status_code)
            for name, value in response.headers.items():
                if name not in _PER_HOP:
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(response.content)))
            self.end_headers()
            self.wfile.write(response.content)

        do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = relay

        def handle(self) -> None:
            with suppress(ConnectionError):  # Killing the client is one of the faults.
                super().handle()

    transport = transport or httpx.HTTPTransport(verify=_NO_AUTHORITIES)
    with (
        httpx.Client(base_url=upstream, timeout=60, transport=transport, trust_env=False) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener,
    ):
        listener.block_on_close = False
        proxy.url = f"http://127.0.0.1:{listener.server_port}"
        over = threading.Event()

        def serve() -> None:
            """`serve_forever` polls, and so either wastes the processor or is slow to end."""
            while not over.is_set():
                listener.handle_request()

        (serving := threading.Thread(target=serve, daemon=True)).start()
        try:
            yield proxy
        finally:
            over.set()
            socket.create_connection(("127.0.0.1", listener.server_port)).close()
            serving.join()
