"""The routes of one repository that gitea-sync uses."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import quote

from gitea_sync.core.issue import Comment, Issue, Label, Milestone, Repository
from gitea_sync.errors import RequestError, ServerError
from gitea_sync.gitea import shapes
from gitea_sync.gitea.client import Client
from gitea_sync.gitea.failures import not_the_api
from gitea_sync.gitea.paging import pages

_T = TypeVar("_T")
_ALL_ISSUES = {"state": "all", "type": "issues"}


class Api:
    def __init__(self, client: Client, repo: str) -> None:
        self.client, self.repo = client, repo

    @property
    def _path(self) -> str:
        return f"/repos/{self.repo}"

    def version(self) -> str:
        return self._shaped(lambda data: str(data["version"]), self.client.get("/version").data)

    def repository(self) -> tuple[Repository, datetime]:
        """The repository and the server's time. A rename is followed, and changes `repo`."""
        response = self.client.send("GET", self._path)
        location = response.headers.get("location", "") if response.is_redirect else ""
        moved = re.search(r"/api/v1/repos/([\w.-]+/[\w.-]+)/?$", location)
        if moved and moved[1].lower() != self.repo.lower():
            self.repo = moved[1]
            response = self.client.send("GET", self._path)
        try:
            reply = self.client.reply(response)
        except RequestError as error:
            if error.status not in (403, 404):
                raise ServerError(f"{error}; the next run tries again") from None
            raise ServerError(
                f"the repository {self.repo} is missing on {self.client.url}, or not visible to "
                "this token; check `repo`, and the access of the token's user"
            ) from None
        return self._shaped(shapes.repository, reply.data), reply.date

    def require_write_scope(self) -> None:
        """Gitea checks the scope before it looks for the issue, and there is no issue 0."""
        with suppress(RequestError):
            self.client.write("PATCH", f"{self._path}/issues/0", {}, repeatable=True)

    def issues(self, since: str | None = None) -> Iterator[list[Issue]]:
        query = {**_ALL_ISSUES, **({"since": since} if since else {})}
        for page in pages(self.client, f"{self._path}/issues", query):
            yield self._each(shapes.issue, page)

    def newest(self) -> tuple[list[Issue], int | None]:
        """The newest issue, if there is one, and how many there are."""
        reply = self.client.get(f"{self._path}/issues", {**_ALL_ISSUES, "limit": 1})
        return self._each(shapes.issue, reply.data), reply.total

    def issue(self, number: int) -> Issue | None:
        data = self._optional(f"{self._path}/issues/{number}", 404)
        return None if data is None else self._issue(data, number)

    def create_issue(self, values: Mapping[str, object]) -> Issue:
        data = self.client.write("POST", f"{self._path}/issues", values, repeatable=False)
        return self._shaped(shapes.issue, data)

    def edit_issue(self, number: int, values: Mapping[str, object]) -> Issue:
        """A body is never resent blindly: someone may have edited the issue in between."""
        path, repeatable = f"{self._path}/issues/{number}", "body" not in values
        return self._issue(self.client.write("PATCH", path, values, repeatable=repeatable), number)

    def add_labels(self, number: int, ids: Sequence[int]) -> tuple[Label, ...]:
        path = f"{self._path}/issues/{number}/labels"
        data = self.client.write("POST", path, {"labels": ids}, repeatable=True)
        return self._shaped(shapes.labels, data)

    def remove_label(self, number: int, label_id: int) -> None:
        path = f"{self._path}/issues/{number}/labels/{label_id}"
        self.client.write("DELETE", path, repeatable=True)

    def labels(self) -> list[Label]:
        return self._all(shapes.label, f"{self._path}/labels")

    def organisation_labels(self) -> list[Label] | None:
        """None where the owner is an organisation whose labels this token cannot list."""
        if self.client.send("GET", f"{self._path}/teams").status_code == 405:
            return []  # The owner is a user.
        path = f"/orgs/{self.repo.partition('/')[0]}/labels"
        # Without the read:organization scope, a public organisation still answers a stranger.
        for anonymous in (False, True):
            try:
                return self._all(shapes.label, path, anonymous=anonymous)
            except RequestError as error:
                if error.status not in (403, 404):
                    raise
        return None

    def create_label(self, name: str, colour: str, *, exclusive: bool) -> Label:
        values = {"name": name, "color": colour, "exclusive": exclusive}
        data = self.client.write("POST", f"{self._path}/labels", values, repeatable=False)
        return self._shaped(shapes.label, data)

    def milestones(self) -> list[Milestone]:
        return self._all(shapes.milestone, f"{self._path}/milestones", {"state": "all"})

    def create_milestone(self, title: str) -> Milestone:
        path = f"{self._path}/milestones"
        data = self.client.write("POST", path, {"title": title}, repeatable=False)
        return self._shaped(shapes.milestone, data)

    def members(self) -> list[str]:
        return self._each(shapes.login, self.client.get(f"{self._path}/assignees").data)

    def can_write(self, login: str) -> bool:
        """Gitea answers this about the token's own user, and to an administrator about anyone."""
        data = self._optional(f"{self._path}/collaborators/{quote(login)}/permission", 403, 404)
        return isinstance(data, dict) and data.get("permission") in ("write", "admin", "owner")

    def comments(self) -> list[Comment]:
        return self._all(shapes.comment, f"{self._path}/issues/comments")

    def comments_at_once(self, since: str | None = None) -> list[Comment]:
        """Without `page`, this route has no limit."""
        reply = self.client.get(f"{self._path}/issues/comments", {"since": since} if since else {})
        return self._each(shapes.comment, reply.data)

    def comments_on(self, number: int) -> list[Comment]:
        return self._each(
            shapes.comment, self._optional(f"{self._path}/issues/{number}/comments", 404)
        )

    def closer(self, number: int) -> str | None:
        closes = [event for event in self._timeline(number) if event["type"] == "close"]
        return self._shaped(shapes.login, closes[-1]["user"]) if closes else None

    def former_titles(self, number: int) -> list[str]:
        events = self._timeline(number)
        return [str(event.get("old_title")) for event in events if event["type"] == "change_title"]

    def label_events(self, number: int) -> set[int]:
        """The labels in an issue's timeline. Deleting a label deletes its events."""
        return {event["label"]["id"] for event in self._timeline(number) if event.get("label")}

    def tree(self, revision: str, *, recursive: bool = False) -> dict[str, str]:
        """The paths in a git tree on the server, with their object ids."""
        entries: dict[str, str] = {}
        path, page = f"{self._path}/git/trees/{quote(revision, safe='')}", 1
        while True:
            data = self.client.get(path, {"page": page, "recursive": int(recursive)}).data
            found = self._shaped(lambda d: {e["path"]: e["sha"] for e in d["tree"] or []}, data)
            entries |= found
            if not found or len(entries) >= data.get("total_count", 0):
                return entries
            page += 1

    def _timeline(self, number: int) -> list[Any]:
        events = self._optional(f"{self._path}/issues/{number}/timeline", 404)
        return self._each(lambda event: {**event, "type": event["type"]}, events)

    def _optional(self, path: str, *absent: int) -> Any:
        try:
            return self.client.get(path).data
        except RequestError as error:
            if error.status in absent:
                return None
            raise

    def _issue(self, data: Any, number: int) -> Issue:
        issue = self._shaped(shapes.issue, data)
        if issue.number != number:
            raise not_the_api(self.client.url)
        return issue

    def _all(
        self,
        shape: Callable[[Any], _T],
        path: str,
        query: Mapping[str, str] | None = None,
        *,
        anonymous: bool = False,
    ) -> list[_T]:
        walk = pages(self.client, path, query or {}, anonymous=anonymous)
        return self._each(shape, list({i["id"]: i for page in walk for i in page}.values()))

    def _each(self, shape: Callable[[Any], _T], data: Any) -> list[_T]:
        return self._shaped(lambda items: [shape(item) for item in items or []], data)

    def _shaped(self, shape: Callable[[Any], _T], data: Any) -> _T:
        try:
            return shape(data)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise not_the_api(self.client.url) from None
