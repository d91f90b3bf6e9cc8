"""Give one issue the sidebar of a draft, and keep track of what its marker may then record."""

from dataclasses import replace
from functools import partial

from gitea_sync.core.body.render import Draft
from gitea_sync.core.fields.sidebar import Sidebar
from gitea_sync.core.issue import Issue
from gitea_sync.core.record import Record
from gitea_sync.sync.context import Run


class SidebarWriter:
    """It serves one write of one issue.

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
