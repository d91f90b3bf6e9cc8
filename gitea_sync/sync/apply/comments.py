"""Keep the read-only copies of comments current."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gitea_sync.core.record import digest
from gitea_sync.errors import BugError, FileMovedError, SyncError
from gitea_sync.files import atomic, comments
from gitea_sync.files.folder import COMMENTS, Folder
from gitea_sync.report import Report
from gitea_sync.sync.context import Run


def write_copies(run: Run, bugs: Mapping[int, str], report: Report) -> list[Path]:
    """Bring the copies for these issues and ids up to date; returns the paths that changed.

    A copy that cannot be written becomes the report's error, and the others go on.
    """
    store, folder = run.connection.store, run.project.folder
    counts, made_from = store.comments.counts(), store.notes.copies(folder.path)

    def fingerprint(present: dict[str, tuple[int, int]]) -> str:
        linked = [(number, bugs.get(number)) for number in counts]
        return digest(repr((store.comments.version.get(), len(bugs), linked, present)))

    present = _present(folder.path)
    if not (counts or present) or made_from.get() == fingerprint(present):
        return []
    by_issue = store.comments.by_issue()
    changed, failures = [], []
    for number, bug_id in bugs.items():
        name = comments.copy_name(bug_id)
        if number in by_issue or name in present:
            new = comments.copy_of(bug_id, by_issue[number]) if number in by_issue else None
            try:
                changed += [folder.path / name] if _write(folder, name, new, report) else []
            except FileMovedError:
                continue  # It has a new time, so the next run looks at it again.
            except BugError as error:
                failures.append(f"{folder.shown(name)}: {error}")
    if failures:
        more = f" (and {len(failures) - 1} more copies)" if failures[1:] else ""
        report.error = SyncError(failures[0] + more)
    else:
        made_from.set(fingerprint(_present(folder.path)))
    return changed


def _write(folder: Folder, name: str, new: bytes | None, report: Report) -> bool:
    path = folder.path / name
    try:
        if path.is_symlink() or path.parent.is_symlink():
            report.warn(f"{folder.shown(name)} is a link, and is left alone")
            return False
        old = path.read_bytes() if path.exists() else None
        if old is not None and not comments.is_copy(old):
            report.warn(f"{folder.shown(name)} is not a copy of comments; move it to get one")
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
        raise BugError(f"cannot update it: {error.strerror}; check its permissions") from None
    return True


def _present(folder: Path) -> dict[str, tuple[int, int]]:
    with suppress(OSError), os.scandir(folder / COMMENTS) as entries:
        stats = ((f"{COMMENTS}/{e.name}", e.stat(follow_symlinks=False)) for e in entries)
        return dict(sorted((name, (stat.st_size, stat.st_mtime_ns)) for name, stat in stats))
    return {}
