"""Times as they are stored and as they are shown."""

from datetime import UTC, datetime


def timestamp(time: datetime) -> str:
    """In UTC, so that times compare as text."""
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def moment(stamp: str) -> str:
    """A stored time, for people."""
    return f"{stamp[:10]} {stamp[11:16]} UTC"
