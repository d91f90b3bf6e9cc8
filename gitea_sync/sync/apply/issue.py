"""Write a draft to Gitea, so that the marker never claims what did not land."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gitea_sync.core import body as bodies
from gitea_sync.core import labels
from gitea_sync.core.body import Body
from gitea_sync.core.issue import Issue, Label, shown_title
from gitea_sync.core.marker import Meaning, Snapshot
from gitea_sync.core.reading import Reading, read
from gitea_sync.core.record import Record, login_key, unix_lines, word_key
from gitea_sync.core.render import Display, Draft, advanced, render
from gitea_sync.errors import IssueMovedError, RequestError, UncertainWriteError
from gitea_sync.sync.apply.links import Links
from gitea_sync.sync.apply.source_links import Sources
from gitea_sync.sync.workspace import Workspace

_LOOKS_FOR_A_CREATE = 3


@dataclass(frozen=True)
class Landed:
    issue: Issue
    record: Record
    rev: int | None
    refusal: str | None = None
    """Why a part of the draft did not land."""


class Writer:
    def __init__(self, workspace: Workspace, links: Links, *, refresh: bool) -> None:
        self._workspace, self._api = workspace, workspace.api
        self._links, self._sources = links, Sources(workspace)
        self._rules, self._refresh = workspace.rules(), refresh

    def create(self, draft: Draft) -> Landed:
        record = draft.record
        snapshot = Snapshot(
            title=shown_title(record.title),
            closed=self._rules.vocabulary.is_closed(record.status),
            labels=self._with_wanted_labels(record, {}, ()),
            assignees=self._assignees(draft, ()),
            milestone=self._milestone(record),
        )
        body = self._body(draft, snapshot)
        values = {
            "title": snapshot.title,
            "body": body,
            "closed": snapshot.closed,
            "labels": [*snapshot.labels],
        }
        values |= {"assignees": snapshot.assignees, "milestone": snapshot.milestone or 0}
        try:
            issue = self._api.create_issue(values)
        except UncertainWriteError:
            if not (found := self._find_created(body)):
                raise
            issue = found
        self._workspace.mirror.put([issue])
        if snapshot.closed and not issue.closed:
            issue = self._api.edit_issue(issue.number, {"state": "closed"})
        if (
            landed := self._landed(draft, snapshot, issue)
        ) != snapshot or issue.title != snapshot.title:
            draft = replace(draft, lineage=advanced(draft.lineage))
            body = self._body(draft, replace(landed, title=issue.title))
            issue = self._api.edit_issue(issue.number, {"body": body})
        return self._checked(issue, body, draft)

    def update(self, issue: Issue, body: Body, remote: Reading, draft: Draft) -> Landed:
        """The state goes first and the body, with its marker, last.

        A run that dies in between leaves changes that read as people's and agree with the file.
        A refused close is known before any label claims it.
        """
        record = draft.record
        same_status = word_key(record.status) == word_key(remote.record.status)
        closed = self._rules.vocabulary.is_closed(record.status)
        snapshot = Snapshot(
            title=shown_title(record.title),
            closed=remote.closed if same_status and not self._refresh else closed,
            assignees=self._assignees(draft, issue.assignees),
            milestone=self._milestone(record, issue, remote),
        )
        current, refusal = self._set_sidebar(issue, snapshot, draft.withheld)
        if refusal:
            snapshot, draft = (
                replace(snapshot, closed=issue.closed),
                _with_old_status(draft, body, remote),
            )

        kept, unwanted = self._sort_labels(issue, body, remote, draft)
        staying = [label for label in issue.labels if label.id not in unwanted]
        snapshot = replace(snapshot, labels=self._with_wanted_labels(draft.record, kept, staying))
        current = self._set_labels(current, [i for i in snapshot.labels if i not in kept], unwanted)
        if (current.title, current.body) != (issue.title, issue.body):
            raise IssueMovedError
        snapshot = self._landed(draft, snapshot, current)

        new_body = self._body(draft, snapshot)
        if body.marker and self._says_the_same(new_body, issue, body):
            (current,) = self._workspace.mirror.put([current])
            return Landed(current, draft.record, body.marker.lineage.rev, refusal)
        landed = self._set_body(current, snapshot.title, new_body, draft)
        return replace(landed, refusal=refusal or landed.refusal)

    def close_twin(self, number: int, winner: int) -> None:
        values = {"body": bodies.twin_notice(winner), "state": "closed"}
        self._workspace.mirror.put([self._api.edit_issue(number, values)])

    def _find_created(self, body: str) -> Issue | None:
        """Gitea finishes a create even after we hang up, so it is looked for, never resent."""
        mirror = self._workspace.mirror
        known = set(mirror.summaries)
        newest = max(known, default=0)
        for attempt in range(_LOOKS_FOR_A_CREATE):
            self._api.client.pause(attempt)
            mirror.look_for_new(self._api, newest)
            for issue in map(mirror.issue, sorted(set(mirror.summaries) - known)):
                if issue and issue.body == body:
                    return issue
        return None

    def _set_sidebar(
        self, issue: Issue, snapshot: Snapshot, withheld: tuple[str, ...]
    ) -> tuple[Issue, str | None]:
        values: dict[str, object] = {}
        if set(snapshot.assignees) != set(issue.assignees) and "assignees" not in withheld:
            values["assignees"] = snapshot.assignees
        if (
            snapshot.milestone != (issue.milestone and issue.milestone.id)
            and "milestone" not in withheld
        ):
            values["milestone"] = snapshot.milestone or 0
        if snapshot.closed != issue.closed:
            values["state"] = "closed" if snapshot.closed else "open"
        try:
            return self._api.edit_issue(issue.number, values) if values else issue, None
        except RequestError as error:
            if error.status != 412:
                raise
            refusal = (
                f"Gitea will not close #{issue.number} while it has an open dependency; "
                "close that issue, or remove the dependency"
            )
            return self._reread(issue), refusal

    def _sort_labels(
        self, issue: Issue, body: Body, remote: Reading, draft: Draft
    ) -> tuple[dict[int, Meaning], set[int]]:
        """The labels that still stand for something in the record, and those that must go."""
        record, ours = draft.record, body.marker.snapshot.labels if body.marker else {}
        wanted = list(self._wanted(record)) if self._refresh else None
        kept, unwanted = {}, set()
        for label in issue.labels:
            old = remote.meanings[label.id]
            meaning = labels.still_meant(old, record)
            meaning = meaning or labels.still_meant(Meaning("tags", label.name), record)
            if wanted is not None and label.id in ours:
                as_field = labels.picked(label, self._rules.labels.scoped, record.fields)
                meaning = meaning if meaning in wanted else as_field if as_field in wanted else None
            if meaning:
                kept[label.id] = meaning
            elif label.id in ours or old.field not in {
                *draft.withheld,
                *self._workspace.settings.private,
            }:
                unwanted.add(label.id)
        return kept, unwanted

    def _with_wanted_labels(
        self, record: Record, kept: Mapping[int, Meaning], staying: Sequence[Label]
    ) -> dict[int, Meaning]:
        snapshot, scopes = dict(kept), {label.scope for label in staying}
        for meaning in self._wanted(record):
            if meaning not in snapshot.values():
                label = self._workspace.catalog.ensure_label(meaning)
                # A second label in an exclusive scope would push the first one out.
                if label.id not in snapshot and not (label.scope and label.scope in scopes):
                    snapshot[label.id] = meaning
                    scopes.add(label.scope)
        return snapshot

    def _wanted(self, record: Record) -> list[Meaning]:
        rules = self._rules
        return list(labels.wanted(record, rules.labels, rules.vocabulary, rules.catalog))

    def _set_labels(self, issue: Issue, add: list[int], remove: set[int]) -> Issue:
        """Single labels are added and removed, which spares those that people add meanwhile."""
        if not add and not remove:
            return issue
        attached = self._api.add_labels(issue.number, add) if add else issue.labels
        for label in attached:
            if label.id in remove:
                self._api.remove_label(issue.number, label.id)
        return self._reread(issue)

    def _assignees(self, draft: Draft, assigned: tuple[str, ...]) -> tuple[str, ...]:
        present, logins = {login_key(login): login for login in assigned}, []
        for word in draft.record.words("assignees"):
            if login := present.get(login_key(word)) or self._workspace.catalog.assignable(word):
                logins.append(login)
            else:
                self._warn(draft, f"{word} cannot be assigned on Gitea")
        return tuple(sorted(set(logins)))

    def _milestone(
        self, record: Record, issue: Issue | None = None, remote: Reading | None = None
    ) -> int | None:
        title = record.word("milestone")
        if (
            title
            and issue
            and issue.milestone
            and remote
            and remote.record.word("milestone") == title
        ):
            return issue.milestone.id
        return self._workspace.catalog.ensure_milestone(title).id if title else None

    def _landed(self, draft: Draft, snapshot: Snapshot, issue: Issue) -> Snapshot:
        """`put`, less what the server dropped without saying so."""
        attached = {label.id for label in issue.labels}
        dropped = [labels.label_name(m) for i, m in snapshot.labels.items() if i not in attached]
        dropped += [login for login in snapshot.assignees if login not in issue.assignees]
        if snapshot.milestone and not issue.milestone:
            dropped.append(draft.record.word("milestone"))
        if dropped:
            self._warn(draft, f"Gitea did not take {', '.join(dropped)}")
        return replace(
            snapshot,
            labels={i: meaning for i, meaning in snapshot.labels.items() if i in attached},
            assignees=tuple(login for login in snapshot.assignees if login in issue.assignees),
            milestone=snapshot.milestone if issue.milestone else None,
        )

    def _says_the_same(self, new_body: str, issue: Issue, body: Body) -> bool:
        """A body write spoils someone's open editor, so a new revision alone is not worth one."""
        new = bodies.split(new_body)
        assert new.marker is not None and body.marker is not None
        lineage = replace(new.marker.lineage, rev=body.marker.lineage.rev)
        marker = replace(new.marker, lineage=lineage)
        return replace(new, marker=marker) == body and marker.snapshot.title == issue.title

    def _set_body(self, issue: Issue, title: str, body: str, draft: Draft) -> Landed:
        values: dict[str, object] = {"body": body}
        if title != issue.title:
            values["title"] = title
        if issue.content_version is not None:
            values["content_version"] = issue.content_version
        try:
            written = self._api.edit_issue(issue.number, values)
        except RequestError as error:
            if error.status == 409 or "already changed" in str(error):
                raise IssueMovedError from None
            raise
        return self._checked(written, body, draft)

    def _checked(self, issue: Issue, body: str, draft: Draft) -> Landed:
        """If the server altered the text, the file must stay ahead, and never pull the damage."""
        (issue,) = self._workspace.mirror.put([issue])
        if unix_lines(issue.body).strip() == body:
            return Landed(issue, draft.record, draft.lineage.rev)
        marker = bodies.split(body).marker
        assert marker is not None
        accepted = tuple(t for t in draft.lineage.accepted if t.hash != draft.record.hash)
        lineage = advanced(replace(draft.lineage, accepted=accepted))
        body = self._body(replace(draft, lineage=lineage), marker.snapshot)
        (issue,) = self._workspace.mirror.put([self._api.edit_issue(issue.number, {"body": body})])
        record = read(issue, bodies.split(issue.body), marker, self._rules).record
        refusal = (
            f"Gitea stores another text in #{issue.number} than was sent; see `gitea-sync diff`"
        )
        return Landed(issue, record, lineage.rev, refusal if record != draft.record else None)

    def _body(self, draft: Draft, snapshot: Snapshot) -> str:
        name = draft.lineage.path
        source = self._workspace.folder.public(name)
        display = Display(source, self._sources.url(name), self._links.urls)
        return render(draft, snapshot, display, self._rules)

    def _reread(self, issue: Issue) -> Issue:
        if current := self._api.issue(issue.number):
            return current
        raise IssueMovedError

    def _warn(self, draft: Draft, warning: str) -> None:
        self._workspace.warnings.append(f"{draft.lineage.id}: {warning}; the file keeps it")


def _with_old_status(draft: Draft, body: Body, remote: Reading) -> Draft:
    """The draft for an issue whose close was refused. The file's version is not all taken in."""
    fields = {k: v for k, v in draft.record.fields.items() if k not in ("status", "status_updated")}
    fields |= {k: v for k, v in remote.record.fields.items() if k in ("status", "status_updated")}
    lineage = replace(draft.lineage, accepted=body.marker.lineage.accepted if body.marker else ())
    record = replace(draft.record, fields=fields)
    return replace(draft, record=record, lineage=lineage, bare=remote.bare)
