"""What to believe of a marker on an issue whose author is not a member of the team.

Gitea lets an author edit the title, the text and the state of their issue, and so its marker, but
not its labels or its sidebar. Nothing tells who edited a body last, so none of the fields in such
a marker is believed: they come from the file, and from what really stands on the issue.
"""

from collections.abc import Callable
from dataclasses import replace

from gitea_sync.core.body.reading import stand_in
from gitea_sync.core.fields import labels, sidebar
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker.marker import Marker
from gitea_sync.core.past import Past, Version
from gitea_sync.core.record import Record


def vetted(marker: Marker, issue: Issue, base: Record, rules: Rules) -> Marker:
    """The marker to read an outsider's issue by. Its fields are those of `base`, from the file.

    A label or a sidebar value that the base has and the issue lacks counts as removed by a member.
    The exception is one that, by the marker, never reached Gitea. A forger gains nothing by
    claiming that: the file just keeps its own value.
    """
    own = stand_in(issue, marker.lineage.id, base, rules, imported=True)
    attached = {label.id for label in issue.labels}
    shown = {
        label_id: meaning
        for label_id, meaning in own.snapshot.labels.items()
        if label_id in attached
        or label_id in marker.snapshot.labels
        or not labels.still_meant(meaning, marker.outline)
    }
    # An untrusted marker chooses no key: it counts only where it has the settings' own.
    was = marker.snapshot.sidebar.limited(lambda one: rules.sidebar_keys.get(one.NAME) == one.key)
    was = was.having(lambda field: field.vouched(marker.outline, base, rules))
    return replace(
        marker,
        outline=own.outline,
        snapshot=replace(own.snapshot, labels=shown, sidebar=was),
        scoped=own.scoped,
        bare=own.bare,
    )


def withheld(marker: Marker, rules: Rules, trusted: Callable[[], bool]) -> set[str]:
    """The private fields that a marker names. An outsider's cannot hide labels or the sidebar."""
    shown = {*rules.labels.scoped, *sidebar.NAMES, "tags"} & {*marker.withheld}
    return {*marker.withheld} - (shown if shown and not trusted() else set())


def vetted_alone(marker: Marker, issue: Issue, rules: Rules) -> Marker:
    """Like `vetted`, for an issue that has no file here.

    The marker is believed only about fields that Gitea cannot show. Labels and the sidebar are
    read from the issue itself.
    """
    shown = {*rules.labels.scoped, *sidebar.NAMES, *rules.sidebar_keys.values(), "tags"}
    fields = {name: value for name, value in marker.outline.fields.items() if name not in shown}
    base = replace(marker.outline, fields={"status": rules.vocabulary.on_reopen, **fields})
    return vetted(marker, issue, base, rules)


def erases_words(
    file: Version, target: Record, marker: Marker | None, past: Past, trusted: Callable[[], bool]
) -> bool:
    """Whether a pull would take from the file what an outsider's issue has gained since its import.

    The team may have written those words, and the outsider removed them.
    """
    gone = _wording(file.record) - _wording(target)
    if not gone or trusted():
        return False
    line = [*reversed(past.committed()), file]
    pairs = [line[0].keys.pair, *(one.pair for one in (marker.lineage.accepted if marker else ()))]
    imported = next((record_hash for record_hash, rev in pairs if rev == 0), None) or ""
    records = (version.record for version in line if version.record.hash == imported)
    original = next(records, None) or past.stored(imported)
    return bool(gone - (_wording(original) if original else {next(past.titles(), "")}))


def _wording(record: Record) -> set[str]:
    return {line.strip() for line in (record.title, *record.text.split("\n"))} - {""}
