"""One bug's past: in git, in the local state, and in its issue's timeline."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from gitea_sync.core.marker.marker import Snapshot
from gitea_sync.core.past import Version, Written, line_of
from gitea_sync.core.record import Record
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.gitea.timeline import timeline
from gitea_sync.sync.context import Run

_CLOCKS_AGREE = 60
"""A commit that seems to be from further in the server's future, in seconds, has a wrong time."""


class BugPast:
    """The `Past` of `core/past.py`, which says what each method gives."""

    def __init__(self, run: Run, file: Version, number: int) -> None:
        self.run, self.file, self.number = run, file, number
        self._bases = run.connection.store.bases

    def committed(self) -> Sequence[Version]:
        return self._line[0]

    def is_whole(self) -> bool:
        return bool(self.committed()) and self.run.history.is_whole()

    def precedes(self, earlier: Version, later: Version) -> bool:
        git = self.run.project.checkout
        return git is not None and git.descends(later.commit, ancestor=earlier.commit)

    def replaced(self, version: Version, keys: Callable[[SyncKeys], bool]) -> bool:
        history, git, commit = self.run.history, self.run.project.checkout, version.commit
        if commit and git and git.commit_at(f"{commit}^2"):  # It is a merge.
            return False
        before = history.at(f"{commit}^" if commit else "HEAD", version.name)
        return before is None or keys(before.keys)  # It may have had another name.

    def authored_at(self, version: Version) -> int:
        time = self.run.history.authored_at(version.commit)
        return time if time <= self.run.now.timestamp() + _CLOCKS_AGREE else 0

    def had_file(self, name: str) -> bool:
        if (written := self.last_written()) and written.name == name:
            return True
        return is_plain_name(name) and any(self.run.history.versions(name))

    def committed_keys(self, name: str) -> SyncKeys | None:
        versions = self.run.history.versions(name) if is_plain_name(name) else ()
        return next((v.keys for v in versions if v.keys.issue == self.number), None)

    def stored(self, record_hash: str) -> Record | None:
        return self._bases.record(self.number, record_hash)

    def seen_with(self, record_hash: str) -> Snapshot | None:
        return self._bases.snapshot(self.number, record_hash)

    def synced(self) -> dict[str, str]:
        return self._bases.synced(self.number)

    def last_written(self) -> Written | None:
        """What another branch or a deleted bug was given says nothing about this file."""
        written = self._bases.last_written(self.run.project.folder.path, self.number)
        is_ours = written and written.branch == self.run.branch and not self._follows_a_deleted_bug
        return written if is_ours else None

    def last_pushed(self, above: int) -> Record | None:
        run = self.run
        pushed = self._bases.last_pushed(run.project.folder.path, run.branch, self.number, above)
        return pushed if pushed and not self._follows_a_deleted_bug else None

    def on_other_branches(self) -> Iterator[Version]:
        return self.run.history.on_other_branches(self.file.name)

    def titles(self) -> Iterator[str]:
        yield from self.run.mirror.former_titles(self.number)

    def events(self, since: str) -> list[tuple[str, str]] | None:
        if self.run.options.offline:
            return None
        events = timeline(self.run.connection.api, self.number, since)
        return [(event.at, event.topic) for event in events]

    @property
    def _follows_a_deleted_bug(self) -> bool:
        return self._line[1] and not self.file.keys.issue

    @cached_property
    def _line(self) -> tuple[list[Version], bool]:
        """It goes on under the name that the marker has, which a reverted renumbering has left."""
        file, names = self.file, [self.file.name]
        marker = self.run.mirror.marker(self.number) if file.keys.issue == self.number else None
        if marker and is_plain_name(marker.lineage.path):
            names.insert(0, marker.lineage.path)
        changes = [
            old
            for old in self.run.history.written(*names)
            if not isinstance(old, bytes)
            if old is None or old.id == file.id or old.keys.issue == file.keys.issue == self.number
        ]
        return line_of(file, changes)


def is_plain_name(name: str) -> bool:
    """Whether a name from a marker is one that a file below the folder could have."""
    segments = name.split("/")
    fits = all(0 < len(part.encode()) <= 255 for part in segments) and len(name) < 1000
    return fits and ".." not in segments and name.isprintable()
