"""Turn a refused or failed request into one line with the cause and the remedy."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from gitea_sync.errors import BugError, RequestError, ServerError, SyncError, UncertainWriteError
from gitea_sync.gitea import proxies
from gitea_sync.redaction import redact
from gitea_sync.settings.credentials import SCOPES, token_page

_DROPPED = ssl.SSLEOFError | ssl.SSLZeroReturnError | ssl.SSLSyscallError


class StoppedError(BugError):
    """A run that was told to stop has given up a read, or the pause before a retry."""

    def __init__(self) -> None:
        super().__init__("the run was interrupted; the next run takes it up")


class WouldWriteError(Exception):
    """A rehearsal has come to its first write."""


def refusal(response: httpx.Response, url: str) -> SyncError:
    status, message = response.status_code, _answered(response)
    if status == 401:
        return ServerError(
            f"{url} does not accept the token, which may have expired; make a new one at "
            f"{token_page(url)}, and pass it to `gitea-sync init --token-file`"
        )
    if status == 403 and "scope" in response.text and "[read:organization]" not in message:
        return ServerError(f"{message}; make a token with {SCOPES} at {token_page(url)}")
    if status == 404 and "json" not in response.headers.get("content-type", ""):
        return not_the_api(url)
    if status == 407:
        return unreachable(httpx.ProxyError("407 from the proxy"), url)
    if response.is_redirect:
        target = httpx.URL(response.headers.get("location", "")).copy_with(query=None)
        return ServerError(
            f"{url} redirects to {target}; set `url` to the address of Gitea itself, with no "
            "sign-on page in between"
        )
    return RequestError(message, status)


def uncertain(response: httpx.Response) -> BugError:
    """Gitea gives only its administrators the reason for a 500."""
    remedy = "if this lasts, the server's log has the cause"
    return UncertainWriteError(f"{_answered(response)}; {remedy}")


def not_the_api(url: str) -> ServerError:
    return ServerError(
        f"{url} does not answer like Gitea's API; check `url`, and any proxy or sign-on page"
    )


def lasting_tls_fault(error: httpx.HTTPError) -> ssl.SSLError | None:
    """A handshake that was refused will be refused again. One that was only cut off may work."""
    cause: BaseException | None = error if isinstance(error, httpx.ConnectError) else None
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    return cause if isinstance(cause, ssl.SSLError) and not isinstance(cause, _DROPPED) else None


def unreachable(error: httpx.HTTPError, url: str) -> ServerError:
    cause, proxy = lasting_tls_fault(error), proxies.proxy_for(url)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ServerError(
            f"the certificate of {url} is not trusted ({cause.verify_message}); add its CA to "
            "the system's store, or set SSL_CERT_FILE"
        )
    if cause:
        return ServerError(f"no TLS connection to {url}; check whether it is http or https")
    reason = "it does not answer in time" if isinstance(error, httpx.TimeoutException) else error
    remedy = proxies.advice(proxy, url) if proxy else "check `url`, and that Gitea is up"
    return ServerError(redact(f"cannot reach {url}: {reason}; {remedy}"))


def _answered(response: httpx.Response) -> str:
    """Error bodies are not always JSON, and Forgejo's can quote the token."""
    request, message = response.request, ""
    with suppress(ValueError, LookupError, TypeError):
        message = " ".join(redact(str(response.json()["message"])).split())[:300]
    what = f"{request.method} {request.url.path.partition('/api/v1')[2]}"
    return f"Gitea answered {response.status_code} to {what}: {message or response.reason_phrase}"


@contextmanager
def absent_on(*statuses: int) -> Iterator[None]:
    """A refusal with one of these statuses only ends the block."""
    try:
        yield
    except RequestError as error:
        if error.status not in statuses:
            raise
