"""Gitea's JSON to our data. An answer of another shape is no answer from Gitea."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from gitea_sync.core.issue import Attachment, Comment, Issue, Label, Milestone, Repository
from gitea_sync.core.times import timestamp


def repository(data: Any) -> Repository:
    owner, tracker = data.get("owner") or {}, data.get("internal_tracker") or {}
    return Repository(
        id=int(data["id"]),
        name=data["full_name"],
        # `html_url` may follow the address that the request came by. `url` is under ROOT_URL.
        url=data["url"].replace("/api/v1/repos/", "/", 1),
        archived=data["archived"],
        has_issues=data["has_issues"],
        writable=bool((data.get("permissions") or {}).get("push")),
        empty=data["empty"],
        default_branch=data["default_branch"],
        # The time is in whole seconds, and the size tells most pushes within one second apart.
        pushed=f"{data.get('updated_at')} {data.get('size')}",
        has_dependencies=tracker.get("enable_issue_dependencies", True),
        zone=(data.get("updated_at") or "")[len("2026-01-01T00:00:00") :] or "Z",
        visibility="private" if data.get("private") else owner.get("visibility") or "public",
        ssh_url=data.get("ssh_url") or "",
    )


def rebasing(data: Any) -> Callable[[Any], Any] | None:
    """Given the repository, a JSON hook that makes web addresses the same on every machine."""
    asked, own = (url.rsplit("/", 2)[0] for url in (data["html_url"], repository(data).url))

    def rebased(item: Any) -> Any:
        for key in item.keys() & {"html_url", "issue_url", "browser_download_url"}:
            item[key] = item[key].replace(f"{asked}/", f"{own}/", 1)
        return item

    return rebased if asked != own else None


def issue(data: Any) -> Issue:
    closed = data["state"] == "closed"
    return Issue(
        number=int(data["number"]),
        title=data["title"],
        body=data["body"] or "",
        closed=closed,
        labels=labels(data["labels"] or []),
        assignees=tuple(sorted(map(login, data["assignees"] or []))),
        milestone=milestone(data["milestone"]) if data["milestone"] else None,
        author=_author(data),
        created_at=utc(data["created_at"]),
        updated_at=utc(data["updated_at"]),
        closed_at=utc(data["closed_at"] or data["updated_at"]) if closed else "",
        comments=data["comments"],
        is_pull_request=data.get("pull_request") is not None,
        content_version=data.get("content_version"),
        attachments=_attachments(data),
        due=data.get("due_date") or "",
    )


def blocker(repo: str, data: Any) -> int | None:
    """Its number, if it is an issue of `repo`. One that the token may not see has neither."""
    is_here = (data.get("repository") or {}).get("full_name", "").lower() == repo.lower()
    return int(data["number"]) if is_here and data.get("pull_request") is None else None


def label(data: Any) -> Label:
    return Label(int(data["id"]), data["name"], bool(data.get("exclusive")))


def labels(data: Any) -> tuple[Label, ...]:
    return tuple(sorted(map(label, data), key=lambda found: found.id))


def milestone(data: Any) -> Milestone:
    return Milestone(int(data["id"]), data["title"])


def login(data: Any) -> str:
    return str(data["login"]) if data else "Ghost"


def comment(data: Any) -> Comment:
    """A pull request's comment has no `issue_url`, and gets the number 0."""
    return Comment(
        id=int(data["id"]),
        issue=int(data["issue_url"].rpartition("/")[2] or 0),
        author=_author(data),
        body=data["body"],
        created_at=utc(data["created_at"]),
        updated_at=utc(data["updated_at"]),
        url=data["html_url"],
        attachments=_attachments(data),
    )


def attachment(data: Any) -> Attachment:
    return Attachment(
        id=int(data["id"]),
        name=str(data["name"]),
        size=int(data["size"]),
        uuid=str(data["uuid"]),
        url=str(data["browser_download_url"]),
        created_at=utc(data["created_at"]),
    )


def attachment_limits(data: Any) -> tuple[bool, int, tuple[str, ...]]:
    """Whether they are on, their size in MB, and the endings or media types that are taken."""
    types = data["allowed_types"].lower().replace("|", ",").split(",")
    return bool(data["enabled"]), int(data["max_size"]), tuple(map(str.strip, types))


def tree(data: Any) -> tuple[str, int, list[tuple[str, str]]]:
    """Its id, its size, and one page of its paths with their ids."""
    entries = [(entry["path"], entry["sha"]) for entry in data["tree"] or []]
    return data["sha"], int(data["total_count"]), entries


def _author(data: Any) -> str:
    """What was migrated from another forge belongs to whoever migrated it, who did not write it."""
    return str(data.get("original_author") or login(data["user"]))


def _attachments(data: Any) -> tuple[Attachment, ...]:
    return tuple(sorted(map(attachment, data.get("assets") or []), key=lambda found: found.id))


def utc(moment: str) -> str:
    return moment if moment.endswith("Z") else timestamp(datetime.fromisoformat(moment))
