"""Decide what a run does about each bug file. Nothing is written here."""

from collections.abc import Callable

from gitea_sync.core.state import State
from gitea_sync.local.scan import FileSummary, summarise_at
from gitea_sync.report import Entry
from gitea_sync.sync.options import Options
from gitea_sync.sync.plan.index import Index
from gitea_sync.sync.plan.steps import Choice, Step
from gitea_sync.sync.workspace import Workspace


class Planner:
    """Settles what it can from summaries alone, which is all of an idle run."""

    def __init__(self, workspace: Workspace, index: Index, options: Options) -> None:
        self.workspace, self.index, self.options = workspace, index, options
        self._states: dict[str | None, bool] = {}

    def is_settled(self, file: FileSummary) -> bool:
        issue = self.workspace.mirror.summaries.get(file.issue or 0)
        return (
            issue is not None
            and file.rev is not None
            and file.hash is not None
            and file.hash == file.synced_hash == issue.hash
            and issue.oldest_current_rev <= file.rev <= issue.rev
            and (issue.claims == file.id or issue.rev == 0)
            and self._is_closed(file.synced_status) == issue.closed
            and self.index.is_sole_claimant(file)
            and not file.opted_out
            and not self.options.refresh
        )

    def step(self, file: FileSummary, choice: Choice | None = None) -> Step:
        """The plan for one file, from what it holds now."""
        if step := self._from_summary(file, choice):
            return step
        now, bug = summarise_at(self.workspace.folder, file.name, self.workspace.settings.private)
        if step := self._from_summary(now, choice):
            return step
        from gitea_sync.sync.plan.inspection import inspect

        assert bug is not None
        return inspect(self.workspace, self.index, self.options, bug, choice)

    def again(self, step: Step) -> Step:
        """The plan for the same bug, after its file or its issue may have moved."""
        return self.step(
            next(f for f in self.index.by_id[step.id] if f.name == step.name), step.choice
        )

    def entry(self, step: Step) -> Entry:
        workspace = self.workspace
        exists = step.number in workspace.mirror.summaries
        return Entry(
            id=step.id,
            path=workspace.folder.shown(step.name) if step.name else None,
            issue=step.number,
            url=workspace.issue_url(step.number) if step.number and exists else None,
            state=step.state,
            changes=step.changes,
            message=step.message,
            planned=step.action,
        )

    def _from_summary(self, file: FileSummary, choice: Choice | None) -> Step | None:
        def step(state: State, message: str) -> Step:
            return Step(file.id, file.name, file.issue, state, message, choice)

        if file.opted_out:
            return step(State.SKIPPED, "gitea_sync is false")
        if file.error:
            return step(State.INVALID, f"{self.workspace.folder.shown(file.name)}:{file.error}")
        rivals = self.index.rivals(file)
        if choice and (choice.recreate or choice.link):
            accepted = self.index.by_number.get(choice.link or 0, ())
            rivals = [r for r in rivals if r.id == file.id] + [
                r for r in accepted if r.name != file.name
            ]
        if rivals:
            return step(State.DUPLICATE, _duplicate(file, rivals, self.workspace.folder.shown))
        if (
            self.workspace.settings.create == "open"
            and not (file.issue or choice)
            and self._is_closed(file.status)
            and not self.index.claimants(file.id)
        ):
            return step(State.SKIPPED, 'closed before its first push, and create = "open"')
        return None

    def _is_closed(self, status: str | None) -> bool:
        if status not in self._states:
            self._states[status] = self.workspace.vocabulary.is_closed(status or "")
        return self._states[status]


def _duplicate(file: FileSummary, rivals: list[FileSummary], shown: Callable[[str], str]) -> str:
    names = ", ".join(shown(rival.name) for rival in rivals)
    if any(rival.id == file.id for rival in rivals):
        unlink = ", and remove the copy's gitea_* keys" if file.issue else ""
        return f"the same id is in {names}. Give each file its own{unlink}"
    if all(rival.issue != file.issue for rival in rivals):
        return f"that issue is linked by {names}. If the two are one bug, delete that file first"
    return f"the same issue is linked by {names}. Remove the gitea_* keys from the copy"
