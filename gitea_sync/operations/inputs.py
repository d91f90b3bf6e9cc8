"""What operations are given: settings to load, a way to an editor, and what `--since` takes."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from gitea_sync.core.times import span_in
from gitea_sync.errors import UsageError

if TYPE_CHECKING:
    from gitea_sync.settings.declared import Settings

EditText = Callable[[str, str, Callable[[str], None]], None]
"""Given a file name and its text, lets a person edit it, and hands the result to a reader."""
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Sources:
    """The arguments of `load_settings`, for an operation that has work to do even if they fail."""

    cwd: Path
    url: str | None = None
    repo: str | None = None
    dir: Path | None = None
    config: Path | None = None
    token_file: Path | None = None

    def settings(self) -> "Settings":
        from gitea_sync.settings.loading import load_settings  # `--help` is spared SQLite.

        return load_settings(**vars(self))


def required(editor: EditText | None) -> EditText:
    if editor is None:
        raise UsageError("there is no terminal for an editor; run this in one, or set EDITOR")
    return editor


def start_of(since: str) -> datetime:
    """Days and dates are the user's own, unless a zone is given."""
    word, now = since.strip().lower(), datetime.now(UTC)
    try:
        if (span := span_in(word)) is not None:
            start = now - span
        elif word in ("today", "yesterday"):
            day = now.astimezone().date() - timedelta(days=word == "yesterday")
            start = datetime.combine(day, time())
        else:
            start = datetime.fromisoformat(word.upper())
        return max(start.astimezone(UTC), _EARLIEST)
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"--since takes a span like 3h, yesterday, or a date like 2026-03-14; not `{since}`"
        ) from None
