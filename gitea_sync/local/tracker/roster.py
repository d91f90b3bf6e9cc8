"""Every bug of a folder as it is now. Only files that have changed are parsed."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Self

from gitea_sync.core.record import Value, as_word
from gitea_sync.core.status import Vocabulary
from gitea_sync.errors import InvalidFileError, SyncError
from gitea_sync.local.project import Project
from gitea_sync.state.paths import state_path
from gitea_sync.state.roster import Parsed, RosterCache

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile

# A second save within one tick of the file system's clock would leave the stamp as it was.
_SETTLED_NS = 3_000_000_000
_AT_ONCE = 2000
_ALIASES = {"state": "status", "labels": "tags"}


class Bug:
    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed
        self.name, self.id, self.title = parsed.name, parsed.id, parsed.title
        self.status, self.issue, self.error = parsed.status, parsed.issue, parsed.error

    @cached_property
    def fields(self) -> dict[str, Value]:
        fields: dict[str, Value] = json.loads(self.parsed.fields)
        return fields

    @property
    def short_title(self) -> str:
        """The title less the id that many folders put before it."""
        return self.title.removeprefix(f"{self.id}: ")

    def word(self, name: str) -> str:
        return as_word(self.fields.get(name))


class Roster:
    def __init__(self, project: Project, tell: Callable[[str], None] | None = None) -> None:
        """`tell` hears of work that will keep a person waiting."""
        self.project, self.folder = project, project.folder
        self._tell, self._work = tell, Counter[str]()
        names = self.folder.names()
        self._cache = RosterCache(self.folder.path)
        self.files = list(map(Bug, self._current(names)))
        """Invalid files too."""
        self.bugs = [bug for bug in self.files if not bug.error]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cache.close()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.project.settings.status.vocabulary(bug.status for bug in self.bugs)

    @cached_property
    def field_counts(self) -> Counter[str]:
        """How many bugs have each field."""
        return Counter(name for bug in self.bugs for name in bug.fields)

    def field_name(self, key: str) -> str:
        """The name under which a key is read, as `tags` for `Labels`."""
        name = key.strip().lower()
        return _ALIASES[name] if name in _ALIASES and name not in self.field_counts else name

    def count_work(self, what: str) -> None:
        self._work[what] += 1
        if self._tell and self._work[what] == _AT_ONCE:
            self._tell(f"{what}; the next time will be quick.")

    def is_closed(self, bug: Bug) -> bool:
        return self.vocabulary.is_closed(bug.status)

    def text(self, bug: Bug) -> str:
        text = self._cache.text(bug.parsed)
        return self._parse(bug.name, "", None)[1] or "" if text is None else text

    def read(self, name: str) -> "BugFile":
        """The file as it is at this moment, for an edit."""
        from gitea_sync.files import bugfile

        return bugfile.read(name, self.folder.read(name))

    def reread(self, name: str) -> Bug:
        return Bug(self._parse(name, "", None)[0])

    def problem(self, bug: Bug) -> str:
        return f"{self.folder.shown(bug.name)}:{bug.error}"

    def url(self, bug: Bug) -> str | None:
        base = bug.issue and self._repository_url
        return f"{base}/issues/{bug.issue}" if base else None

    def described(self, bug: Bug) -> dict[str, Any]:
        """A bug in the JSON."""
        return {
            "id": bug.id,
            "path": self.folder.shown(bug.name),
            "title": bug.title,
            "status": bug.status,
            "closed": self.is_closed(bug),
            "issue": bug.issue,
            "url": self.url(bug),
            "fields": bug.fields,
        }

    @cached_property
    def _repository_url(self) -> str | None:
        """Gitea's own word for it, which may differ from the address of its API."""
        settings = self.project.settings
        if not (settings.url and settings.repo):
            return None
        with suppress(SyncError, OSError):
            if (path := state_path(settings.url, settings.repo)).exists():
                from gitea_sync.state.store import Store

                with closing(Store(path)) as store:
                    if repository := store.notes.repository():
                        return repository.url
        return f"{settings.url}/{settings.repo}"

    def _current(self, names: list[str]) -> list[Parsed]:
        cached, stamps = self._cache.load(), Stamps(str(self.folder.path))
        files: list[Parsed] = []
        fresh: list[tuple[Parsed, str | None]] = []
        for name in names:
            file, stamp = cached.pop(name, None), stamps.of(name)
            if not (file and stamp and stamp == file.stamp):
                known, (file, text) = file, self._parse(name, stamp, file)
                fresh += [(file, text)] if file.digest and file != known else []
                if len(fresh) == _AT_ONCE:
                    self._cache.save(fresh)
                    fresh = []
            files.append(file)
        self._cache.save(fresh, gone=cached)
        return files

    def _parse(self, name: str, stamp: str, known: Parsed | None) -> tuple[Parsed, str | None]:
        """The file and its text, which is None if the file is still the `known` one."""
        data, digest = b"", ""
        try:
            data = self.folder.read(name)
            digest = sha256(data).hexdigest()[:24]
            if known and known.digest == digest:
                return known._replace(stamp=stamp), None
            from gitea_sync.files import bugfile

            self.count_work("Reading the bug files")
            file = bugfile.read(name, data)
        except InvalidFileError as error:
            from gitea_sync.files.bugfile import salvage

            bug_id, issue, _ = salvage(name, data)
            problem = f"{error.line}: {error}"
            return Parsed(name, stamp, digest, bug_id, "", "", issue, "{}", problem), ""
        return parsed(file, stamp, digest), file.record.text


def parsed(file: "BugFile", stamp: str = "", digest: str = "") -> Parsed:
    record = file.record
    values = (record.title, record.status, file.keys.issue, json.dumps(record.fields))
    return Parsed(file.name, stamp, digest, file.id, *values, "")


class Stamps:
    """Tells whether a file has changed without reading it, as git does."""

    def __init__(self, folder: str) -> None:
        self._prefix = os.path.join(folder, "")
        # Windows has no time of change that a program cannot set back.
        self._settled = 0 if os.name == "nt" else time.time_ns() - _SETTLED_NS

    def of(self, name: str) -> str:
        """Empty where only the content can tell."""
        try:
            s = os.stat(self._prefix + name)
        except OSError:
            return ""
        is_settled = s.st_ctime_ns < self._settled
        return f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns} {s.st_ino}" if is_settled else ""
