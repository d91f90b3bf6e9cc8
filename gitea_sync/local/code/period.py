"""What became of each bug in a period, from the versions of its file."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing

from gitea_sync.core.merge import sightings
from gitea_sync.core.record import CREATION_FIELDS, Record
from gitea_sync.files.encoding import MAX_BYTES
from gitea_sync.git import commits
from gitea_sync.git.objects import GitObjects
from gitea_sync.local.code.bugs import BugsInCode
from gitea_sync.local.scan import summaries
from gitea_sync.state.files import FileSummary

Version = tuple[str, FileSummary]
"""With its time, which is empty for what stood there before the period."""

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?")


def committed(code: BugsInCode, tip: int, counts: Callable[[int], bool]) -> list[Version]:
    """What a branch's latest commits wrote, as far back as they count, and what stood before."""
    graph, folder = code.graph, code.project.folder
    checkout, inside = graph.checkout, folder.path.relative_to(graph.checkout.root)
    steps, written = graph.first_parents(tip), []
    start = max((place for place, step in enumerate(steps, 1) if not counts(step)), default=0)
    if start:
        tree = checkout.run("ls-tree", "-rz", graph.hashes[steps[start - 1]], "--", str(inside))
        entries = (entry.split(None, 3) for entry in tree.split("\0") if entry)
        written += [("", path, blob) for _, _, blob, path in entries]
    for change in commits.changes(
        checkout, map(graph.with_parent, steps[start:]), "--", str(inside)
    ):
        written.append((graph.time(graph.places[change.commit]), change.path, change.blob))
    times, files = [], []
    with closing(GitObjects(checkout, MAX_BYTES, may_fetch=False)) as objects:
        for at, path, blob in written:
            name = path.split("/", len(inside.parts))[-1]
            if blob and folder.is_bug(name) and (data := objects.blob(blob)):
                times.append(at)
                files.append((name, data))
        if not objects.is_whole:
            code.warn("this partial clone lacks old versions of the bugs, so the report has gaps")
    rows = summaries(files, code.project.settings)
    return [(at, bug) for at, bug in zip(times, rows, strict=True) if not bug.error]


class Course:
    """One bug's. With `since`, a file that is new to git is dated by its own fields."""

    def __init__(
        self, versions: Sequence[Version], is_closed: Callable[[str], bool], since: str
    ) -> None:
        (added, first), self.last = versions[0], versions[-1][1]

        def dated(otherwise: str, *names: str) -> str:
            dates = (_DATE.match(first.word(name)) for name in names if since)
            if not (date := next((match[0].replace(" ", "T") for match in dates if match), "")):
                return otherwise
            return max(date, since) if date >= since[: len(date)] else ""

        is_new = bool(added) or (bool(since) and len(versions) == 1)  # The latter has no git.
        self.opened = dated(added, *CREATION_FIELDS) if is_new else ""
        self._turns = [self.opened]
        """When it became open, then closed, then open again. Empty is before the period."""
        for at, bug in versions:
            if is_closed(bug.status) == len(self._turns) % 2:
                is_dated = is_new and bug is first
                self._turns.append(dated(self.opened, "status_updated") if is_dated else at)
        self.was_closed = is_closed(self.last.status) and bool(self._turns[-1])
        self.was_reopened = len(self._turns) > 2
        is_recent = bool(self.opened or (is_new and dated("", "last_seen")))
        before, after = (sightings.count(Record("", "", bug.fields)) for bug in (first, self.last))
        self.seen = after if is_recent else after - before

    def was_open(self, moment: str) -> bool:
        return sum(at <= moment for at in self._turns) % 2 == 1
