"""Merging with no base: first contact with another tool's issue, or a base that is lost."""

from dataclasses import replace
from typing import cast

from gitea_sync.core.body.reading import Reading
from gitea_sync.core.decide.base import Case
from gitea_sync.core.fields import labels, stamps
from gitea_sync.core.fields.sidebar.blockers import Blockers
from gitea_sync.core.fields.sidebar.due import Due
from gitea_sync.core.issue import shown_title
from gitea_sync.core.merge.records import Clash, Merge, Merger, with_status_date
from gitea_sync.core.record import UNKNOWN, Record, Value, changed_fields, word_key

_FEW_LINES = 100


def first_contact(case: Case, local: Record, remote: Reading) -> Merge:
    """`local` is the file's record less its private fields, and `remote` the issue read over it."""
    merger, theirs, issue = Merger(case.prefer), remote.record, case.issue
    title, text = local.title, local.text
    if theirs.title != title and not _has_had_the_title(case):
        title = cast(str, merger.clash(Clash("title", None, title, theirs.title)))
    # Another tool may only have spaced or wrapped the words differently.
    if theirs.text.split() != text.split() and not _has_only_grown(case, theirs.text):
        text = cast(str, merger.clash(Clash("text", None, text, theirs.text)))

    fields = {**theirs.fields}
    keys = {name: one.key for name, one in remote.sidebar.bound.items()}
    united = {"tags", "assignees", remote.assignees_key, "status", keys.get(Blockers.NAME)}
    for name in sorted(set(changed_fields(local, theirs)) - united):
        if local.sole(name).lower() not in ("", UNKNOWN):
            fields[name] = local.fields[name]
            if name in ("milestone", keys.get(Due.NAME)):
                clash = Clash(name, None, local.word(name), theirs.word(name))
                fields[name] = cast(str, merger.clash(clash))
    if status := _status(case, replace(remote, closed=issue.closed), merger):
        fields["status"] = status
    elif "status" not in local.fields:
        fields.pop("status", None)
    record = Record(title, text, fields, local.keys)

    # A label that disagrees with the file's field stays on the issue, as a tag.
    outvoted = [
        label.name.strip()
        for label in issue.labels
        if (meaning := remote.meanings[label.id]).field != "tags"
        and not labels.still_meant(meaning, record)
        and not (meaning.field == "status" and case.rules.vocabulary.is_default(meaning.value))
    ]
    if outvoted:
        record = record.with_fields({"tags": [*record.words("tags"), *outvoted]})
    return Merge(with_status_date(record, local, theirs), tuple(merger.clashes))


def two_way(case: Case, local: Record, remote: Reading) -> Merge:
    """Whatever differs clashes, but for stamps and a state that only one side has changed."""
    merger, theirs, rules = Merger(case.prefer), remote.record, case.rules
    title = cast(str, merger.scalar("title", None, local.title, theirs.title))
    text = cast(str, merger.scalar("text", None, local.text, theirs.text))
    merged: dict[str, Value | None] = {**local.fields}
    for name in changed_fields(local, theirs):
        if name == "status" and rules.vocabulary.is_closed(local.status) != remote.closed:
            merged[name] = _status(case, remote, merger) or None
        else:
            clash = Clash(name, None, local.fields.get(name), theirs.fields.get(name))
            later = stamps.later_of(clash.local, clash.remote) if name in rules.stamps else None
            merged[name] = merger.clash(clash) if later is None else later
    fields = {name: value for name, value in merged.items() if value is not None}
    record = Record(title, text, fields, (*local.keys, *theirs.keys))
    return Merge(with_status_date(record, local, theirs), tuple(merger.clashes))


def _status(case: Case, remote: Reading, merger: Merger) -> str:
    """Merge the state three-way, on the state at the last sync."""
    vocabulary, local, synced = case.rules.vocabulary, case.local, case.file.keys.status
    ours, theirs = local.status, remote.record.status
    if vocabulary.is_closed(theirs) != remote.closed:
        theirs = vocabulary.default(remote.closed, local)
    if vocabulary.is_closed(ours) == remote.closed or word_key(ours) == word_key(theirs):
        return ours
    if synced is None:
        return cast(str, merger.clash(Clash("status", None, ours, theirs)))
    return ours if vocabulary.is_closed(synced) == remote.closed else theirs


def _has_only_grown(case: Case, text: str) -> bool:
    """Whether the file has had each line of the issue's text, and Gitea has deleted none of its."""
    file, committed, new = case.file, case.past.committed(), _lines(text)
    for version in (file, *committed):
        new -= _lines(version.source) | _lines(version.record.text)
        # The earlier tool may have sent a one-line file's body as one line.
        if len(new) <= _FEW_LINES:
            new = {line for line in new if len(line) < 80 or line not in version.source}
    if new or case.issue.updated_at == case.issue.created_at or text in file.source.splitlines():
        return not new
    # A line that came after the other tool's last sync has never been on Gitea.
    only_ours = _lines(file.record.text) - _lines(text)
    synced = [v for v in committed if file.keys.hash and v.keys.hash == file.keys.hash]
    return not (only_ours & _lines(synced[-1].record.text) if synced else only_ours)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()} - {""}


def _has_had_the_title(case: Case) -> bool:
    """Whether the issue's title is or was the file's, perhaps cut short or without its id."""
    words = case.issue.title.strip()
    cut = words.removesuffix("\u2026").removesuffix("...").rstrip()
    is_cut = cut != words or len(words.encode()) > 240
    return any(
        words.split() in (shown_title(title).split(), title.partition(": ")[2].split())
        or (is_cut and title.startswith(cut))
        for title in (version.record.title for version in (case.file, *case.past.committed()))
    )
