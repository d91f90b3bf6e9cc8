"""What can go wrong. Each message names the cause and the remedy."""

from enum import IntEnum
from pathlib import Path


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    PERSON_NEEDED = 3
    LOCKED = 75
    INTERRUPTED = 130


class SyncError(Exception):
    """Ends the run, unless it is a `BugError`."""

    exit_code = Exit.FAILED


class UsageError(SyncError):
    exit_code = Exit.USAGE


class LockedError(SyncError):
    exit_code = Exit.LOCKED


class ServerError(SyncError):
    """Gitea cannot be used at all: its address, the token or the repository is wrong."""


class DamagedStateError(SyncError):
    """A file of the local state cannot be read, and must be rebuilt."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"the local state is damaged; `gitea-sync status` rebuilds {path.name}")
        self.path = path


class BugError(SyncError):
    """Stops one bug; the others go on."""


class RequestError(BugError):
    """Gitea refused one request."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class UncertainWriteError(BugError):
    """A write got no usable answer, so it may or may not have landed."""


class IssueChangedError(BugError):
    """Someone edited the issue between our read and our write."""

    def __init__(self) -> None:
        super().__init__("the issue was edited during the run; the next run takes it up")


class FileChangedError(BugError):
    """Someone saved the file between our read and our write."""

    def __init__(self) -> None:
        super().__init__("the file was saved during the run; the next run takes it up")


class InvalidFileError(BugError):
    """A bug file that is broken or ambiguous at `line`."""

    def __init__(self, line: int, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}; {remedy}")
        self.line = line


class FileTooLargeError(InvalidFileError):
    def __init__(self) -> None:
        super().__init__(1, "the bug is larger than 1 MB", "move long logs to another file")
