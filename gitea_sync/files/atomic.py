"""Replace a file whole or not at all, and never over a save that we have not seen."""

import os
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path

from gitea_sync.errors import BugError, FileChangedError

_PREFIX, _SUFFIX = ".gitea-sync-", ".tmp"
_LEFTOVER_SECONDS = 600


def replace(path: Path, expected: bytes, data: bytes) -> None:
    """Raises `FileChangedError`, with the file as its writer left it, if it is not `expected`."""
    path = path.resolve()
    with _explained(path), _temporary(path.parent, data) as temporary:
        if not _is_at_rest(path, expected):
            raise FileChangedError
        _copy_permissions(path, temporary)
        # A save can still land between that check and the rename. So the two files change
        # places, and the displaced one is there to be checked again, and put back.
        if not _swap(temporary, path):
            os.replace(temporary, path)
        elif not _is_at_rest(temporary, expected):
            _swap(temporary, path)
            if not _is_at_rest(temporary, data):
                kept = temporary.rename(path.with_name(f"{path.name}.{time.time_ns()}.saved"))
                raise BugError(f"the file was saved twice at once; one version is in {kept.name}")
            raise FileChangedError


def create(path: Path, data: bytes) -> None:
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _temporary(path.parent, data) as temporary:
            try:
                os.link(temporary, path)
            except OSError:  # It exists, or the file system has no hard links.
                if os.path.lexists(path):
                    raise BugError(f"another file is already named {path.name}") from None
                os.replace(temporary, path)


def probe(path: Path, size: int) -> None:
    """Raises unless a file of this size can be put in place of `path`."""
    with _explained(path), _temporary(path.resolve().parent, bytes(size), durable=False):
        pass


def digest_of(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
    return ""


def sweep(folder: Path) -> None:
    """Remove what a killed run left half written."""
    for path in folder.rglob(f"{_PREFIX}*{_SUFFIX}"):
        with suppress(OSError):
            if time.time() - path.stat().st_ctime > _LEFTOVER_SECONDS:
                path.unlink()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BugError(
            f"cannot write {path.name}: {error.strerror}; free some space, or make its folder "
            "writable"
        ) from None


@contextmanager
def _temporary(folder: Path, data: bytes, *, durable: bool = True) -> Iterator[Path]:
    path = folder / f"{_PREFIX}{os.urandom(6).hex()}{_SUFFIX}"
    try:
        with path.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield path
    finally:
        with suppress(OSError):
            path.unlink()


def _copy_permissions(source: Path, target: Path) -> None:
    status = source.stat()
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(target, status.st_uid, status.st_gid)
    target.chmod(stat.S_IMODE(status.st_mode))


def _is_at_rest(path: Path, expected: bytes) -> bool:
    """Whether the file has these bytes, and no program has it open for writing."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        if _is_lease_refused(file.fileno()):
            # Network file systems refuse every lease, even on a file that nobody else has seen.
            with _temporary(path.parent, b"", durable=False) as new, new.open("rb") as unseen:
                if not _is_lease_refused(unseen.fileno()):
                    return False
        return file.read() == expected
    return False


def _is_lease_refused(descriptor: int) -> bool:
    """Linux refuses a read lease while any process has the file open for writing."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        # A lease that is broken while held sends a signal: make it one that is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)  # Else it is not our file, or has no leases.
    return False


def _swap(temporary: Path, path: Path) -> bool:
    """Exchange two files, so that `path` is never missing. False where the system cannot."""
    if _swap_in_one_step(bytes(temporary), bytes(path)):
        return True
    # A second name keeps the old file, and so shows a save that was written into it meanwhile.
    kept = temporary.with_suffix(f".old{_SUFFIX}")
    try:
        os.link(path, kept)
        os.replace(temporary, path)
    except OSError:
        kept.unlink(missing_ok=True)
        return False
    os.replace(kept, temporary)
    return True


def _swap_in_one_step(one: bytes, other: bytes) -> bool:
    if sys.platform not in ("linux", "darwin"):
        return False
    import ctypes

    libc, at_cwd, exchange = ctypes.CDLL(None), -100, 2
    if hasattr(libc, "renamex_np"):  # macOS
        return not libc.renamex_np(one, other, exchange)
    return hasattr(libc, "renameat2") and not libc.renameat2(at_cwd, one, at_cwd, other, exchange)
