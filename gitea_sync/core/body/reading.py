"""An issue to a record: the marker's record, with what people have changed since applied."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gitea_sync.core.body import prose
from gitea_sync.core.body.parts import Body
from gitea_sync.core.body.prose import homes, undecorated
from gitea_sync.core.fields import heading, labels
from gitea_sync.core.fields.prefixes import tag_like
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar import Sidebar
from gitea_sync.core.fields.sidebar.assignees import Assignees
from gitea_sync.core.fields.sidebar.due import Due
from gitea_sync.core.fields.sidebar.field import STANDARD
from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.issue import Issue, Label, Meaning, shown_title
from gitea_sync.core.marker.marker import Marker, Snapshot
from gitea_sync.core.marker.revisions import Lineage
from gitea_sync.core.marker.stored_format import GUARD
from gitea_sync.core.record import (
    UNKNOWN,
    Record,
    Value,
    changed_fields,
    clean_text,
    clean_title,
    digest,
    word_key,
)


@dataclass(frozen=True)
class Reading:
    record: Record
    meanings: Mapping[int, Meaning]
    """What each label on the issue stands for, by its id."""
    closed: bool
    """The state that the issue should have: its own, unless a picked status brings another."""
    bare: bool
    """The status is only the default word for the issue's state."""
    status_touched: bool
    stale: bool
    """The header, footer or labels no longer show this record."""
    cleared: frozenset[str]
    """Fields whose label was removed, which agrees with any new value."""
    sidebar: Sidebar
    """The fields that are in force, each with what the issue has now."""
    unrecorded: bool
    """The issue or its marker has yet to be given a part of those fields."""
    contested: frozenset[str]
    """Fields that are synced for the first time, and for which the issue has another value."""

    @property
    def assignees_key(self) -> str:
        return self.sidebar.key_of(Assignees.NAME)

    def blocker_problems(self, issue: Issue, rules: Rules) -> list[str]:
        """What keeps blockers off the issue. It can change while the bug itself does not."""
        field = None if issue.blockers is None else self.sidebar.blockers
        return field.possible(self.record, issue, rules)[1] if field else []

    def agreeing(self, local: Record, rules: Rules) -> set[str]:
        """The names whose value here is no clash with `local`'s, though the two may differ.

        An interrupted push leaves its own changes on the issue, as well as labels and a cut title
        can show them. A plain close or reopen agrees with any status of that state.
        """
        names = {field.key for field in self.sidebar.fields if field.agree(local, self.record)}
        names |= self.cleared
        if shown_title(local.title) == self.record.title:
            names.add("title")
        if self.bare and rules.vocabulary.is_closed(local.status) == self.closed:
            names.add("status")
        for name in {*rules.labels.scoped} - {"status"}:
            ours, theirs = (Meaning(name, r.sole(name) or UNKNOWN) for r in (local, self.record))
            is_word = isinstance(local.fields.get(name, ""), str) or local.sole(name)
            if is_word and labels.label_key(ours) == labels.label_key(theirs):
                names.add(name)
        return names


def read(
    issue: Issue, body: Body, marker: Marker, rules: Rules, seen: Snapshot | None = None
) -> Reading:
    """The record that the issue stands for now: the marker's, with people's changes since applied.

    `seen` tells what labels meant when a pull met them, so that a rename since is no pick.
    """
    outline, snapshot = marker.outline, marker.snapshot
    on_issue = {label.id for label in issue.labels}
    added = [label for label in issue.labels if label.id not in snapshot.labels]
    removed = [
        meaning
        for label_id, meaning in snapshot.labels.items()
        if label_id not in on_issue and rules.catalog.label_exists(label_id, issue.number)
    ]
    picks = _picks(added, issue, marker, rules.vocabulary, seen.labels if seen else {})
    chosen = {meaning.field: meaning.value for meaning in picks.values()}
    lost = {meaning.field for meaning in removed}

    fields: dict[str, Value] = {}
    for name in sorted((lost | chosen.keys()) - {"tags", "status"}):
        if not labels.still_meant(Meaning(name, word := chosen.get(name, UNKNOWN)), outline):
            fields[name] = outline.in_form_of(name, word)
    if "tags" in lost or "tags" in chosen:
        fields["tags"] = _tags(outline, removed, list(picks.values()))
    was = snapshot.sidebar.in_force(rules.sidebar_keys, marker.withheld)
    fields |= was.edits(outline, issue, rules)
    # A due date that no marker has bound yet may be on both sides, with different days.
    unbound = [field.key for field in was.fields if field.is_new and isinstance(field, Due)]

    status, closed, bare = _status(issue, marker, chosen.get("status"), "status" in lost, rules)
    if word_key(status) != outline.status_key:
        fields["status"] = status
        if "status_updated" in outline.fields:
            moment = issue.closed_at if issue.closed and not snapshot.closed else issue.updated_at
            has_time = len(outline.word("status_updated")) > len("2026-01-01")
            fields["status_updated"] = moment if has_time else moment[:10]

    text = body.text
    if not marker.verbatim:
        own = homes(rules.home, body.generated)
        text = clean_text(undecorated(text, marker.spelled, marker.text_hash, own))
    if marker.heading and body.marker is None and not heading.repeats(replace(outline, text=text)):
        text = heading.restored(marker.heading, text)  # It went with the marker.
    record = replace(outline, title=_title(issue, marker), text=text).with_fields(fields)
    if marker.heading:
        record = heading.following(record, replace(outline, text=text))
    return Reading(
        record=record,
        meanings={**{i: m for i, m in snapshot.labels.items() if i in on_issue}, **picks},
        closed=closed,
        bare=bare,
        status_touched=issue.closed != snapshot.closed or "status" in lost or "status" in chosen,
        stale=bool(set(changed_fields(outline, record)) - {*STANDARD}) or closed != issue.closed,
        cleared=frozenset(lost - chosen.keys() - {"tags", "status"}),
        sidebar=was.having(lambda field: field.on_issue(record, issue, rules)),
        unrecorded=was.is_unrecorded(record, issue, rules),
        contested=frozenset(key for key in unbound if key in fields and outline.word(key)),
    )


def as_it_stands(issue: Issue, reading: Reading) -> Snapshot:
    """The snapshot of an issue whose marker, if it has one, does not record all that was read."""
    return Snapshot(issue.title, issue.closed, reading.meanings, reading.sidebar)


def read_new(issue: Issue, body: Body, rules: Rules) -> Reading:
    """An issue that a person opened and no file knows."""
    title = clean_title(issue.title) or f"Issue {issue.number}"
    blank = Record(title, body.text, {"status": rules.vocabulary.on_reopen})
    return read(issue, body, stand_in(issue, "", blank, rules), rules)


def _picks(
    added: list[Label],
    issue: Issue,
    marker: Marker,
    vocabulary: Vocabulary,
    known: Mapping[int, Meaning],
) -> dict[int, Meaning]:
    """What newly added labels stand for. A field takes one value; a second one is a tag."""
    picks: dict[int, Meaning] = {}
    shown = {meaning.field for meaning in marker.snapshot.labels.values()}
    for label in sorted(added, key=lambda label: -label.id):
        meaning = labels.picked(label, marker.scoped, marker.outline, shown)
        earlier = known.get(label.id)
        if earlier and labels.label_key(earlier) != labels.name_key(label.name):
            meaning = earlier
        if issue.closed and (status := labels.closing_status(label)):
            meaning = Meaning("status", status)
        if meaning.field == "status":
            meaning = Meaning("status", vocabulary.spell(meaning.value))
        if meaning.field != "tags" and any(meaning.field == m.field for m in picks.values()):
            meaning = Meaning("tags", label.name.strip())
        picks[label.id] = meaning
    return dict(reversed(picks.items()))


def _status(
    issue: Issue, marker: Marker, picked: str | None, label_removed: bool, rules: Rules
) -> tuple[str, bool, bool]:
    """The status, the state that goes with it, and whether it is bare."""
    vocabulary = rules.vocabulary
    toggled = issue.closed != marker.snapshot.closed
    if picked and not (toggled and vocabulary.is_closed(picked) != issue.closed):
        return picked, vocabulary.is_closed(picked), False
    if toggled or label_removed:
        return vocabulary.default(issue.closed, marker.outline), issue.closed, True
    return marker.outline.status, issue.closed, marker.bare


def _tags(outline: Record, removed: list[Meaning], picks: list[Meaning]) -> Value:
    """The pushed tags, less those whose label was taken off, and with the picked ones."""
    new = {labels.label_key(m): m.value for m in picks if m.field == "tags" and m.value}
    gone = {labels.label_key(m) for m in removed if m.field == "tags"} - new.keys()
    old = {tag: labels.label_key(Meaning("tags", tag)) for tag in outline.words("tags")}
    kept = [tag for tag, key in old.items() if key not in gone]
    had = set(old.values())
    return [*kept, *(tag_like([*old], tag) for key, tag in new.items() if key not in had)]


def _title(issue: Issue, marker: Marker) -> str:
    """The record's title after a rename on Gitea. It keeps an id that stood before it."""
    old, new = marker.outline.title, clean_title(issue.title)
    if not new or new == clean_title(marker.snapshot.title):
        return old
    prefix = f"{marker.lineage.id}: "
    if old.startswith(prefix) and not new.startswith(prefix.rstrip()):
        new = prefix + new
    if shown_title(old) != old:
        # Only the start of a long title was there to be edited; its hidden end stays.
        visible = shown_title(old)[:-1]
        if new.endswith(shown_title(old)[-8:]):
            return new[:-1] + old[len(visible) :]
    return new


def stand_in(
    issue: Issue, bug_id: str, known: Record, rules: Rules, *, imported: bool = False
) -> Marker:
    """A marker to read an issue by when it has none: it was deleted, or a person opened the issue.

    `known` is the last record that is known to have stood on the issue.
    Nobody knows which labels and assignees were put there, so absent ones count as removed
    only for an imported bug, which got all of its own from the issue.
    """
    meanings = {labels.label_key(m): m for m in labels.candidates(known, rules.labels.scoped)}
    if imported:
        found = (rules.catalog.label_named(labels.label_name(m)) for m in meanings.values())
        present = [*issue.labels, *filter(None, found)]
    else:
        present = list(issue.labels)
    shown_labels = {
        label.id: meaning
        for label in present
        if (meaning := meanings.get(labels.name_key(label.name)))
    }
    shown_labels |= {
        label.id: Meaning("status", known.status)
        for label in issue.labels
        if labels.closing_status(label) == known.status_key and label.id not in shown_labels
    }
    closed = rules.vocabulary.is_closed(known.status)
    sidebar = Sidebar()
    if imported:
        sidebar = sidebar.in_force(rules.sidebar_keys).having(lambda one: one.assumed(known, rules))
    return Marker(
        lineage=Lineage(bug_id, ""),
        outline=replace(known, text=""),
        hash=known.hash,
        text_hash=digest(known.text),
        snapshot=Snapshot(shown_title(known.title), closed, shown_labels, sidebar),
        scoped=rules.labels.scoped,
        bare=imported and rules.vocabulary.is_default(known.status),
        verbatim=prose.restore(known.text) != known.text
        or (imported and "<!--gs:" not in issue.body),
        heading=heading.of(known.text) if GUARD in issue.body and heading.is_hidden(known) else "",
    )
