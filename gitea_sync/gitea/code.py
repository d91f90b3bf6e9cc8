"""Pull requests, of which git knows nothing, and commits that a clone may not have fetched."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from gitea_sync.gitea.api import Api
from gitea_sync.gitea.failures import absent_on
from gitea_sync.gitea.paging import pages
from gitea_sync.redaction import redact

_HIDDEN = (403, 404, 409)
"""The code may be hidden from this token or not pushed, and pull requests turned off."""
_NO_DETAILS = {"stat": "false", "files": "false", "verification": "false"}


class Commit(NamedTuple):
    hash: str
    message: str
    written: datetime
    committed: datetime


class Pull(NamedTuple):
    number: int
    commit: str
    """What its merge made, or "" if it was not merged."""
    text: str
    updated: datetime


def merged_since(api: Api, since: datetime) -> Iterator[Pull]:
    """The listing is by the latest change, so it is read only as far back as need be."""
    query = {"state": "closed", "sort": "recentupdate"}
    with absent_on(*_HIDDEN):
        for page in pages(api.client, f"{api.path}/pulls", query, counted=False):
            for pull in (api.shaped(_pull, item) for item in page):
                if pull.updated < since:
                    return
                if pull.commit:
                    yield pull


def commits_of(api: Api, pull: Pull) -> list[Commit]:
    """A squash leaves them nowhere else."""
    return api.listing(_commit, f"{api.path}/pulls/{pull.number}/commits", _NO_DETAILS, key="sha")


def merge_of(api: Api, number: int) -> Commit | None:
    data = api.optional(f"{api.path}/pulls/{number}", *_HIDDEN)
    return commit(api, merge) if data and (merge := api.shaped(_pull, data).commit) else None


def commit(api: Api, revision: str, *, unless_on: str = "") -> Commit | None:
    with absent_on(*_HIDDEN):
        query = {**_NO_DETAILS, "sha": revision, "not": unless_on, "limit": "1"}
        for item in api.client.get(f"{api.path}/commits", query).data or ():
            return api.shaped(_commit, item)
    return None


def _commit(data: Any) -> Commit:
    details = data["commit"]
    times = (datetime.fromisoformat(details[who]["date"]) for who in ("author", "committer"))
    return Commit(data["sha"], redact(details["message"]), *times)


def _pull(data: Any) -> Pull:
    merge = (data["merged"] and data["merge_commit_sha"]) or ""
    text = redact(f"{data['title']}\n\n{data['body'] or ''}")
    return Pull(int(data["number"]), merge, text, datetime.fromisoformat(data["updated_at"]))
