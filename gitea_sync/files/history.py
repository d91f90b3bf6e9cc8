"""Earlier versions of bug files, from the commits behind HEAD, with one listing for all."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from gitea_sync.core.mentions import composed
from gitea_sync.errors import InvalidFileError
from gitea_sync.files import bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.encoding import MAX_BYTES
from gitea_sync.files.folder import is_bug_name
from gitea_sync.git.checkout import Checkout
from gitea_sync.git.objects import GitObjects

_MAX_MOVES = 4
_SHALLOW_AND_HEAD = ("rev-parse", "--is-shallow-repository", "--verify", "HEAD^{commit}")


class History:
    """Git is not started until a version is asked for."""

    def __init__(self, checkout: Checkout | None, folder: Path) -> None:
        self._folder = folder = folder.resolve()
        is_inside = checkout and folder.is_relative_to(checkout.root.resolve())
        self._checkout = checkout if is_inside else None
        self._objects = GitObjects(checkout or Checkout(folder), MAX_BYTES)
        self._version = lru_cache(512)(self._read)  # A bug is planned twice.
        self._is_current, self._listed_at = False, ""
        # For each name below the folder: the place in the listing, the commit and the blob.
        self._changes: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
        self._namesakes: dict[str, list[str]] = defaultdict(list)

    def versions(self, name: str) -> Iterator[BugFile]:
        """All that has stood under this name, newest first, whichever bug it was."""
        return (one for one in self.written(name) if isinstance(one, BugFile))

    def written(self, *names: str) -> Iterator[BugFile | bytes | None]:
        """What each commit wrote, before what its ancestors wrote. None stands for a deletion.

        A file that has moved to another subfolder, or with its folder, keeps its history.
        An invalid version is given as bytes.
        """
        self._list()
        paths = {path: name for name in names for path in self._paths(name)}
        found = sorted(
            (*change, paths[path]) for path in paths for change in self._changes.get(path, ())
        )
        writing = {commit for _, commit, blob, _ in found if blob}
        for _, commit, blob, name in found:
            if commit not in writing:
                yield None
            elif blob and (version := self._version(name, blob)):
                yield replace(version, commit=commit)
            elif blob:
                yield self._objects.blob(blob) or b""

    def on_other_branches(self, name: str) -> Iterator[BugFile]:
        if self._checkout:
            changes = self._objects.changes(self._folder / name, "--branches", "--not", "HEAD")
            yield from filter(None, (self._version(name, blob) for *_, blob in changes if blob))

    def at(self, revision: str, name: str) -> BugFile | None:
        if self._checkout is None:
            return None
        path = (self._folder / name).relative_to(self._checkout.root.resolve()).as_posix()
        blob = self._checkout.ask("rev-parse", "--quiet", "--verify", f"{revision}:{path}").strip()
        return self._version(name, blob) if blob else None

    def gone(self) -> Iterator[tuple[str, bytes]]:
        """Each name that no file has any more, and what it last held, unless it has only moved."""
        self._list()
        for names in self._namesakes.values():
            gone = [name for name in names if self._is_gone(name) and is_bug_name(name)]
            for name in gone if len(names) - len(gone) != 1 else ():
                blob = next((blob for _, _, blob in self._changes[name] if blob), "")
                yield name, (blob and self._objects.blob(blob)) or b""

    def aside(self) -> Iterator[tuple[str, bytes]]:
        """The names and versions that are only staged, stashed or on other branches."""
        if not self._checkout:
            return
        self._list()
        staged = self._checkout.ask("ls-files", "--stage", "-z", "--", str(self._folder))
        found = {(path, blob) for blob, path in re.findall(r" (\w+) \d\t([^\0]+)", staged)}
        others = "--branches", "--glob=refs/stas[h]", "--not", "HEAD"
        found |= {(c.path, c.blob) for c in self._objects.changes(self._folder, *others)}
        known = {"", *(blob for changes in self._changes.values() for *_, blob in changes)}
        depth = len(self._folder.relative_to(self._checkout.root.resolve()).parts)
        for path, blob in found:
            if blob not in known and is_bug_name(name := path.split("/", depth)[-1]):
                yield name, self._objects.blob(blob) or b""

    def is_whole(self) -> bool:
        """False with no git, in a shallow clone, and where git lacked something."""
        self._list()
        return self._listed_at.startswith("false") and self._objects.is_whole

    def authored_at(self, commit: str) -> int:
        """A rebase keeps this time. It is 0 if unknown."""
        found = re.search(rb"(?m)^author .* (\d+) \S+$", self._objects.blob(commit) or b"")
        return int(found[1]) if found else 0

    def close(self) -> None:
        """The listing stays, and serves again unless HEAD has moved by then."""
        self._objects.close()
        self._is_current = False

    def _list(self) -> None:
        if self._is_current or not self._checkout:
            return
        self._is_current = True
        if (now := self._checkout.ask(*_SHALLOW_AND_HEAD)) == self._listed_at:
            return
        self._listed_at = now
        self._changes, self._namesakes = defaultdict(list), defaultdict(list)
        for place, (name, commit, blob) in enumerate(self._folders_changes(self._checkout)):
            if name not in self._changes:
                self._namesakes[os.path.basename(name)].append(name)
            self._changes[name].append((place, commit, blob))

    def _folders_changes(self, checkout: Checkout) -> Iterator[tuple[str, str, str]]:
        """Each name, commit and blob, under the folder's present name and then its earlier ones."""
        root = checkout.root.resolve()
        folder, tip = self._folder.relative_to(root), "HEAD"
        for _ in range(_MAX_MOVES):
            arrived: dict[str, set[str]] = defaultdict(set)
            for commit, path, blob in self._objects.changes(root / folder, tip):
                name = path.split("/", len(folder.parts))[-1]
                arrived[commit].add(name)
                yield composed(name), commit, blob
            if arrived:
                first, names = arrived.popitem()
                comparing, tip = ("diff-tree", "-r", first), f"{first}^"
            else:  # A renaming may have yet to be committed.
                names = {p.relative_to(self._folder).as_posix() for p in self._folder.rglob("*.md")}
                comparing = ("diff-index", "-r", tip)
            if not (former := _former_folder(self._objects.deleted(*comparing), names)):
                return
            folder = former

    def _read(self, name: str, blob: str) -> BugFile | None:
        with suppress(InvalidFileError):
            return bugfile.read(name, self._objects.blob(blob) or b"")
        return None

    def _paths(self, name: str) -> list[str]:
        """Where the file has been: here, and under its name in a subfolder where it is no more.

        A name that other bugs have too, as in `bug-1/index.md`, tells nothing of a move.
        """
        own = composed(name)
        namesakes = self._namesakes.get(os.path.basename(own), [])
        is_one_bug = all(each == own or self._is_gone(each) for each in namesakes)
        return [own, *namesakes] if is_one_bug else [own]

    def _is_gone(self, name: str) -> bool:
        return not os.path.lexists(self._folder / name)


def _former_folder(deleted: list[str], arrived: Collection[str]) -> Path | None:
    """The folder that lost the most of these names when ours got them."""
    folders = Counter(
        path[: slash.start()]
        for path in deleted
        for slash in re.finditer("/", path)
        if path[slash.end() :] in arrived
    )
    return next((Path(folder) for folder, _ in folders.most_common(1)), None)
