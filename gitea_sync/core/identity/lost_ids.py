"""Find the issue of a file that has lost its sync keys and its id at once.

Backlog.md does that when it demotes or promotes a task, and so does renaming an unsynced file.
A mark is something that a bug would keep all the same, as a kind and a value.
"""

from collections.abc import Iterable

from gitea_sync.core import backlog
from gitea_sync.core.body import parts, prose
from gitea_sync.core.identity.evidence import bare_title, created_apart, titles_of
from gitea_sync.core.identity.likeness import has_own_words, is_telling
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker.marker import Marker
from gitea_sync.core.past import Past, Version
from gitea_sync.core.record import digest

Mark = tuple[str, object]


def marks_of_file(file: Version, earlier: Iterable[Version]) -> set[Mark]:
    record = file.record
    marks: set[Mark] = {("name", file.name), ("title", bare_title(record.title, file.id))}
    marks |= {("birth", backlog.birth(record)), ("text", record.text and digest(record.text))}
    for version in (file, *earlier):
        marks |= {("number", version.keys.issue), ("version", version.record.hash)}
    return {(kind, value) for kind, value in marks if value}


def marks_of_issue(issue: Issue, marker: Marker) -> set[Mark]:
    """Those of its bug as it was pushed, and as it is now."""
    lineage, text = marker.lineage, prose.restore(parts.split(issue.body).text)
    return {
        ("name", lineage.path),
        ("number", issue.number),
        ("birth", backlog.birth(marker.outline)),
        *(("text", marker.text_hash), ("text", digest(text))),
        *(("title", bare_title(title, lineage.id)) for title in titles_of(issue, marker)),
        *(("version", record_hash) for record_hash in marker.hashes),
    }


def is_its_bug(file: Version, issue: Issue, marker: Marker, past: Past) -> bool | None:
    """For an issue that has no file here. None if only a person can tell."""
    record, lines = file.record, file.record.text.split("\n")
    shared = {
        kind for kind, _ in marks_of_file(file, past.committed()) & marks_of_issue(issue, marker)
    }
    was_linked = past.committed_keys(file.name) is not None
    was_here = was_linked or past.had_file(marker.lineage.path)
    if was_here and backlog.born_with(record, marker.outline):
        return bool(shared & {"title", "text"}) or None
    # A task that recurs has the words of the last one, which is closed by then.
    recurs = issue.closed and record.status_key != marker.outline.status_key
    if not was_linked and (recurs or created_apart(record, marker.outline)):
        return False
    if record.hash in marker.hashes or (
        "title" in shared and ("text" in shared or not record.text)
    ):
        return was_linked or (was_here and has_own_words(lines, at_least=2)) or None
    is_alike = shared & {"title", "name"} or ("text" in shared and is_telling(lines))
    return None if was_linked or "version" in shared or (is_alike and was_here) else False
