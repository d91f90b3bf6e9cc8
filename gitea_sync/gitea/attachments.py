"""Move attachments to and from Gitea without holding them in memory."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx

from gitea_sync.core.issue import Attachment
from gitea_sync.errors import BugError, UncertainWriteError
from gitea_sync.gitea import failures, shapes
from gitea_sync.gitea.api import Api

_REDIRECTS = 4


def objection(api: Api, path: Path) -> str | None:
    """Why the server would refuse this file. Where it does not say, the upload finds out."""
    if not (limits := api.optional("/settings/attachment", 403, 404)):
        return None
    enabled, megabytes, types = api.shaped(shapes.attachment_limits, limits)
    if not enabled:
        return "attachments are turned off on this server"
    if 0 < megabytes * 2**20 < path.stat().st_size:
        return f"the server takes at most {megabytes} MB; compress or split the file"
    # A media type such as `image/*` is judged by content, which is left to the server.
    if all(kind.startswith(".") for kind in types) and not path.name.lower().endswith(types):
        return f"the server takes only {', '.join(types)}; rename the file, or compress it"
    return None


def upload(api: Api, number: int, comment: int | None, path: Path) -> Attachment:
    """Raises `UncertainWriteError` where the file may have arrived. Gitea would keep two."""
    owner = f"comments/{comment}" if comment else number
    route, client = f"{api.path}/issues/{owner}/assets", api.client
    try:
        with path.open("rb") as file:
            params, files = {"name": path.name}, {"attachment": ("upload", file)}
            with client.stream("POST", route, params=params, files=files) as response:
                response.read()
    except httpx.HTTPError:
        raise UncertainWriteError("the upload got no answer; run the command again") from None
    if response.status_code >= 500:
        raise failures.uncertain(response)
    if response.status_code == 413:
        raise BugError("it is too large for the server or its proxy; compress or split it")
    return api.shaped(shapes.attachment, client.reply(response).data)


def content(api: Api, attachment: Attachment) -> Iterator[bytes]:
    """The file in pieces. It raises `BugError` unless they add up to the size that Gitea lists.

    The address is built from the configured server, and only that server is given the token.
    Object storage is reached by a redirect to a signed address, which needs none.
    """
    client, received = api.client, 0
    url = home = httpx.URL(f"{client.url}/attachments/{quote(attachment.uuid, safe='')}")
    try:
        for _ in range(_REDIRECTS):
            with client.stream("GET", str(url), elsewhere=url is not home) as response:
                if response.has_redirect_location:
                    url = url.join(response.headers["location"])
                    continue
                if not response.is_success:
                    raise BugError(f"the server answered {response.status_code} for it")
                for piece in response.iter_bytes():
                    if (received := received + len(piece)) > attachment.size:
                        break
                    yield piece
                if received != attachment.size:
                    raise BugError("what the server sent is not of the size that Gitea lists")
                return
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.HTTPError) and failures.lasting_tls_fault(error):
            raise BugError(str(failures.unreachable(error, f"https://{url.host}"))) from None
        raise BugError("the download broke off; run the command again") from None
    raise BugError("its address keeps redirecting; open it in a browser")
