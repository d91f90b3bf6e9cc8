"""Read the issue, and find the base: the record that it and its file both last had.

The two go together: the reading gives guesses at the base, and the base tells how to read what the
marker does not record.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain

from gitea_sync.core.body.parts import Body
from gitea_sync.core.body.reading import Reading, read, read_new, stand_in
from gitea_sync.core.fields import labels, sidebar, stamps
from gitea_sync.core.fields.prefixes import bare_tag
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar import assignees, due
from gitea_sync.core.identity.trust import vetted
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker.marker import Marker, Snapshot
from gitea_sync.core.merge.records import Side
from gitea_sync.core.past import Past, Version
from gitea_sync.core.record import CREATION_FIELDS, UNKNOWN, Record, Value, as_words, changed_fields


@dataclass(frozen=True)
class Case:
    """A file and its issue. `prefer` wins a clash; `trusted` asks if the author is a member."""

    file: Version
    issue: Issue
    body: Body
    past: Past
    rules: Rules
    private: frozenset[str] = frozenset()
    prefer: Side = Side.LOCAL
    trusted: Callable[[], bool] = lambda: True

    @cached_property
    def local(self) -> Record:
        return self.file.record.without(self.private)

    @cached_property
    def seen(self) -> Snapshot | None:
        return self.past.seen_with(self.file.keys.hash) if self.file.keys.hash else None


def read_with_base(case: Case, base: Record | None) -> tuple[Reading, Record | None]:
    """A `base` is taken in place of the one that the file's keys lead to. It was never pulled."""
    file, issue, body, rules, local = case.file, case.issue, case.body, case.rules, case.local
    if (marker := body.marker) is None:
        base = base or _stored(case, _guesses_with_no_marker(case))
        known = stand_in(issue, file.id, base or local, rules, imported=file.keys.rev == 0)
        known = replace(known, snapshot=case.seen) if base and case.seen else known
        return read(issue, body, known, rules), base

    is_latest = file.keys.rev == marker.lineage.rev
    remote = read(issue, body, marker, rules, case.seen if is_latest else None)
    # The marker has all of a base but its text, which one side often still has.
    texts, outlines = (local.text, remote.record.text), (marker.outline, remote.record)
    guesses = [remote.record, *(replace(one, text=text) for one in outlines for text in texts)]
    pulled = _last_taken_in(case, marker, guesses)
    base = base or pulled
    # An outsider's marker is vetted if it would change a field, or tie one to a key of its own.
    bound = marker.snapshot.sidebar.bound
    binds = any(rules.sidebar_keys.get(name) != one.key for name, one in bound.items())
    if (binds or changed_fields(base or local, remote.record)) and not case.trusted():
        remote = read(issue, body, vetted(marker, issue, base or local, rules), rules)
        # Renewing it from this file would drop the fields that another clone has pushed.
        remote = replace(remote, stale=remote.closed != issue.closed)
    elif pulled and is_latest:
        remote = align(remote, marker, pulled, rules)
        if marker.lineage.gave(file.keys.rev):
            remote = with_others_pulls(remote, marker, pulled)
    return remote, base


def _guesses_with_no_marker(case: Case) -> Iterator[Record]:
    """The issue as it reads now, and as it was imported."""
    file, issue, body, rules = case.file, case.issue, case.body, case.rules
    yield read(issue, body, stand_in(issue, file.id, file.record, rules), rules).record
    if file.keys.rev == 0:
        dates = {k: v for k, v in file.record.fields.items() if k in CREATION_FIELDS}
        new = read_new(issue, body, rules)
        imported = new.record.with_fields(dates)
        if (key := new.assignees_key) in file.record.fields:
            imported = assignees.spelled_like(imported, key, [file.record.fields[key]])
        yield imported
        yield replace(imported, text=file.record.text)


def _last_taken_in(case: Case, marker: Marker, guesses: list[Record]) -> Record | None:
    """The latest version of this file that Gitea took in while the file carried these keys.

    Its write-back never reached this checkout, so it is a better base than the stored hash.
    """
    stored = cache(lambda: _stored(case, guesses))
    for pair, wanted in reversed(marker.lineage.accepted):
        if pair != case.file.keys.pair:
            continue
        if record := _having(case, wanted, _since_these_keys(case)):
            return record
        # It was never committed with these keys, as an editor or a revert had dropped them.
        committed = (version.record for version in case.past.committed())
        others = [*guesses, case.past.stored(wanted), *committed]
        record = _having(case, wanted, filter(None, others))
        if record and _has_its_changes(case, record, stored() or Record("", "")):
            return record
    return stored()


def _stored(case: Case, guesses: Iterable[Record]) -> Record | None:
    """The record whose hash the file stores, from the cheapest place that has it."""

    def candidates(wanted: str) -> Iterator[Record]:
        yield case.file.record
        yield from guesses
        yield from filter(None, [case.past.stored(wanted)])
        yield from (version.record for version in case.past.committed())

    wanted = case.file.keys.hash
    return _having(case, wanted, candidates(wanted)) if wanted else None


def _having(case: Case, wanted: str, records: Iterable[Record]) -> Record | None:
    """The first of `records` that has this hash, with its own stamps or with earlier ones."""
    marker, stamped = case.body.marker, case.rules.stamps
    known = [stamps.of(marker.outline, stamped), *reversed(marker.lineage.stamps)] if marker else []
    known = [one for one in known if one and one.keys() <= stamped]
    for record in (one for found in records for one in stamps.variants(found, known, stamped)):
        # A field may have become private since the hash was taken.
        if wanted in ((public := record.without(case.private)).hash, record.hash):
            return public
    return None


def _since_these_keys(case: Case) -> Iterator[Record]:
    """The file, and the commits with its keys.

    One that a revert or an editor has left with older keys counts too, if a person went on from it.
    It may as well be of a branch that never had these keys, or have been swallowed by a merge.
    """
    yield case.file.record
    past, keys = case.past, case.file.keys
    line, rev = past.committed(), keys.rev or 0
    own = [version for version in line if version.keys.pair == keys.pair]
    yield from (version.record for version in own)
    for old in line[: line.index(own[-1])] if own else ():
        if (old.keys.rev or 0) < rev and any(past.precedes(v, old) for v in reversed(own)):
            since = chain([case.file], (version for version in own if past.precedes(old, version)))
            if any(past.replaced(version, lambda was: (was.rev or 0) < rev) for version in since):
                yield old.record


def _has_its_changes(case: Case, edit: Record, base: Record) -> bool:
    """Whether the file has every change that `edit` made to `base`."""
    records = base, edit, case.file.record
    base, edit, file = (stamps.unstamped(record, case.rules.stamps) for record in records)
    old, middle, new = (Counter(filter(None, r.text.split("\n"))) for r in (base, edit, file))
    return (
        edit.title in (base.title, file.title)
        and not set(changed_fields(base, edit)) & set(changed_fields(edit, file))
        and all(new[line] >= middle[line] for line in middle - old)
        and all(new[line] <= middle[line] for line in old - middle)
        and (edit.text == base.text or old != middle)  # Moved lines leave no trace here.
    )


def align(reading: Reading, marker: Marker, base: Record, rules: Rules) -> Reading:
    """Keep what `base` took in since the marker was written, where nobody has undone it.

    Until a marker records them, a bare status follows the reader's `on_close`, and a picked
    label vanishes if it is deleted from the repository. Neither is anyone's edit.
    """
    record = reading.record
    fields: dict[str, Value] = {}
    if (
        reading.bare
        and reading.status_touched
        and base.status_key not in (marker.outline.status_key, record.status_key)
        and rules.vocabulary.is_closed(base.status) == reading.closed
        and rules.vocabulary.could_be_default(base.status)
    ):
        fields["status"] = base.status
    known = {
        labels.label_key(meaning)
        for side in (marker.outline, record)
        for meaning in labels.candidates(side, marker.scoped)
    }
    vanished = [
        meaning
        for meaning in labels.candidates(base, marker.scoped)
        if meaning.field != "status"
        and meaning.value != UNKNOWN
        and labels.label_key(meaning) not in known
        and record.sole(meaning.field) == marker.outline.sole(meaning.field)
        and rules.catalog.label_named(labels.label_name(meaning)) is None
    ]
    fields |= {m.field: base.in_form_of(m.field, m.value) for m in vanished}
    # A pulled label keeps the spelling that the file was given. Version 0.1 added no `#`.
    pulled = {bare_tag(tag): tag for tag in base.words("tags")}
    pushed = set(marker.outline.words("tags"))
    tags = [t if t in pushed else pulled.get(bare_tag(t), t) for t in record.words("tags")]
    if "tags" in fields or tags != record.words("tags"):
        fields["tags"] = [*tags, *(m.value for m in vanished if m.field == "tags")]
    return replace(reading, record=record.with_fields(fields), stale=True) if fields else reading


def with_others_pulls(reading: Reading, marker: Marker, base: Record) -> Reading:
    """Keep a due date or blockers that a clone with other settings has pulled into `base`.

    No marker records them until such a clone pushes, and to this one they would look removed.
    """
    read_here = {*marker.scoped, *sidebar.NAMES, "tags", "status_updated"}
    read_here |= {field.key for field in reading.sidebar.fields}
    fields = {
        name: value
        for name, value in base.fields.items()
        if name not in read_here and _could_be_pulled(marker.outline.fields.get(name), value)
    }
    return replace(reading, record=reading.record.with_fields(fields)) if fields else reading


def _could_be_pulled(before: "Value | None", after: Value) -> bool:
    """Whether uniting the two sides, as another clone's settings ask, could make this change."""
    has_grown = isinstance(after, list) and set(as_words(before)) < set(as_words(after))
    return has_grown or bool(due.day(after))
