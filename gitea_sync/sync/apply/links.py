"""Links from ids to issues. They come from Gitea's side, so every clone renders the same."""

from collections.abc import Iterator

from gitea_sync.core import body as bodies
from gitea_sync.core import layout, prose
from gitea_sync.core.issue import Issue
from gitea_sync.core.reading import read
from gitea_sync.sync.mirror import IssueSummary, Kind
from gitea_sync.sync.plan.index import Index
from gitea_sync.sync.workspace import Workspace

_FEW_IDS = 20


class Links:
    def __init__(self, workspace: Workspace, index: Index) -> None:
        self._workspace, self._index = workspace, index
        self.urls: dict[str, str] = {}
        summaries = list(workspace.mirror.summaries.values())
        for summary in sorted(summaries, key=lambda s: (s.kind != Kind.MARKED, s.number)):
            self.add(summary)

    def add(self, summary: IssueSummary) -> None:
        for bug_id in self._ids(summary):
            self.urls.setdefault(bug_id, self._workspace.issue_url(summary.number))

    def lacking(self, news: list[IssueSummary]) -> Iterator[int]:
        """The issues that mention one of `news`, and do not link to it yet."""
        for summary in news:
            self.add(summary)
        ids = {bug_id: "" for summary in news for bug_id in self._ids(summary)}
        for issue in self._workspace.mirror.issues():
            if len(ids) <= _FEW_IDS and not any(bug_id in issue.body for bug_id in ids):
                continue
            if self.lacks_a_link(issue, ids):
                yield issue.number

    def lacks_a_link(self, issue: Issue, ids: dict[str, str]) -> bool:
        summary = self._workspace.mirror.summaries[issue.number]
        if summary.kind != Kind.MARKED or summary.hash is None:
            return False  # Whatever renews it will link it.
        body = bodies.split(issue.body)
        assert body.marker is not None
        own = body.marker.lineage.id
        named = {*prose.mentions(body.text, ids), *body.marker.outline.words("related")} - {own}
        if not (wanted := {name: self.urls[name] for name in named if name in ids}):
            return False
        record = read(issue, body, body.marker, self._workspace.rules()).record
        header = layout.header(record, self._workspace.vocabulary, wanted)
        shown = [*header, prose.decorate(record.text, wanted) or ""]
        return any(
            sum(part.count(f"[{name}](<") for part in shown) > issue.body.count(f"[{name}](<")
            for name in wanted
        )

    def _ids(self, summary: IssueSummary) -> list[str]:
        if summary.kind == Kind.MARKED:
            return summary.claims.split("\n")
        if summary.kind == Kind.TWIN:
            return []
        claimed = [summary.claim] if self._index.looks_like_an_id(summary.claim) else []
        return [*claimed, self._index.import_id(summary.number)]
