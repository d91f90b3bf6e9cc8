"""What `close`, `reopen` and `seen` do to a bug's record."""

import re
import time
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from gitea_sync.core.identity.ids import short_id
from gitea_sync.core.record import CREATION_FIELDS, Record, Value, as_words, clean_title
from gitea_sync.core.times import time_in
from gitea_sync.errors import BugError, UsageError
from gitea_sync.files.bugfile import BugFile
from gitea_sync.local.tracker import sections
from gitea_sync.local.tracker.bugs import Bug, Tracker
from gitea_sync.local.tracker.editing import Editor, typed
from gitea_sync.state.cache import Cache, key_of, with_cache

_SIGHTINGS = "Sightings"


def status_for(editor: Editor, closed: bool, word: str | None, *, duplicate: bool) -> str | None:
    """The status that was asked for, checked. None leaves it to the folder's default."""
    vocabulary = editor.tracker.vocabulary
    if word is None:
        return "duplicate" if duplicate and vocabulary.is_closed("duplicate") else None
    if vocabulary.is_closed(word) != closed or not word.strip():
        used = [w for w in vocabulary.spellings.values() if vocabulary.is_closed(w) == closed]
        state = "closed" if closed else "open"
        raise UsageError(
            f"`{word}` does not mean {state}; use "
            f"{' or '.join(used or [vocabulary.default(closed)])}, or add it to "
            f"`status.{state}` in gitea-sync.toml"
        )
    return editor.allowed("status", typed(word))


def with_state(
    editor: Editor,
    old: Record,
    closed: bool,
    status: str | None = None,
    note: str | None = None,
    of: Bug | None = None,
) -> Record:
    """Closed or reopened. `of` is the bug that this one duplicates."""
    record, vocabulary = old, editor.tracker.vocabulary
    was_closed = vocabulary.is_closed(record.status)
    if status or was_closed != closed:
        record = editor.with_status(record, status or vocabulary.default(closed, record))
    if of:
        # An id that is a file's name has words of the title.
        word = of.id if short_id(of.id) == of.id or editor.tracker.public([of]) else short_id(of.id)
        record = editor.with_field(record, "duplicate_of", record.in_form_of("duplicate_of", word))
    elif was_closed and not closed and record.words("duplicate_of"):
        record = record.without(["duplicate_of"])
    old_note = record.without(editor.tracker.private).word("status_note")
    if old_note not in ("", note) and record.status != old.status:
        # Left in place, it would read as the reason for the new status. A private one stays put.
        earlier = record.fields.get("earlier_notes") or []
        notes: list[Value] = [*earlier] if isinstance(earlier, list) else [earlier]
        notes.append(f"{old.status or 'open'}: {old_note}")
        record = editor.with_field(record, "earlier_notes", notes).with_fields({"status_note": ""})
    if note is not None:
        record = editor.with_field(record, "status_note", typed(note))
    return record


def placeholders(editor: Editor, bug: Bug) -> list[str]:
    """The sections that nobody has filled in."""
    found, prompts = sections.of(editor.tracker.text(bug)).items(), editor.prompts
    return [name for name, x in found if sections.is_placeholder(x) or x == prompts.get(name)]


def exposes(tracker: Tracker, duplicates: Collection[Bug], original: Bug) -> bool:
    """Whether the original would bring what it takes from these into git, or onto Gitea."""
    taken = tracker.project.git_would_take
    if not all(taken(bug.name) for bug in duplicates) and taken(original.name):
        return True
    names = {bug.name for bug in tracker.public([original, *duplicates])}
    return original.name in names and any(bug.name not in names for bug in duplicates)


def original_of(tracker: Tracker, bug: Bug) -> Bug:
    """The bug itself, unless it is closed as a duplicate. A circle has no original."""
    chain = [bug]
    while tracker.is_closed(last := chain[-1]):
        words = as_words(last.fields.get("duplicate_of"))
        found = tracker.files_called(words[0]) if words else []
        if len(found) != 1 or found[0].error or exposes(tracker, [bug], found[0]):
            break
        if found[0] in chain:
            return bug
        chain += found
    return chain[-1]


def seen(editor: Editor, file: BugFile, record: Record, note: str) -> Record:
    def unused_second(cache: Cache) -> int:
        """Two branches that wrote the same time would merge as if they had one sighting."""
        key = key_of("seen", file.id)
        second: int = max(int(time.time()), (cache.one("folders", key) or 0) + 1)
        cache.put("folders", {key: second})
        return second

    moment = datetime.fromtimestamp(with_cache(unused_second), UTC)
    now = editor.now("last_seen", record.word("last_seen"), moment)
    record = editor.with_field(record, "occurrences", str(_occurrences(record) + 1))
    record = editor.with_field(record, "last_seen", now)
    if note.strip():
        line = f"- {now[:10]}: {clean_title(typed(note))}"
        text = sections.written(record.text, _SIGHTINGS, line, editor.shape, " " * file.is_folded)
        record = replace(record, text=text)
    return record


def merged(editor: Editor, bug: Bug, original: BugFile) -> Record:
    """The original with its duplicate's sightings, files and tags.

    It names the duplicate in the same write that counts it, so nothing is ever counted twice.
    """
    record, duplicate = original.record, editor.tracker.read(bug.name).record
    if bug.id in record.words("merged_from"):
        return record
    private = editor.tracker.private  # It may have `labels`, and yet not `tags`.
    duplicate = duplicate.without(duplicate.named(private) - record.named(private) - private)
    total = _occurrences(record) + _occurrences(duplicate)
    record = editor.with_field(record, "occurrences", str(total))
    # A bug that does not say when it was last seen was seen when it was filed.
    ours, theirs = (
        next(filter(None, map(each.word, ("last_seen", *CREATION_FIELDS))), "")
        for each in (record, duplicate)
    )
    if (later := time_in(theirs)) and not ((own := time_in(ours)) and own >= later):
        record = editor.with_field(record, "last_seen", theirs)
    for name in ("files", "tags"):
        record = editor.with_added(record, name, duplicate.words(name))
    return editor.with_added(record, "merged_from", [bug.id, *duplicate.words("merged_from")])


def _occurrences(record: Record) -> int:
    """A bug that has no count was seen once, when it was filed."""
    word = record.word("occurrences") or "1"
    is_scalar = isinstance(record.fields.get("occurrences", ""), str)
    if not (is_scalar and re.fullmatch(r"[0-9]{1,15}", word)):
        raise BugError("`occurrences` is not a number; correct it with `gitea-sync set`")
    return int(word)
