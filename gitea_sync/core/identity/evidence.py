"""Is this issue this bug? Only evidence can tell.

An id and a number prove nothing: every project has a `bug-1` as #1. The best evidence is
something that cannot recur, which is a revision with random digits or a record's hash. Where
there is none, an equal title or text has to do.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import dropwhile

from gitea_sync.core import backlog
from gitea_sync.core.body import parts, prose
from gitea_sync.core.body.parts import Body
from gitea_sync.core.body.render import source_path
from gitea_sync.core.identity.ids import stem
from gitea_sync.core.issue import Issue, shown_title
from gitea_sync.core.marker.marker import Marker
from gitea_sync.core.marker.revisions import is_unique
from gitea_sync.core.mentions import composed, stands_alone
from gitea_sync.core.past import Past, Version
from gitea_sync.core.record import CREATION_FIELDS, Record, clean_title, digest

FormerTitles = Callable[[int], Iterable[str]]


def claimed_ids(issue: Issue, body: Body) -> tuple[str, ...]:
    """The ids that an issue names: in its marker, else as a title prefix and in its footer."""
    if body.marker:
        return body.marker.lineage.id, *body.marker.lineage.aliases
    prefix = re.match(r"\[([^\s\]]+)\]|([^\s:]+):(?:\s|$)", issue.title)
    in_footer = stem(source_path(body.generated) or "")
    return tuple(filter(None, [prefix and composed(prefix[1] or prefix[2]), in_footer]))


def is_linked_bug(file: Version, issue: Issue, body: Body, past: Past) -> bool:
    """Whether the issue that a file's sync keys name is really that bug."""
    marker, keys = body.marker, file.keys
    if issue.is_pull_request:
        return False
    if marker and file.id not in claimed_ids(issue, body):
        return _is_renamed(file, marker, body, past)
    if keys.hash and past.stored(keys.hash):
        return True
    if marker is None:
        return _is_linked_without_marker(file, issue, body, past)
    # A bare date is shared by all bugs of that day, so only a time of day counts.
    time = file.record.word("timestamp")
    is_same_moment = ":" in time and time == marker.outline.word("timestamp")
    if is_same_moment or any(_is_kin(version, marker) for version in _versions(file, past)):
        return True
    # Another tool linked it, or version 0.1, and its base was pulled from an edit on the web.
    if created_apart(file.record, marker.outline):
        return False
    titles = {marker.outline.title, marker.snapshot.title}
    is_edited = digest(prose.restore(body.text)) != marker.text_hash
    may_be_pulled = is_edited and not is_unique(keys.rev) and marker.lineage.has_seen(keys.rev)
    text_fits = keys.rev is None or may_be_pulled or _has_the_text(file.record, body)
    if text_fits and _has_a_title(file, titles, past):
        return True
    # A title that someone gave it on the web vouches for it whatever the text.
    return _has_a_title(file, {clean_title(issue.title), *past.titles()} - titles, past)


def is_namesake(file: Version, issue: Issue, body: Body, past: Past) -> bool:
    """For a file with no keys and an issue with its id: whether the file has been that bug."""
    marker = body.marker
    if _has_a_title(file, titles_of(issue, marker) - {file.id}, past):
        return True
    return marker is not None and any(
        _is_kin(version, marker)
        or (version.record.title == file.id and _has_the_text(version.record, body))
        # Backlog.md keeps a retitled task's file name, which has the words of its first title.
        or (marker.lineage.path == file.name and backlog.born_with(file.record, marker.outline))
        for version in _versions(file, past)
    )


def is_later_version(file: Version, issue: Issue, marker: Marker | None, past: Past) -> bool:
    """Whether a file with no keys is still the bug that a commit has with keys under its name.

    A new bug may have been written over it, from the same template, so its text proves nothing.
    """
    linked = dropwhile(lambda version: version.keys.issue != issue.number, past.committed())
    records = [version.record for version in linked]
    titles = {*(record.title for record in records), *titles_of(issue, marker)}
    is_titled = bare_title(file.record.title, file.id) in {bare_title(t, file.id) for t in titles}
    is_same = is_titled or backlog.born_with(file.record, records[0])
    return is_same and not created_apart(file.record, records[0])


def _has_the_text(record: Record, body: Body) -> bool:
    """Whether the record has the issue's text, as it was pushed or as it is now."""
    pushed = body.marker is not None and digest(record.text) == body.marker.text_hash
    return bool(record.text) and (pushed or record.text == prose.restore(body.text))


def bare_title(title: str, bug_id: str) -> str:
    """A title less the id that it starts with."""
    rest = title.removeprefix(f"[{bug_id}]").removeprefix(bug_id)
    return rest.lstrip(" :-") if rest[:1] in (" ", ":") else title


def created_apart(one: Record, other: Record) -> bool:
    """Whether both say when they were created, and disagree. Editors respell the rest of a time."""
    times = (
        [re.sub(r"\D", "", record.word(name))[:12] for record in (one, other)]
        for name in CREATION_FIELDS
    )
    return any(ours and theirs and ours != theirs for ours, theirs in times)


def _is_kin(version: Version, marker: Marker) -> bool:
    """Whether the two share something that cannot recur."""
    keys = version.keys
    shares_a_hash = not marker.hashes.isdisjoint([keys.hash, version.record.hash])
    return shares_a_hash or marker.lineage.gave(keys.rev)


def _is_renamed(file: Version, marker: Marker, body: Body, past: Past) -> bool:
    """Whether the file has changed its id, and is not a copy that was made into another bug."""
    record, lineage = file.record, marker.lineage
    if not _is_kin(file, marker) or created_apart(record, marker.outline):
        return False
    if bare_title(record.title, file.id) == bare_title(marker.outline.title, lineage.id):
        return True
    # It may be the issue that changed, when a person gave it to another bug.
    is_latest = file.keys.hash == marker.hash or file.keys.rev == lineage.rev
    has_its_text = digest(record.text) == marker.text_hash or _has_the_text(record, body)
    return has_its_text and (is_latest or past.had_file(lineage.path))


def _is_linked_without_marker(file: Version, issue: Issue, body: Body, past: Past) -> bool:
    """For an imported issue, one that another tool linked, and one whose marker was deleted."""
    keys, is_edited = file.keys, file.record.hash != file.keys.hash
    found = re.finditer(re.escape(file.id), issue.title)
    in_title = any(stands_alone(issue.title, *place.span()) for place in found)
    if keys.rev is None and (in_title or file.id in claimed_ids(issue, body)):
        return True  # Another tool linked it, and first contact overwrites nothing.
    created = next(filter(None, map(file.record.word, CREATION_FIELDS)), "")
    if keys.rev == 0 and created and not body.generated:
        if created == issue.created_at:
            return True
        if not (is_edited or issue.created_at.startswith(created)):
            return False
    return (
        _has_a_title(file, [clean_title(issue.title)], past)
        or (is_edited and any(_has_the_text(v.record, body) for v in _versions(file, past)))
        or _has_a_title(file, past.titles(), past)
    )


def _versions(file: Version, past: Past) -> Iterator[Version]:
    """Git is not asked if the file itself will do."""
    yield file
    yield from past.committed()


def titles_of(issue: Issue, marker: Marker | None) -> set[str]:
    return {clean_title(issue.title), *([marker.outline.title] if marker else [])}


def _has_a_title(file: Version, titles: Iterable[str], past: Past) -> bool:
    """Whether the file has one of them, now or in a commit, perhaps cut short or without its id."""
    known = set(titles)
    ours = (version.record.title for version in _versions(file, past)) if known else ()
    return any(known & {t, shown_title(t), t.partition(": ")[2] or t} for t in ours)


def is_pasted(issue: Issue, former_titles: FormerTitles) -> bool:
    """A push gives an issue its marker's title, and a paste does not."""
    marker = parts.marker_in(issue.body)
    if marker is None or issue.title == marker.snapshot.title:
        return False
    return marker.snapshot.title not in former_titles(issue.number)


def pastes(
    issues: Sequence[Issue], linked: Collection[int], former_titles: FormerTitles
) -> Iterator[int]:
    """Of issues whose markers have one id, those that only hold a copy of another's.

    No revision is given twice. Of the issues that share one, the original is the one that a file
    links to, or else the oldest. Those that share none are twins, which `pairing` judges.
    """
    given: set[int] = set()
    for issue in sorted(issues, key=lambda issue: (issue.number not in linked, issue.number)):
        marker = parts.marker_in(issue.body)
        revs = {*filter(marker.lineage.gave, marker.lineage.revs)} if marker else set()
        if revs & given or is_pasted(issue, former_titles):
            yield issue.number
        else:
            given |= revs
