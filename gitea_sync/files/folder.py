"""The bug folder: which files in it are bugs, and their bytes."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gitea_sync.core.backlog import Board
from gitea_sync.core.mentions import is_legible, marks_as_letters
from gitea_sync.errors import InvalidFileError, SyncError, UsageError
from gitea_sync.files.encoding import MAX_BYTES
from gitea_sync.files.other_tools import board_at

COMMENTS = "comments"
# Editors keep their locks and backups under a leading dot.
_BUG_NAME = re.compile(
    rf"(?i)(?:(?!{COMMENTS}/)[^./][^/]*+/)*+(?!(?:readme|template)\.md\Z)[^._/][^/]*\.md"
)


class Folder:
    """Files are known by name: their path below the folder, with forward slashes."""

    def __init__(self, path: Path, root: Path, exclude: Sequence[str] = ()) -> None:
        self.path, self._root, self._shown = path, root, seen_from(root, path)
        self._is_in_root = path.is_relative_to(root)
        # A glob matches a path, a folder above it, or either at any depth.
        globs = (glob.removeprefix("./").removeprefix("**/").rstrip("/") for glob in exclude)
        patterns = [p for glob in globs for p in (glob, f"{glob}/*", f"*/{glob}", f"*/{glob}/*")]
        self._excluded = patterns and re.compile("|".join(map(fnmatch.translate, patterns)))

    def shown(self, name: str = "") -> str:
        """The path for messages: relative to the project's root, where it is below that."""
        return f"{self._shown}/{name}".removeprefix("./") if name else self._shown

    def public(self, name: str) -> str:
        """The path for Gitea, which learns nothing of this machine's own folders."""
        return self.shown(name) if self._is_in_root else f"{self.path.name}/{name}".rstrip("/")

    def require(self) -> None:
        if not self.path.is_dir():
            raise UsageError(
                f"there is no folder {self.shown()}; create it, or name the bug folder with "
                "--dir or `dir` in gitea-sync.toml"
            )

    def names(self) -> list[str]:
        self.require()
        try:
            return sorted(filter(self.is_bug, self._walk("")))
        except OSError as error:
            raise SyncError(f"cannot list {error.filename}: {error.strerror}") from None

    def _walk(self, folder: str) -> Iterator[str]:
        for entry in list(os.scandir(self.path / folder)):
            if not entry.is_dir(follow_symlinks=False):
                yield folder + entry.name
            elif is_bug_name(f"{entry.name}/any.md"):
                yield from self._walk(f"{folder}{entry.name}/")

    def copies(self) -> dict[str, tuple[int, int]]:
        """All that is in the folder for copies of comments: by name, its size and mtime."""
        with suppress(OSError), os.scandir(self.path / COMMENTS) as entries:
            stats = ((f"{COMMENTS}/{e.name}", e.stat(follow_symlinks=False)) for e in entries)
            return dict(sorted((name, (stat.st_size, stat.st_mtime_ns)) for name, stat in stats))
        return {}

    def is_bug(self, name: str) -> bool:
        return is_bug_name(name) and not self.is_excluded(name)

    def is_excluded(self, name: str) -> bool:
        excluded = self._excluded
        return bool(excluded and (excluded.match(name) or excluded.match(self.shown(name))))

    def name_for(self, bug_id: str, hint: str = "") -> str:
        """A name for a new file. `hint` comes from Gitea, and is taken only if it is harmless."""
        if (
            re.fullmatch(r"[^\\:*?\"<>|]{1,240}", hint)
            and is_legible(hint)
            and self.is_bug(hint)
            and not any(map(os.path.isfile, (self.path / hint).parents))
            and (self.path / hint).resolve() == self.path.resolve() / hint
        ):
            return hint
        name = f"{safe_stem(bug_id)}.md"
        if self.board and (task := self.board.task_name(name)) and self.is_bug(task):
            return task
        return name if is_bug_name(name) else f"bug-{name}"

    @cached_property
    def board(self) -> Board | None:
        return board_at(self.path)

    def read(self, name: str) -> bytes:
        """The file's bytes; of a bug that is too large, just enough to tell."""
        path = os.path.join(self.path, name)
        if not is_legible(name):
            raise InvalidFileError(1, "the file's name is not printable UTF-8", "rename it")
        if os.path.islink(path) and not self._is_inside(Path(os.path.realpath(path))):
            cause = "the file is a link to something outside the project"
            raise InvalidFileError(1, cause, "replace it with a copy, or exclude it")
        no_waiting = getattr(os, "O_NONBLOCK", 0)  # It might be a named pipe.
        try:
            with open(path, "rb", opener=lambda at, flags: os.open(at, flags | no_waiting)) as file:
                is_small = os.fstat(file.fileno()).st_size <= MAX_BYTES
                is_whole = is_small or name.startswith(f"{COMMENTS}/")  # Comments have no limit.
                return file.read(-1 if is_whole else MAX_BYTES + 1) or b""
        except OSError as error:
            cause = f"the file cannot be read ({error.strerror})"
            raise InvalidFileError(1, cause, "check that it exists, and its permissions") from None

    def _is_inside(self, path: Path) -> bool:
        homes = (self._root.resolve(), self.path.resolve())
        return any(map(path.is_relative_to, homes)) and path.suffix.lower() == ".md"


def safe_stem(bug_id: str) -> str:
    words = re.finditer(r"[\w.-]+", marks_as_letters(bug_id))
    return "-".join(bug_id[slice(*word.span())] for word in words).strip(".-_")[:60] or "bug"


def is_bug_name(name: str) -> bool:
    """Whether a file of this name is a bug, unless a setting excludes it."""
    return _BUG_NAME.fullmatch(name) is not None


def seen_from(start: Path, path: Path) -> str:
    return (path.relative_to(start) if path.is_relative_to(start) else path).as_posix()
