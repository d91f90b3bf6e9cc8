"""Servers that the tests cannot install, imitated in front of the real Gitea 1.25.

Each profile adds the differences that a server's source shows, and nothing else. A test that
passes through one says that we cope with those differences, not that the server was tested.
"""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import httpx

from dev.proxy import Imitation, Request, Send

_PAGED_BY_DEFAULT = re.compile(r"/(issues/comments|issues/\d+/timeline|labels|milestones)$")
_ISSUE = re.compile(r"/repos/[^/]+/[^/]+/issues(/\d+)?$")


def _route(request: Request) -> str:
    return request.path.partition("?")[0]


def _with_json(response: httpx.Response, data: Any, status: int | None = None) -> httpx.Response:
    return httpx.Response(status or response.status_code, headers=response.headers, json=data)


def _version(text: str, request: Request, send: Send) -> httpx.Response:
    response = send(request)
    is_version = _route(request) == "/api/v1/version" and response.is_success
    return _with_json(response, {"version": text}) if is_version else response


def _pages_by_default(request: Request, send: Send) -> httpx.Response:
    """`GetListOptions` in routers/api/v1/utils/page.go takes a missing `page` for the first."""
    url = httpx.URL(request.path)
    if request.method == "GET" and _PAGED_BY_DEFAULT.search(url.path) and "page" not in url.params:
        request = replace(request, path=str(url.copy_add_param("page", 1)))
    return send(request)


def _cuts_titles_by_bytes(request: Request, send: Send) -> httpx.Response:
    """Forgejo keeps 255 bytes of a title, where Gitea 1.25 keeps a width of 255."""
    if request.is_write and _ISSUE.search(_route(request)):
        title = request.json.get("title", "").encode()
        if len(title) > 255:
            values = request.json | {"title": title[:252].decode(errors="ignore") + "\u2026"}
            request = replace(request, body=json.dumps(values).encode())
    return send(request)


def _quotes_a_wrong_token(request: Request, send: Send) -> httpx.Response:
    response = send(request)
    if response.status_code == 401 and (token := request.authorization.partition(" ")[2]):
        return _with_json(response, {"message": f"access token does not exist [sha: {token}]"})
    return response


def _knows_a_missing_issue(request: Request, send: Send) -> httpx.Response:
    """Forgejo answers 404 for the comments and the timeline of a missing issue, not 500."""
    response = send(request)
    if response.status_code == 500 and (
        found := re.fullmatch(r"(.*/issues/\d+)/(comments|timeline)", _route(request))
    ):
        issue = send(Request("GET", found[1], b""))
        return issue if issue.status_code == 404 else response
    return response


class _ContentVersions:
    """Gitea 1.26 counts the edits of a body, and refuses an edit that names an older count.

    Teammates in the tests go round the proxy, so an edit is counted when it is first seen.
    """

    def __init__(self) -> None:
        self._seen: dict[int, tuple[str, int]] = {}
        self._lock = threading.Lock()

    def __call__(self, request: Request, send: Send) -> httpx.Response:
        if not _ISSUE.search(_route(request)):
            return send(request)
        if request.method == "PATCH" and "content_version" in request.json:
            now = send(Request("GET", request.path, b""))
            if now.is_success and self._of(now.json()) != request.json["content_version"]:
                return _with_json(now, {"message": "the issue is already changed"}, 409)
        response = send(request)
        if not (response.is_success and response.content):
            return response
        data = response.json()
        for issue in data if isinstance(data, list) else [data]:
            issue["content_version"] = self._of(issue)
        return _with_json(response, data)

    def _of(self, issue: Any) -> int:
        with self._lock:
            body, version = self._seen.get(issue["id"], (issue["body"], 0))
            version += int(body != issue["body"])
            self._seen[issue["id"]] = issue["body"], version
            return version


class _RateLimit:
    """Codeberg announces its limit in `RateLimit` headers, and refuses what goes beyond it.

    Its window holds 2,000 requests and lasts ten minutes. This one holds few, so that every
    kind of request meets its end, and it opens again at once, so that no test waits.
    """

    ALLOWED = 22

    def __init__(self) -> None:
        self._used = 0
        self._lock = threading.Lock()

    def __call__(self, request: Request, send: Send) -> httpx.Response:
        with self._lock:
            self._used = used = (self._used + 1) % (self.ALLOWED + 1)
        response = send(request) if used else httpx.Response(429, text="Too Many Requests")
        response.headers["RateLimit-Policy"] = f'"baseline";q={self.ALLOWED};w=600'
        response.headers["RateLimit"] = f'"baseline";r={used and self.ALLOWED - used};t=0'
        return response


def _together(*differences: Imitation) -> Imitation:
    """The first of them is the outermost."""

    def imitate(request: Request, send: Send) -> httpx.Response:
        for difference in reversed(differences):
            send = partial(_through, difference, send)
        return send(request)

    return imitate


def _through(difference: Imitation, send: Send, request: Request) -> httpx.Response:
    return difference(request, send)


def _forgejo() -> Imitation:
    return _together(
        partial(_version, "13.0.0+gitea-1.22.0"),
        _pages_by_default,
        _cuts_titles_by_bytes,
        _quotes_a_wrong_token,
        _knows_a_missing_issue,
    )


PROFILES: dict[str, Callable[[], Imitation]] = {
    "forgejo": _forgejo,
    "codeberg": lambda: _together(_RateLimit(), _forgejo()),
    "gitea-1.26": lambda: _together(partial(_version, "1.26.0"), _ContentVersions()),
    # Forks of Gitea's later development branch page by default, as Forgejo does.
    "gitea-next": lambda: _together(
        partial(_version, "1.27.0+dev"), _pages_by_default, _ContentVersions()
    ),
}
