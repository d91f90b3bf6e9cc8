"""HTTP to one Gitea: timeouts, bounded retries, and no write sent twice on a guess."""

import json
import logging
import os
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import httpx

from gitea_sync.errors import ServerError, UncertainWriteError, UsageError
from gitea_sync.gitea import failures, proxies
from gitea_sync.gitea.background import started
from gitea_sync.settings.credentials import Token
from gitea_sync.version import __version__

log = logging.getLogger("gitea_sync")
Query = Mapping[str, str | int]
_Outcome = httpx.Response | httpx.HTTPError
_NOT_CONNECTED = httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout | httpx.ProxyError
_GLANCE_SECONDS = 0.05
_LOOKS = 3
_T = TypeVar("_T")


class Patience(NamedTuple):
    """How long Gitea is waited for, in seconds."""

    connect: float = 5
    answer: float = 20
    attempts: int = 6
    first_wait: float = 0.25
    total: float = 60
    """Lost to failures since the last write that worked. Past it, the run ends."""
    after_stop: float = 0.5
    """For the reads that finish the bug in hand, once a run has been told to stop."""


PATIENCE = Patience()


class Reply(NamedTuple):
    data: Any
    total: int | None
    date: datetime


class Client:
    """Redirects are never followed: they turn a write into a GET, and can leave the host."""

    def __init__(
        self, url: str, token: Token, transport: httpx.BaseTransport | None = None
    ) -> None:
        self.url, self._transport = url, transport
        self._authorization = {"Authorization": f"token {token.secret}"}
        self.requests = 0
        """How many have been sent."""
        self.writes = 0
        """How many of them have, or may have, changed something."""
        self.rehearsing = False
        """A dry run may call the code that writes, which then ends before its first write."""
        self.json_hook: Callable[[Any], Any] | None = None
        self.stop: threading.Event | None = None
        """A run that writes is not cut off by Ctrl-C, which sets this instead."""
        self.regain_patience()
        self._http = self._http_for(f"{url}/api/v1")

    def regain_patience(self) -> None:
        """A new run does not count the failures of the last one."""
        self._lost = self._give_up_at = 0.0

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Query | None = None, *, anonymous: bool = False) -> Reply:
        return self.reply(self.send("GET", path, query, anonymous=anonymous))

    def send(
        self, method: str, path: str, query: Query | None = None, *, anonymous: bool = False
    ) -> httpx.Response:
        """A read whose status is for the caller to judge."""
        headers = {} if anonymous else self._authorization
        request = self._http.build_request(method, path, params=query, headers=headers)
        return self._answered(partial(self._attempt, request, repeatable=True))

    def write(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        repeatable: bool,
        check: Callable[[], None] = lambda: None,
    ) -> Any:
        """Raises `UncertainWriteError` where it may have landed, and is not safe to send again.

        `check` is called before every attempt, and raises if the write is no longer wanted.
        """
        if self.rehearsing:
            raise failures.WouldWriteError
        # Gitea 1.25 garbles a raw UTF-8 character that straddles its read buffer's end.
        content = None if body is None else json.dumps(body, ensure_ascii=True)
        headers = {**self._authorization, "Content-Type": "application/json"}
        request = self._http.build_request(method, path, content=content, headers=headers)

        def attempt() -> _Outcome:
            check()
            return self._attempt(request, repeatable=repeatable)

        response = self._answered(attempt)
        if response.status_code == 500 or (response.is_server_error and not repeatable):
            raise failures.uncertain(response)
        data = self.reply(response).data
        self._lost = 0
        return data

    @contextmanager
    def stream(
        self, method: str, url: str, *, elsewhere: bool = False, **parts: Any
    ) -> Iterator[httpx.Response]:
        """One exchange of any size and duration. It is not retried.

        An address `elsewhere` gets no token, and has a proxy and certificates of its own.
        """
        with ExitStack() as opened:
            http = opened.enter_context(self._http_for(url)) if elsewhere else self._http
            headers = {} if elsewhere else self._authorization
            reply = opened.enter_context(http.stream(method, url, headers=headers, **parts))
            log.debug("%s %s -> %s", method, reply.url.copy_with(query=None), reply.status_code)
            yield reply

    def reply(self, response: httpx.Response) -> Reply:
        if not response.is_success:
            raise failures.refusal(response, self.url)
        is_empty, total = response.status_code == 204, response.headers.get("x-total-count")
        try:
            data = None if is_empty else response.json(object_hook=self.json_hook)
            return Reply(data, int(total) if total else None, _header_time(response, "date"))
        except ValueError:
            raise failures.not_the_api(self.url) from None

    def pause(self, attempt: int) -> None:
        """Wait before looking at what became of an uncertain write."""
        self._sleep(PATIENCE.first_wait * 2**attempt)

    def once(self, write: Callable[[], _T], find: Callable[[], _T | None]) -> _T:
        """With no answer, it is looked for and never resent: Gitea goes on after we hang up."""
        try:
            return write()
        except UncertainWriteError:
            for attempt in range(_LOOKS):
                self.pause(attempt)
                if found := find():
                    return found
            raise

    def _http_for(self, url: str) -> httpx.Client:
        proxy = None if self._transport else proxies.proxy_for(url)
        try:
            return httpx.Client(
                base_url=url,
                headers={"Accept": "application/json", "User-Agent": f"gitea-sync/{__version__}"},
                timeout=httpx.Timeout(PATIENCE.answer, connect=PATIENCE.connect),
                verify=_certificates(url),
                transport=self._transport,
                proxy=proxy,
                trust_env=False,
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise UsageError(
                f"the environment's proxy or certificate settings do not work "
                f"({type(error).__name__}); check HTTPS_PROXY, ALL_PROXY, NO_PROXY and "
                "SSL_CERT_FILE. A SOCKS proxy needs `pipx inject gitea-sync socksio`"
            ) from None

    def _answered(self, attempt: Callable[[], _Outcome]) -> httpx.Response:
        """The first answer that is no passing failure, or else the last one."""
        if _may_pass(last := attempt()):
            import tenacity  # An idle run never gets here, and is spared the import.

            backoff = tenacity.wait_random_exponential(PATIENCE.first_wait * 2, max=8)
            last = tenacity.Retrying(
                retry=tenacity.retry_if_result(_may_pass),
                wait=lambda now: _asked_wait(now.outcome and now.outcome.result()) + backoff(now),
                stop=lambda now: self._is_over(now.attempt_number, now.upcoming_sleep),
                sleep=self._sleep,
                retry_error_callback=lambda now: now.outcome and now.outcome.result(),
            )(chain([last], iter(attempt, None)).__next__)
        if isinstance(last, httpx.HTTPError):
            raise failures.unreachable(last, self.url)
        if last.status_code == 429:
            raise ServerError(f"{self.url} limits the rate of requests; the next run carries on")
        return last

    def _attempt(self, request: httpx.Request, *, repeatable: bool) -> _Outcome:
        """Raises where the request has failed and must not be sent again."""
        if self._lost > PATIENCE.total:
            raise ServerError(f"{self.url} keeps failing; the next run carries on from here")
        self.requests += 1
        began = time.monotonic()
        exchange = partial(self._exchange, request, began + PATIENCE.answer)
        outcome = self._unless_stopped(exchange) if request.method == "GET" else exchange()
        seconds = time.monotonic() - began
        result = outcome.status_code if isinstance(outcome, httpx.Response) else repr(outcome)
        log.debug("%s %s -> %s (%.0f ms)", request.method, request.url, result, seconds * 1000)
        never_arrived = result == 429 or isinstance(outcome, _NOT_CONNECTED)
        # Gitea refuses a close with 412 only after it has taken the rest of that request.
        is_refused = never_arrived or (result in range(400, 500) and result != 412)
        self.writes += request.method != "GET" and not is_refused
        if _may_pass(outcome):
            self._lost += seconds
            if not (repeatable or never_arrived):
                got = result if isinstance(result, int) else "no answer"
                raise UncertainWriteError(f"a write to Gitea got {got}; the next run finishes it")
        return outcome

    def _exchange(self, request: httpx.Request, deadline: float) -> _Outcome:
        """httpx times each read alone, so a reply that trickles in needs a deadline of its own."""
        content = bytearray()
        try:
            with closing(self._http.send(request, stream=True)) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        return httpx.ReadTimeout("the reply is too slow")
        except httpx.HTTPError as error:
            if failures.lasting_tls_fault(error):
                raise failures.unreachable(error, self.url) from None
            return error
        status, headers = response.status_code, response.headers
        headers.pop("content-encoding", None)
        return httpx.Response(status, headers=headers, content=bytes(content), request=request)

    def _is_over(self, attempts: int, wait: float) -> bool:
        return attempts >= PATIENCE.attempts or self._lost + wait > PATIENCE.total

    def _unless_stopped(self, wait: Callable[[], _T]) -> _T:
        """Only a write is waited for after Ctrl-C, so all other waiting goes through this."""
        if (stop := self.stop) is None:
            return wait()
        waiting = started(wait)
        while True:
            if stop.is_set():
                self._give_up_at = self._give_up_at or time.monotonic() + PATIENCE.after_stop
                if time.monotonic() > self._give_up_at:
                    raise failures.StoppedError
            if futures.wait([waiting], _GLANCE_SECONDS).done:
                return waiting.result()

    def _sleep(self, seconds: float) -> None:
        self._lost += seconds
        self._unless_stopped(partial(time.sleep, seconds))


def _may_pass(outcome: _Outcome) -> bool:
    return isinstance(outcome, httpx.HTTPError) or outcome.status_code in (429, 502, 503, 504)


def _asked_wait(reply: object) -> float:
    """The seconds in `Retry-After`, or else in Codeberg's `RateLimit`."""
    if not isinstance(reply, httpx.Response):
        return 0
    if after := reply.headers.get("retry-after", "").strip():
        ahead = _header_time(reply, "retry-after") - _header_time(reply, "date")
        return float(after) if after.isdecimal() else max(0, ahead.total_seconds())
    reset = re.search(r"\b(?:t|reset)=(\d+)", reply.headers.get("ratelimit", ""))
    return float(reset[1]) if reset and reply.status_code == 429 else 0


def _header_time(response: httpx.Response, header: str) -> datetime:
    try:
        return parsedate_to_datetime(response.headers[header]).astimezone(UTC)
    except (KeyError, ValueError):
        return datetime.now(UTC)


def _certificates(url: str) -> ssl.SSLContext:
    if not url.startswith("https:"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Unused, and so spared loading any CA.
    if os.environ.get("SSL_CERT_FILE"):
        return ssl.create_default_context(cafile=os.environ["SSL_CERT_FILE"])
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
