"""The routes of one repository: itself, its issues, their comments and timelines, and its trees."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from gitea_sync.core.issue import Comment, Issue, Label, Repository
from gitea_sync.errors import IssueChangedError, RequestError, ServerError
from gitea_sync.gitea import shapes
from gitea_sync.gitea.client import Client, Query
from gitea_sync.gitea.failures import absent_on, not_the_api
from gitea_sync.gitea.paging import PAGE_SIZE, incomplete, pages

_T = TypeVar("_T")
_Shape = Callable[[Any], _T]
_ALL_ISSUES = {"state": "all", "type": "issues"}
_NO_SUCH_ID = 2**62


class Api:
    def __init__(self, client: Client, repo: str) -> None:
        self.client, self.repo, self.path = client, repo, f"/repos/{repo}"
        self._administers = False
        self._no_issues = (
            f"the issues of {repo} cannot be listed; give the token's user, or that user's team, "
            "access to Issues"
        )
        self._seen: dict[int, tuple[int, int]] = {}
        """For each issue that was read alone: what people had set, and which request said so."""

    def version(self) -> str:
        return self.shaped(lambda data: str(data["version"]), self.client.get("/version").data)

    def repository(self) -> tuple[Repository, datetime]:
        """The repository, under its present name, and the server's time."""
        self.client.json_hook = None
        with _hidden(
            f"the repository {self.repo} is missing on {self.client.url}, or not visible to this "
            "token; check `repo`, and the access of the token's user"
        ):
            data, _, now = self.client.reply(self._look_up(self.repo))
        repository = self.shaped(shapes.repository, data)
        if data.get("external_tracker"):
            raise ServerError(
                f"{self.repo} uses an external issue tracker; choose the built-in one in the "
                "repository's settings, or set `repo` to one that has it"
            )
        self.client.json_hook = self.shaped(shapes.rebasing, data)
        self._administers = repository.writable and all(data["permissions"].values())
        return repository, now

    def visibility(self, repo: str) -> str | None:
        """For another repository on this server. None if it is hidden, or is not there at all."""
        if (response := self._look_up(repo)).status_code in (403, 404):
            return None
        return self.shaped(shapes.repository, self.client.reply(response).data).visibility

    def has_commit(self, repo: str, commit: str) -> bool:
        return self.client.send("GET", f"/repos/{repo}/git/commits/{commit}").is_success

    def may_write_issues(self) -> bool:
        """Without that right, Gitea creates issues all the same, and drops their labels.

        A repository's `permissions` describe its code, and no route tells about its issues.
        So a label that cannot exist is taken off an issue: Gitea checks the right first, and
        changes nothing either way. While there is no issue, a milestone has to stand in, which
        those who may write pull requests can delete too.
        """
        if self._administers:
            return True
        newest, _ = self.newest()
        route = f"issues/{newest[0].number}/labels" if newest else "milestones"
        try:
            self.client.write("DELETE", f"{self.path}/{route}/{_NO_SUCH_ID}", repeatable=True)
        except RequestError as error:
            if error.status >= 500:
                raise
            return error.status != 403
        return True

    def require_write_scope(self) -> None:
        """Raises if the token lacks `write:issue`, which Gitea checks before it misses issue 0."""
        with suppress(RequestError):
            self.client.write("PATCH", f"{self.path}/issues/0", {}, repeatable=True)

    def own_login(self) -> str | None:
        """Whose token it is. Without the read:user scope, only that user's own issues tell."""

        def own(relation: str, shape: _Shape[_T], limit: int) -> list[_T]:
            query = {relation: "true", "state": "all", "limit": str(limit)}
            return self.each(shape, self.client.get("/repos/issues/search", query).data)

        if logins := own("created", lambda issue: shapes.login(issue["user"]), 1):
            return logins[0]
        if (answer := self.client.send("GET", "/user")).status_code != 403:
            return self.shaped(shapes.login, self.client.reply(answer).data)
        assigned = own("assigned", lambda issue: {*shapes.issue(issue).assignees}, PAGE_SIZE)
        common = set.intersection(*assigned) if assigned else set()
        return common.pop() if len(common) == 1 else None

    def issues(self, since: str | None = None) -> Iterator[list[Issue]]:
        with _hidden(self._no_issues):
            for page in pages(self.client, f"{self.path}/issues", _ALL_ISSUES | _since(since)):
                yield self.each(shapes.issue, page)

    def newest(self) -> tuple[list[Issue], int | None]:
        """The newest issue, if there is one, and how many there are."""
        with _hidden(self._no_issues):
            reply = self.client.get(f"{self.path}/issues", {**_ALL_ISSUES, "limit": 1})
        return self.each(shapes.issue, reply.data), reply.total

    def issue(self, number: int) -> Issue | None:
        data = self.optional(f"{self.path}/issues/{number}", 404)
        return None if data is None else self._noted(data, number)

    def create_issue(self, values: Mapping[str, object]) -> Issue:
        return self.create(self._noted, "issues", values)

    def edit_issue(self, number: int, values: Mapping[str, object]) -> Issue:
        """Raises `IssueChangedError` rather than write over what the caller has not seen."""
        path, check = f"{self.path}/issues/{number}", partial(self._require_as_seen, number)
        repeatable = "body" not in values
        data = self.client.write("PATCH", path, values, repeatable=repeatable, check=check)
        return self._noted(data, number)

    def add_labels(self, number: int, ids: Sequence[int]) -> tuple[Label, ...]:
        """This overwrites too, since a label may push out another of its scope."""
        path, check = f"{self.path}/issues/{number}/labels", partial(self._require_as_seen, number)
        data = self.client.write("POST", path, {"labels": ids}, repeatable=True, check=check)
        return self.shaped(shapes.labels, data)

    def remove_label(self, number: int, label_id: int) -> None:
        path = f"{self.path}/issues/{number}/labels/{label_id}"
        self.client.write("DELETE", path, repeatable=True)

    def blockers(self, number: int) -> tuple[int, ...] | None:
        """The issues of this repository that block it. None if it or its dependencies are gone."""
        path = f"{self.path}/issues/{number}/dependencies"
        with absent_on(404):
            numbers = self.listing(partial(shapes.blocker, self.repo), path, counted=False)
            return tuple(sorted(filter(None, numbers)))
        return None

    def set_blocker(self, number: int, blocker: int, *, blocks: bool) -> None:
        """Gitea answers 500 if it is so already, so this is never repeated without a new look."""
        path, (owner, name) = f"{self.path}/issues/{number}/dependencies", self.repo.split("/")
        values = {"owner": owner, "repo": name, "index": blocker}
        self.client.write("POST" if blocks else "DELETE", path, values, repeatable=False)

    def comments(self, since: str | None = None) -> list[Comment]:
        return self.listing(shapes.comment, f"{self.path}/issues/comments", _since(since))

    def comments_on(self, number: int) -> list[Comment]:
        return self._under_issue(shapes.comment, number, "comments")

    def timeline(self, shape: _Shape[_T], number: int, since: str = "") -> list[_T]:
        """This route's total counts only its own page, so it cannot tell the end."""
        return self._under_issue(shape, number, "timeline", _since(since), counted=False)

    def former_titles(self, number: int) -> list[str]:
        events = self.timeline(lambda event: (event["type"], event.get("old_title")), number)
        return [str(title) for kind, title in events if kind == "change_title"]

    def tree(self, revision: str, *, recursive: bool = False) -> dict[str, str]:
        """The paths in a git tree on the server, with their object ids."""
        entries: list[tuple[str, str]] = []
        for page in count(1):
            path = f"{self.path}/git/trees/{quote(revision, safe='')}"
            try:
                data = self.client.get(path, {"page": page, "recursive": int(recursive)}).data
            except RequestError as error:
                if error.status < 500 and not entries:
                    raise
                break  # It must not pass for a tree that is hidden from this token.
            # From here on it is asked for by its id, since a branch may move between two pages.
            revision, total, found = self.shaped(shapes.tree, data)
            if total and {*found} <= {*entries}:
                break
            if len(entries := entries + found) >= total:
                return dict(entries)
        raise incomplete(path)

    def optional(self, path: str, *absent: int) -> Any:
        """The reply's JSON, or None if its status is one of `absent`."""
        with absent_on(*absent):
            return self.client.get(path).data
        return None

    def create(self, shape: _Shape[_T], route: str, values: object) -> _T:
        """It is never sent twice, since Gitea would make two."""
        data = self.client.write("POST", f"{self.path}/{route}", values, repeatable=False)
        return self.shaped(shape, data)

    def listing(
        self, shape: _Shape[_T], path: str, query: Query | None = None, **how: Any
    ) -> list[_T]:
        """A whole listing, or an error. `how` has the options of `pages`."""
        walk = pages(self.client, path, query or {}, **how)
        key = how.get("key", "id")
        return self.each(shape, {item[key]: item for page in walk for item in page}.values())

    def each(self, shape: _Shape[_T], data: Any) -> list[_T]:
        return self.shaped(lambda items: [shape(item) for item in items or []], data)

    def shaped(self, shape: _Shape[_T], data: Any) -> _T:
        """JSON of another shape is not from Gitea."""
        try:
            return shape(data)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise not_the_api(self.client.url) from None

    def _look_up(self, repo: str) -> httpx.Response:
        """The redirect of a renamed repository is followed, but only on this server."""
        response = self.client.send("GET", f"/repos/{repo}")
        location = response.headers.get("location", "") if response.is_redirect else ""
        moved = re.search(r"/api/v1(/repos/[\w.-]+/[\w.-]+)/?$", location)
        return self.client.send("GET", moved[1]) if moved else response

    def _under_issue(
        self, shape: _Shape[_T], number: int, route: str, query: Query | None = None, **how: bool
    ) -> list[_T]:
        """It is empty if the issue is missing, for which Gitea answers 500, and Forgejo 404."""
        try:
            return self.listing(shape, f"{self.path}/issues/{number}/{route}", query, **how)
        except RequestError as error:
            if error.status in (404, 500) and self.issue(number) is None:
                return []
            raise

    def _noted(self, data: Any, number: int | None = None) -> Issue:
        issue = self.shaped(shapes.issue, data)
        if number not in (None, issue.number):
            raise not_the_api(self.client.url)
        sidebar = issue.labels, issue.assignees, issue.milestone, issue.due[:10]
        edits = hash((issue.title, issue.body, issue.closed, sidebar))
        self._seen[issue.number] = edits, self.client.requests
        return issue

    def _require_as_seen(self, number: int) -> None:
        """Any request may meet a long pause, so none may stand between a read and its write."""
        if number in self._seen:
            edits, request = self._seen[number]
            if request != self.client.requests and (
                self.issue(number) is None or self._seen[number][0] != edits
            ):
                raise IssueChangedError


@contextmanager
def _hidden(message: str) -> Iterator[None]:
    """What is missing or hidden here ends the run."""
    with absent_on(403, 404):
        yield
        return
    raise ServerError(message)


def _since(time: str | None) -> dict[str, str]:
    return {"since": time} if time else {}
