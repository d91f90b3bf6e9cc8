"""A push that died before its marker, and whose first writes someone has taken back since.

The issue then looks untouched, and the next push would revert that person's edit. Only the
timeline shows it: the very change that the file asks for has been made once already, by an
account that pushes.
"""

from collections.abc import Iterator
from itertools import takewhile

from gitea_sync.core.decide.table import Verdict
from gitea_sync.core.fields import labels
from gitea_sync.core.identity.pairing import Pairing
from gitea_sync.core.marker.revisions import Lineage
from gitea_sync.core.record import Record, changed_fields
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.core.times import timestamp, timestamp_at
from gitea_sync.gitea.timeline import Aspect, Event, timeline
from gitea_sync.sync.context import Run
from gitea_sync.sync.plan.past import is_plain_name

_Change = tuple[Aspect | None, bool, str]
"""What is changed, whether it is set or taken away, and which one."""


def half_pushed(run: Run, pairing: Pairing, verdict: Verdict) -> Record | None:
    """The base, with those of the file's edits that were on the issue for a while."""
    issue, marker, base = pairing.issue, pairing.body.marker, verdict.base
    wanted = dict(_changes(run, pairing, verdict))
    if run.options.offline or not (base and wanted):
        return None
    known = _accounted_for(marker.lineage, verdict.keys.rev or 0, base) if marker else ""
    if marker and not any(marker.lineage.times):
        known = _last_unedited(run, marker.lineage.path, verdict.keys)
    since, api = max(known, issue.created_at), run.connection.api
    events = timeline(api, issue.number, since)
    if any(_change(event) in wanted for event in events) and (login := api.own_login()):
        # What a teammate did and undid on the web is no push of this edit.
        pushers = {login, issue.author} if marker else {login}
        events = [e for e in events if e.who in pushers or _change(e) not in wanted]
    made = {_change(event) for event in events if event.at > since}
    names = {name for change, name in wanted.items() if change in made}
    if marker and since >= marker.lineage.times[1]:
        # A change in the marker's own second followed it if the marker lacks it, and yet it was
        # there to be undone later.
        undone = {aspect for aspect, _, _ in made}
        tied = {wanted.get(_change(event)) for event in events if event.aspect in undone}
        names |= set(filter(None, tied)) - {*changed_fields(marker.outline, verdict.remote.record)}
    if not names:
        return None
    edits = {name: value for name, value in verdict.local.fields.items() if name in names}
    return base.without(names).with_fields(edits)


def _accounted_for(lineage: Lineage, rev: int, base: Record) -> str:
    """A time before which an edit of this base, with this revision, cannot have been pushed."""
    last_accepted, last_written = lineage.times
    if rev == lineage.rev:
        return last_written
    is_the_latest = any(version.hash == base.hash for version in lineage.accepted[-1:])
    return last_accepted if is_the_latest or rev >= lineage.oldest_current_rev else ""


def _last_unedited(run: Run, name: str, keys: SyncKeys) -> str:
    """A time before the file's edit, by its commits. Earlier releases put none in the marker."""
    versions = run.history.versions(name) if is_plain_name(name) else ()
    line = [*takewhile(lambda version: version.keys == keys, versions)]
    if not line or line[-1].record.hash != keys.hash:
        return ""
    time = timestamp_at(min(run.history.authored_at(v.commit) for v in line))
    return time if time <= timestamp(run.now) else ""


def _changes(run: Run, pairing: Pairing, verdict: Verdict) -> Iterator[tuple[_Change, str]]:
    """All that the push would write before the marker, each with the field that asks for it."""
    issue, remote, target, rules = pairing.issue, verdict.remote, verdict.target, run.rules
    changed = changed_fields(remote.record, target)
    if "status" in changed and rules.vocabulary.is_closed(target.status) != issue.closed:
        yield (Aspect.STATE, not issue.closed, ""), "status"
    for meaning in labels.wanted(target, rules.labels, rules.vocabulary, rules.catalog):
        if not labels.still_meant(meaning, remote.record):
            yield (Aspect.LABEL, True, labels.label_key(meaning)), meaning.field
    for label in issue.labels:
        meaning = remote.meanings[label.id]
        if meaning.field in changed and not labels.still_meant(meaning, target):
            yield (Aspect.LABEL, False, labels.name_key(label.name)), meaning.field
    for field in (field for field in remote.sidebar.fields if field.key in changed):
        aspect = Aspect(field.NAME)
        old, new = ({*record.words(field.key)} for record in (remote.record, target))
        for word in old ^ new:
            which = str(rules.names.number_of(word)) if aspect is Aspect.BLOCKER else word
            yield (aspect, word in new, _key(aspect, which)), field.key


def _change(event: Event) -> _Change:
    which = str(event.subject) if event.aspect is Aspect.BLOCKER else event.detail
    return event.aspect, event.sets, _key(event.aspect, which)


def _key(aspect: Aspect | None, word: str) -> str:
    """One spelling for the file's word and the timeline's."""
    if aspect is Aspect.LABEL:
        return labels.name_key(word)
    return {Aspect.STATE: "", Aspect.DUE: word[:10], None: ""}.get(aspect, word.lower().lstrip("@"))
