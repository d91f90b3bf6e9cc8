"""Turn a refused or failed request into one line with the cause and the remedy."""

import ssl

import httpx

from gitea_sync.credentials import SCOPES, token_page
from gitea_sync.errors import RequestError, ServerError, SyncError
from gitea_sync.redaction import redact


def refusal(response: httpx.Response, url: str) -> SyncError:
    status, message = response.status_code, server_message(response)
    if status == 401:
        return ServerError(f"{url} does not accept the token; make a new one at {token_page(url)}")
    if status == 403 and "scope" in message and "[read:organization]" not in message:
        return ServerError(
            f"the token lacks a scope ({message}); make one with {SCOPES} at {token_page(url)}"
        )
    if response.is_redirect:
        target = httpx.URL(response.headers.get("location", "")).copy_with(query=None)
        return ServerError(
            f"{url} redirects to {target}; set `url` to the address of Gitea itself, with no "
            "sign-on page in between"
        )
    request = response.request
    what = f"{request.method} {request.url.path.partition('/api/v1')[2]}"
    return RequestError(f"Gitea answered {status} to {what}: {message}", status)


def not_the_api(url: str) -> ServerError:
    return ServerError(
        f"{url} does not answer like Gitea's API; check `url`, and any proxy or sign-on page"
    )


def unreachable(error: BaseException, url: str) -> ServerError:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ServerError(
            f"the certificate of {url} is not trusted ({cause.verify_message}); add its CA to "
            "the system's store, or set SSL_CERT_FILE"
        )
    if cause:
        return ServerError(f"no TLS connection to {url}; check whether it is http or https")
    reason = "it does not answer in time" if isinstance(error, httpx.TimeoutException) else error
    return ServerError(redact(f"cannot reach {url}: {reason}; check `url`, and that Gitea is up"))


def server_message(response: httpx.Response) -> str:
    """Error bodies are not always JSON, and Forgejo's can quote the token."""
    try:
        message = str(response.json()["message"])
    except (ValueError, LookupError, TypeError):
        message = ""
    return " ".join(redact(message).split())[:300] or response.reason_phrase
