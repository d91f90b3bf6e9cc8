"""Tell that a file has not changed without reading it, as git does.

A program can put a file's mtime back, but not its ctime: the system sets that on every write.
"""

import os
import re
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from stat import S_ISLNK

SETTLED_NS = 3_000_000_000
"""A second save within one tick of the file system's clock would leave the stat as it was."""
_MOUNTS = "/proc/self/mounts"
# FAT has no ctime, and network and FUSE mounts may cache it, or report the mtime in its place.
_KEEPS_CTIME = re.compile("bcachefs|btrfs|ext[234]|f2fs|overlay|tmpfs|xfs|zfs")


def stat_keys(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """A key for each file, which stays the same only for as long as the file does.

    Take the key before reading the file. An empty key means that only the content can tell.
    """
    prefix, settled_before = os.path.join(folder, ""), time.time_ns() - SETTLED_NS
    keys, trusted = dict.fromkeys(names, ""), dict[int, bool]()
    for name in keys:
        try:
            s, target = os.lstat(path := prefix + name), ""
            if S_ISLNK(s.st_mode):  # Whether a link is followed depends on where its file is.
                s, target = os.stat(path), os.path.realpath(path)
        except OSError:
            continue
        if s.st_dev not in trusted:
            trusted[s.st_dev] = keeps_ctime(path)
        if trusted[s.st_dev] and 0 < s.st_ctime_ns < settled_before:
            keys[name] = f"{s.st_ino} {s.st_size} {s.st_mtime_ns} {s.st_ctime_ns} {target}"
    return keys


def keeps_ctime(path: str) -> bool:
    """Whether the file is on a file system that is known to set the ctime on every write."""
    with suppress(OSError):
        if sys.platform == "linux":
            return bool(_KEEPS_CTIME.fullmatch(_file_system(os.path.realpath(path))))
        # Elsewhere the kind is hard to learn, so only the system's own disk counts. What Windows
        # calls the ctime is the time of creation.
        if os.name == "posix":
            own = (folder for folder in ("/", "/Users") if os.path.isdir(folder))
            return any(os.stat(folder).st_dev == os.stat(path).st_dev for folder in own)
    return False


def _file_system(path: str) -> str:
    """The kind of the last mount over the path, since a mount hides the earlier ones below it."""
    kind = ""
    with open(_MOUNTS, "rb") as mounts:
        for _, place, found, *_ in (os.fsdecode(line).split(" ") for line in mounts):
            place = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), place)
            # The root may be listed after the mounts that were moved onto it at the system's start.
            if f"{path}/".startswith(f"{place}/") or (place == "/" and not kind):
                kind = found
    return kind
