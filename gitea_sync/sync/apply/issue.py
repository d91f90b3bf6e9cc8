"""Write a draft to Gitea, in such an order that the marker never claims what did not land."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from gitea_sync.core.body import parts
from gitea_sync.core.body.parts import Body
from gitea_sync.core.body.prose import people_mentioned
from gitea_sync.core.body.reading import Reading, read
from gitea_sync.core.body.render import Draft, render
from gitea_sync.core.decide import writes
from gitea_sync.core.fields import labels
from gitea_sync.core.fields.sidebar import Sidebar
from gitea_sync.core.fields.status import state_word
from gitea_sync.core.issue import Issue, Meaning, shown_title
from gitea_sync.core.marker.marker import Snapshot
from gitea_sync.core.marker.revisions import advanced
from gitea_sync.core.record import Record, unix_lines
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.errors import BugError, IssueChangedError, RequestError
from gitea_sync.sync.context import Run
from gitea_sync.sync.links.addresses import SourceLinks


@dataclass(frozen=True)
class Landed:
    issue: Issue
    record: Record
    rev: int | None
    refusal: str | None = None
    """Why a part of the draft did not land."""

    @property
    def keys(self) -> SyncKeys:
        state = state_word(self.issue.closed)
        return SyncKeys(self.issue.number, state, self.record.hash, self.rev)


class IssueWriter:
    def __init__(self, run: Run) -> None:
        assert run.mirror.catalog is not None  # An offline run writes nothing.
        self._run, self.sources = run, SourceLinks(run)
        self._api, self._mirror = run.connection.api, run.mirror
        self._rules, self._catalog = run.rules, run.mirror.catalog
        self.was_blocked = False
        """Whether Gitea refused a close, because an open issue blocks this one."""

    def create(self, draft: Draft) -> Landed:
        record, newest = draft.record, self._mirror.newest
        blank = Sidebar().in_force(self._rules.sidebar_keys, draft.withheld)
        sidebar = SidebarWriter(self._run, draft, blank, None)
        sent = Snapshot(
            title=shown_title(record.title),
            closed=self._rules.vocabulary.is_closed(record.status),
            labels=labels.completed({}, self._wanted_labels(record), (), self._catalog),
            sidebar=sidebar.for_marker(),
        )
        body = self._body(draft, sent)
        values = {"title": sent.title, "closed": sent.closed, "labels": [*sent.labels]}
        # Gitea notifies those whom a new issue names, and nobody when its text is edited.
        first = parts.muted(body) if sent.closed and people_mentioned(body) else body
        create = partial(self._api.create_issue, {**values, **sidebar.request(), "body": first})
        issue = self._api.client.once(create, partial(self._created, first, newest))
        if blank.blockers and self._run.repository.has_dependencies:
            issue = replace(issue, blockers=())
        self._mirror.put([created := issue])
        if issue.number != newest + 1:
            # Someone else has just created something, perhaps the next bug's issue. The link
            # must be written even if this look fails; the next run then finds any twin.
            with suppress(BugError):
                self._mirror.look_for_new(newest)
        if sent.closed and not issue.closed:
            issue = self._api.edit_issue(issue.number, {"state": "closed"})
        sidebar.settle(issue)
        try:
            sidebar.block(created)
        except BugError as error:
            # The file must get its link all the same, and the next run adds what is lacking.
            self._run.file_keeps(draft.lineage.id, f"a blocker is not on Gitea yet: {error}")
        attached = self._attached(draft, sent.labels, issue)
        landed = Snapshot(issue.title, sent.closed, attached, sidebar.for_marker())
        if landed != sent or first != body:
            draft = replace(draft, lineage=advanced(draft.lineage, nonce=self._run.nonce()))
            body = self._body(draft, landed)
            issue = self._api.edit_issue(issue.number, {"body": body})
        return self._checked(issue, body, draft)

    def update(self, issue: Issue, body: Body, remote: Reading, draft: Draft) -> Landed:
        """The state goes first and the body, with its marker, last.

        A run that dies in between leaves changes that read as people's and agree with the file.
        A refused close is known before any label claims it.
        """
        record = draft.record
        closed = self._rules.vocabulary.is_closed(record.status)
        if record.status_key == remote.record.status_key and not self._run.options.refresh:
            closed = remote.closed
        sidebar = SidebarWriter(self._run, draft, remote.sidebar, remote.record)
        sidebar.unblock(issue)
        current, refusal = self._set_state(issue, closed, sidebar.request())
        sidebar.settle(current)
        sidebar.block(issue)
        if refusal:
            closed = issue.closed
            draft = writes.with_close_refused(draft, body.marker, remote)

        current, shown = self._set_labels(issue, current, body, remote, draft)
        if (current.title, current.body) != (issue.title, issue.body):
            raise IssueChangedError
        title, shown = shown_title(record.title), self._attached(draft, shown, current)
        put = sidebar.for_marker(body.marker.snapshot.sidebar if body.marker else None)

        snapshot, marker = Snapshot(title, closed, shown, put), body.marker
        if (
            marker
            and title == issue.title
            and parts.says_the_same(self._body(draft, snapshot), body)
        ):
            self._mirror.put([current])
            return Landed(current, draft.record, marker.lineage.rev, refusal)
        # The times tell a later push which part of the timeline this marker accounts for.
        accepts = not marker or marker.lineage.accepted != draft.lineage.accepted
        times = current.updated_at if accepts else draft.lineage.times[0], current.updated_at
        draft = replace(draft, lineage=replace(draft.lineage, times=times))
        landed = self._set_body(current, title, self._body(draft, snapshot), draft)
        return replace(landed, refusal=refusal or landed.refusal)

    def close_twin(self, bug_id: str, number: int, winner: int) -> None:
        values = {"body": parts.twin_notice(winner), "state": "closed"}
        self._mirror.put([self._api.edit_issue(number, values)])
        warning = f"{bug_id} was created twice at once; #{number} is closed, #{winner} stays"
        self._run.report.warn(warning)

    def _created(self, body: str, newest: int) -> Issue | None:
        self._mirror.look_for_new(newest)
        new = map(self._mirror.issue, range(newest + 1, self._mirror.newest + 1))
        return next((issue for issue in new if issue and issue.body == body), None)

    def _set_state(
        self, issue: Issue, closed: bool, values: dict[str, object]
    ) -> tuple[Issue, str | None]:
        """`values` are those of the sidebar, which go in the same request."""
        if closed != issue.closed:
            values["state"] = state_word(closed)
        try:
            return self._api.edit_issue(issue.number, values) if values else issue, None
        except RequestError as error:
            if error.status != 412:
                raise
            self.was_blocked = True
            refusal = (
                f"Gitea will not close #{issue.number} while it has an open dependency; "
                "close that issue, or remove the dependency"
            )
            return self._reread(issue), refusal

    def _set_labels(
        self, issue: Issue, now: Issue, body: Body, remote: Reading, draft: Draft
    ) -> tuple[Issue, dict[int, Meaning]]:
        """Returns the issue as it is then, and the labels that are to stand for the record."""
        wanted = self._wanted_labels(draft.record)
        kept, unwanted = labels.sort_out(
            {label: remote.meanings[label.id] for label in issue.labels},
            draft.record,
            self._rules.labels.scoped,
            ours=body.marker.snapshot.labels if body.marker else (),
            private={*draft.withheld, *self._run.project.settings.private},
            only=wanted if self._run.options.refresh else None,
        )
        staying = [label for label in issue.labels if label.id not in unwanted]
        shown = labels.completed(kept, wanted, staying, self._catalog)
        # Single labels are added and removed, which spares those that people add meanwhile.
        add = [label_id for label_id in shown if label_id not in kept]
        for label in self._api.add_labels(issue.number, add) if add else now.labels:
            if label.id in unwanted:
                self._api.remove_label(issue.number, label.id)
        return self._reread(issue) if add or unwanted else now, shown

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
                raise IssueChangedError from None
            raise
        return self._checked(written, body, draft)

    def _checked(self, issue: Issue, body: str, draft: Draft) -> Landed:
        """If the server altered the text, the file must stay ahead, and never pull the damage."""
        self._mirror.put([issue])
        if unix_lines(issue.body).strip() == body:
            return Landed(issue, draft.record, draft.lineage.rev)
        marker = parts.split(body).marker
        assert marker is not None
        accepted = tuple(t for t in draft.lineage.accepted if t.hash != draft.record.hash)
        lineage = advanced(replace(draft.lineage, accepted=accepted), nonce=self._run.nonce())
        body = self._body(replace(draft, lineage=lineage), marker.snapshot)
        self._mirror.put([issue := self._api.edit_issue(issue.number, {"body": body})])
        record = read(issue, parts.split(issue.body), marker, self._rules).record
        refusal = (
            f"Gitea stores another text in #{issue.number} than was sent; see `gitea-sync diff`"
        )
        return Landed(issue, record, lineage.rev, refusal if record != draft.record else None)

    def _wanted_labels(self, record: Record) -> list[Meaning]:
        rules = self._rules
        return list(labels.wanted(record, rules.labels, rules.vocabulary, rules.catalog))

    def _attached(
        self, draft: Draft, shown: Mapping[int, Meaning], issue: Issue
    ) -> dict[int, Meaning]:
        """`shown`, less the labels that Gitea dropped without saying so."""
        ids = {label.id for label in issue.labels}
        if dropped := [labels.label_name(m) for i, m in shown.items() if i not in ids]:
            self._run.file_keeps(draft.lineage.id, f"Gitea did not take {', '.join(dropped)}")
        return {label_id: meaning for label_id, meaning in shown.items() if label_id in ids}

    def _body(self, draft: Draft, snapshot: Snapshot) -> str:
        return render(draft, snapshot, self.sources.display(draft), self._rules)

    def _reread(self, issue: Issue) -> Issue:
        if current := self._api.issue(issue.number):
            return current
        raise IssueChangedError


class SidebarWriter:
    """Gives one issue the sidebar of a draft, and keeps track of what its marker may then record.

    `now` is what the issue has, and `remote` its record, which is None for a new issue.
    """

    def __init__(self, run: Run, draft: Draft, now: Sidebar, remote: Record | None) -> None:
        assert run.mirror.catalog is not None
        self._run, self._record = run, draft.record
        self._warn = warn = partial(run.file_keeps, draft.lineage.id)
        # Private fields are left out. So, under `push --refresh`, is a field whose key is no longer
        # that of the settings. The marker then drops it, and the next run binds any new key.
        private, keys = {*draft.withheld, *run.project.settings.private}, run.rules.sidebar_keys
        if run.options.refresh:
            now = now.limited(lambda field: keys.get(field.NAME) == field.key)
        self._sidebar, self._sent = now.limited(lambda field: field.key not in private), []
        for field in self._sidebar.fields:
            wanted = field.having(field.wanted(draft.record, remote, run.mirror.catalog, warn))
            self._sidebar = self._sidebar.updated([wanted])
            if wanted.value != field.value and field.key not in draft.withheld:
                self._sent.append(wanted)

    def request(self) -> dict[str, object]:
        """The part of a create or an edit that sets every field but the blockers."""
        parts = (field.request(self._run.repository.zone) for field in self._sent)
        return {name: value for part in parts for name, value in part.items()}

    def settle(self, issue: Issue) -> None:
        """Given the reply to `request`, note what Gitea has dropped without saying so.

        Nothing of such a field counts as put on the issue, so the two sides are united.
        """
        for field in self._sent:
            if field.on_issue(self._record, issue, self._run.rules) != field.value:
                self._sidebar = self._sidebar.updated([field.having(field.EMPTY)])
                self._warn(f"Gitea did not take the value of `{field.key}`")

    def unblock(self, issue: Issue) -> None:
        """This comes before a close, which Gitea refuses while an open issue blocks this one."""
        if (field := self._sidebar.blockers) and issue.blockers is not None:
            wanted, _ = field.possible(self._record, issue, self._run.rules)
            for number in dict(field.value).keys() - wanted.keys():
                self._change(issue, number, None)

    def block(self, issue: Issue) -> None:
        """Add the blockers that the issue lacks, and warn of those that cannot be added."""
        if (field := self._sidebar.blockers) and issue.blockers is not None:
            wanted, problems = field.possible(self._record, issue, self._run.rules)
            for number, word in sorted(wanted.items()):
                self._change(issue, number, word)
            for problem in problems:
                self._warn(problem)
        elif field and self._record.fields.get(field.key):
            self._warn("dependencies are turned off in the repository's settings")

    def for_marker(self, before: Sidebar | None = None) -> Sidebar:
        """A field is bound only once it has a value, so that a bug without one needs no write."""
        bound = before.bound if before else {}
        return self._sidebar.limited(lambda f: f.NAME in bound or f.needs_binding(self._record))

    def _change(self, issue: Issue, blocker: int, word: str | None) -> None:
        """Make `word` stand for this blocker, or with None take the blocker off."""
        field = self._sidebar.blockers
        assert field is not None
        before = dict(field.value)
        after = {n: w for n, w in sorted({**before, blocker: word}.items()) if w is not None}
        if after.keys() != before.keys():
            self._run.connection.api.set_blocker(issue.number, blocker, blocks=blocker in after)
            self._run.mirror.put([replace(issue, blockers=tuple(after), blockers_at="")])
        self._sidebar = self._sidebar.updated([field.having(tuple(after.items()))])
