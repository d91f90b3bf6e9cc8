"""Is this issue this bug? Ids and issue numbers are unrelated, so it takes evidence."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from itertools import chain
from typing import TYPE_CHECKING

from gitea_sync.core import spellings
from gitea_sync.core.body import Body
from gitea_sync.core.issue import Issue, shown_title
from gitea_sync.core.layout import source_path
from gitea_sync.core.record import clean_title, digest

if TYPE_CHECKING:
    from gitea_sync.core.decide import Past, Version


class Likeness(Enum):
    SAME = auto()
    DOUBTFUL = auto()
    """Only the timestamps agree. No bulk command may act on that."""
    OTHER = auto()


def natural_order(bug_id: str) -> list[tuple[int, str]]:
    """Sorts bug-9 before bug-10."""
    parts = re.split(r"([0-9]+)", bug_id.lower())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]


def id_shape(bug_id: str) -> str:
    return re.sub(r"[0-9]+", "0", bug_id.lower())


def claimed_ids(issue: Issue, body: Body) -> tuple[str, ...]:
    """The ids that an issue names: in its marker, else as a title prefix and in its footer."""
    if body.marker:
        return body.marker.lineage.id, *body.marker.lineage.aliases
    prefix = re.match(r"\[([^\s\]]+)\]|([^\s:]+):(?:\s|$)", issue.title)
    stem = (source_path(body.generated) or "").rpartition("/")[2].rpartition(".")[0]
    return tuple(filter(None, [prefix and (prefix[1] or prefix[2]), stem]))


def likeness(file: "Version", issue: Issue, body: Body, past: "Past") -> Likeness:
    """Whether an issue that names an unlinked file's id is that bug, or only took the same id."""
    marker = body.marker
    titles = {clean_title(issue.title), *([marker.outline.title] if marker else [])} - {file.id}
    hashes = (
        {marker.hash, *(accepted.hash for accepted in marker.lineage.accepted)} if marker else set()
    )
    for version in chain([file], past.committed()):
        record = version.record
        if _titled(record.title, titles) or record.hash in hashes:
            return Likeness.SAME
        untitled = record.title == file.id and record.text
        if marker and untitled and digest(record.text) == marker.text_hash:
            return Likeness.SAME
    timestamp = file.record.word("timestamp")
    if marker and timestamp and timestamp == marker.outline.word("timestamp"):
        # A bare date is shared by all bugs of that day.
        return Likeness.DOUBTFUL if ":" in timestamp else Likeness.OTHER
    return Likeness.OTHER


def is_linked_bug(file: "Version", issue: Issue, body: Body, past: "Past") -> bool:
    """Whether the issue that a file links to is really that bug."""
    if issue.is_pull_request:
        return False
    if marker := body.marker:
        # A file with no `id` field changes its id when it is renamed.
        return file.id in claimed_ids(issue, body) or file.record.hash == marker.hash
    if re.search(rf"(?<![\w.-]){re.escape(file.id)}(?![\w-]|\.\w)", issue.title):
        return True
    if file.id in claimed_ids(issue, body) or (file.keys.hash and past.stored(file.keys.hash)):
        return True
    lines = _long_lines(spellings.restore(body.text))
    return any(
        _titled(version.record.title, [clean_title(issue.title)])
        or len(lines & _long_lines(version.record.text)) > 0.8 * len(lines)
        for version in chain([file], past.committed())
    )


def _titled(title: str, titles: Iterable[str]) -> bool:
    return not {title, shown_title(title), title.partition(": ")[2] or title}.isdisjoint(titles)


def _long_lines(text: str) -> set[str]:
    """The lines that are unlikely to come from a template."""
    return {line for line in text.split("\n") if len(line) > 20 and not line.startswith("#")}
