"""Earlier versions of bug files, from the commits behind HEAD, with two processes for all."""

import subprocess
import threading
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from gitea_sync.errors import InvalidFileError
from gitea_sync.files import bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.git import Checkout

_LOG = ("log", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--full-history", "-m")


class History:
    """Git is not started until a version is asked for."""

    def __init__(self, checkout: Checkout | None, folder: Path) -> None:
        self._checkout, self._folder = checkout, folder
        self._blobs: dict[str, dict[str, None]] | None = None
        self._reader: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def versions(self, name: str) -> Iterator[BugFile]:
        """Newest first. A file that has moved to another subfolder keeps its history."""
        for blob in self._blobs_of(name.rpartition("/")[2]):
            try:
                yield bugfile.read(name, self._read(blob))
            except InvalidFileError:
                continue

    def close(self) -> None:
        if self._reader:
            self._reader.communicate()

    def _blobs_of(self, leaf: str) -> list[str]:
        with self._lock:
            if self._blobs is None:
                self._blobs = self._log()
            return list(self._blobs.get(leaf, ()))

    def _log(self) -> dict[str, dict[str, None]]:
        blobs: dict[str, dict[str, None]] = defaultdict(dict)
        if self._checkout:
            output = self._checkout.ask(*_LOG, "--no-show-signature", "--", str(self._folder))
            parts = output.split("\0")
            for change, path in zip(parts[::2], parts[1::2], strict=False):
                _, mode, _, blob, _ = change.split()
                if mode.startswith("100"):
                    blobs[path.rpartition("/")[2]][blob] = None
        return blobs

    def _read(self, blob: str) -> bytes:
        assert self._checkout is not None
        with self._lock:
            reader = self._reader = self._reader or self._checkout.start("cat-file", "--batch")
            assert reader.stdin is not None and reader.stdout is not None
            reader.stdin.write(f"{blob}\n".encode())
            reader.stdin.flush()
            header = reader.stdout.readline().split()
            # A partial clone that is offline answers "missing".
            return reader.stdout.read(int(header[2]) + 1)[:-1] if len(header) == 3 else b""
