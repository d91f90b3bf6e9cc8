"""Follow the repository's comments, and keep their read-only copies current."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gitea_sync.core.issue import Comment
from gitea_sync.core.record import digest
from gitea_sync.core.times import timestamp
from gitea_sync.errors import BugError
from gitea_sync.files import atomic, comments
from gitea_sync.files.folder import COMMENTS
from gitea_sync.state.store import decoded
from gitea_sync.sync.mirror import OVERLAP
from gitea_sync.sync.workspace import Workspace

FEW = 100


def refresh(workspace: Workspace) -> None:
    """One request on an idle run.

    Only a whole listing shows a deletion. While comments are few, each run lists them all;
    beyond that, a deletion shows when its issue is next listed, within a day at the latest.
    """
    api, store, mirror = workspace.api, workspace.store, workspace.mirror
    since, total = store.get("comments", (None, None))
    counted = sum(summary.comments for summary in mirror.summaries.values())
    if since is None or mirror.listed_in_full:
        total = len(listed := api.comments())
        _replace(workspace, listed, "1")
    elif max(total, counted) <= FEW:
        total = len(listed := api.comments_at_once())
        _replace(workspace, listed, "1")
    else:
        listed = api.comments_at_once(since)
        _replace(workspace, listed, f"id IN ({', '.join(str(c.id) for c in listed)})")
        held = _counts(workspace)
        for number, summary in list(mirror.summaries.items()):
            if summary.comments != held.get(number, 0):
                _replace(workspace, listed := api.comments_on(number), f"issue = {number}")
                mirror.update([summary._replace(comments=len(listed))])
    store.set("comments", (timestamp(workspace.now - OVERLAP), total))


def write_copies(workspace: Workspace, bugs: Mapping[int, str]) -> list[Path]:
    """Bring the copies for these issues and ids up to date; returns the paths that changed."""
    store, folder = workspace.store, workspace.folder.path
    counts, key = _counts(workspace), f"copies in {folder}"

    def fingerprint(present: dict[str, tuple[int, int]]) -> str:
        linked = [(number, bugs.get(number)) for number in counts]
        return digest(repr((store.get("comments version"), len(bugs), linked, present)))

    present = _present(folder)
    if not (counts or present) or store.get(key) == fingerprint(present):
        return []
    by_issue: dict[int, list[Comment]] = {}
    for number, text in store.query("SELECT issue, comment FROM comments ORDER BY id"):
        by_issue.setdefault(number, []).append(Comment(*decoded(text)))
    changed = []
    for number, bug_id in bugs.items():
        name = comments.copy_name(bug_id)
        if number in by_issue or name in present:
            new = comments.copy_of(bug_id, by_issue[number]) if number in by_issue else None
            changed += [folder / name] if _write(workspace, name, new) else []
    store.set(key, fingerprint(_present(folder)))
    return changed


def _write(workspace: Workspace, name: str, new: bytes | None) -> bool:
    path = workspace.folder.path / name
    if path.is_symlink() or path.parent.is_symlink():
        workspace.warnings.append(f"{workspace.folder.shown(name)} is a link, and is left alone")
        return False
    try:
        old = path.read_bytes() if path.exists() else None
        if old is not None and not comments.is_copy(old):
            shown = workspace.folder.shown(name)
            workspace.warnings.append(f"{shown} is not a copy of comments; move it to get one")
            return False
        if (old and old.replace(b"\r\n", b"\n")) == new:
            return False
        if new is None:
            path.unlink()
        elif old is None:
            atomic.create(path, new)
        else:
            atomic.replace(path, old, new)
    except OSError as error:
        raise BugError(f"cannot update {path}: {error.strerror}; check its permissions") from None
    return True


def _replace(workspace: Workspace, listed: list[Comment], scope: str) -> None:
    """Make `listed` the comments that the SQL condition `scope` covers."""
    store = workspace.store
    rows = {(c.id, c.issue, json.dumps(list(vars(c).values()))) for c in listed if c.issue}
    if rows != set(store.query(f"SELECT * FROM comments WHERE {scope}")):
        with store.transaction():
            store.query(f"DELETE FROM comments WHERE {scope}")
            store.insert("comments", rows)
            store.set("comments version", store.get("comments version", 0) + 1)


def _counts(workspace: Workspace) -> dict[int, int]:
    return dict(workspace.store.query("SELECT issue, count(*) FROM comments GROUP BY issue"))


def _present(folder: Path) -> dict[str, tuple[int, int]]:
    with suppress(OSError), os.scandir(folder / COMMENTS) as entries:
        stats = ((f"{COMMENTS}/{e.name}", e.stat(follow_symlinks=False)) for e in entries)
        return dict(sorted((name, (stat.st_size, stat.st_mtime_ns)) for name, stat in stats))
    return {}
